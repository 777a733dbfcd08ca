"""Has dbt parse the project for BigQuery, with no connection, and without stopping at a broken node."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import yaml
from dbt.adapters.factory import FACTORY
from dbt.cli.main import dbtRunner
from dbt.clients.jinja_static import statically_extract_macro_calls
from dbt.context.macros import MacroNamespaceBuilder
from dbt.exceptions import UninstalledPackagesFoundError
from dbt.parser import manifest as manifest_parser
from dbt.parser.base import ConfiguredParser
from dbt.parser.schema_generic_tests import SchemaGenericTestParser
from dbt_common.exceptions import DbtBaseException

from . import scratch, secrets
from .errors import ConversionError
from .run_context import Run
from .settings import Settings
from .stand_ins import add_stand_ins

ENV_VAR_CALL = re.compile(rb"""env_var\(\s*\\?["'](\w+)\\?["']\s*\)""")


@dataclass
class ParsedProject:
    manifest: Any
    adapter: Any
    # By unique id, why dbt could not parse a node.
    failures: dict[str, str]
    # The code of those nodes.
    unparsed: dict[str, str]
    # The macros that dbt has run so far, by unique id.
    macros_run: set[str]

    @property
    def name(self) -> str:
        return str(self.adapter.config.project_name)


def explain(error: BaseException) -> str:
    """dbt's message on one line."""
    message = re.sub(r"Vars supplied to .*", "Give it with --vars.", str(error), flags=re.DOTALL)
    return " ".join(message.split())


@contextmanager
def parse_project(
    twin: Path, work: Path, settings: Settings, hidden: secrets.Secrets, announce: Callable[[str], None]
) -> Iterator[ParsedProject]:
    """dbt is patched, and the environment masked, for as long as the context is open."""
    scratch.write_profile(settings, work)
    common = [
        *("--project-dir", str(twin), "--profiles-dir", str(work), "--log-path", str(work / "logs")),
        *("--profile", scratch.PROFILE, "--target", settings.target),
        *("--vars", yaml.safe_dump(settings.variables), "--log-level", "none", "--log-level-file", "none"),
        *("--no-send-anonymous-usage-stats", "--no-version-check"),
    ]
    parse = ["parse", *common, "--target-path", str(work / "target"), "--no-partial-parse", "--no-write-json"]
    real_environment = dict(os.environ)
    environment = _absent_secrets(twin) | hidden.masked_environment()
    for strictness in ("WARN_ERROR", "WARN_ERROR_OPTIONS"):
        for prefix in ("DBT_", "DBT_ENGINE_"):
            environment.pop(prefix + strictness, None)
    failures: dict[str, str] = {}
    unparsed: dict[str, str] = {}
    macros_run: set[str] = set()

    with ExitStack() as stack:
        stack.callback(os.chdir, Path.cwd())
        stack.enter_context(patch.dict(os.environ, environment, clear=True))
        stack.enter_context(_with_stand_ins(macros_run))
        # Config may go by the command too.
        flags = SimpleNamespace(**{name.upper(): value for name, value in Run().flags("model").items()})
        stack.enter_context(patch("dbt.flags.get_flag_obj", lambda: flags))
        stack.enter_context(_tolerating_broken_nodes(failures, unparsed))
        result = dbtRunner().invoke(parse)
        if isinstance(result.exception, UninstalledPackagesFoundError):
            announce("Installing packages")
            with patch.dict(os.environ, real_environment):
                installed = dbtRunner().invoke(["deps", *common])
            if not installed.success:
                reason = hidden.scrub(str(installed.exception))
                raise ConversionError(f"dbt could not install the packages. Run `dbt deps` in SOURCE first.\n{reason}")
            announce("Parsing with dbt")
            result = dbtRunner().invoke(parse)
        if not result.success:
            raise ConversionError(f"dbt could not parse the project.\n{result.exception}")
        yield ParsedProject(result.result, FACTORY.lookup_adapter("bigquery"), failures, unparsed, macros_run)


def _absent_secrets(twin: Path) -> dict[str, str]:
    """Placeholders for the secrets that the project's YAML requires, so that nobody has to set them."""
    folders = scratch.read_project_file(twin).get("model-paths", ["models"])
    files = [*twin.glob("*.yml"), *(path for folder in folders for path in (twin / folder).rglob("*.y*ml"))]
    names = {name.decode() for path in filter(Path.is_file, files) for name in ENV_VAR_CALL.findall(path.read_bytes())}
    return {name: secrets.placeholder(name) for name in names if secrets.is_secret(name)}


@contextmanager
def _with_stand_ins(macros_run: set[str]) -> Iterator[None]:
    build_namespace = MacroNamespaceBuilder.build_namespace

    def build(builder: Any, macros: Any, context: dict[str, Any]) -> Any:
        namespace = build_namespace(builder, macros, context)
        add_stand_ins(namespace, context)
        stack = builder.thread_ctx

        def push(unique_id: str) -> None:
            macros_run.add(unique_id)
            stack.call_stack.append(unique_id)

        stack.push = push
        return namespace

    with patch.object(MacroNamespaceBuilder, "build_namespace", build):
        yield


@contextmanager
def _tolerating_broken_nodes(failures: dict[str, str], unparsed: dict[str, str]) -> Iterator[None]:
    render_update = ConfiguredParser.render_update
    render_test_update: Callable[..., None] = SchemaGenericTestParser.render_test_update
    reject_missing_target = manifest_parser.invalid_target_fail_unless_test

    def render_or_record(parser: Any, node: Any, config: Any, **options: Any) -> None:
        try:
            render_update(parser, node, config, **options)
        except DbtBaseException as error:
            failures[node.unique_id] = explain(error)
            # Parsed as an empty query, the node still gets the table name that others refer to. The config that it
            # had set before failing is kept, unless that was the fault.
            unparsed[node.unique_id], node.raw_code = node.raw_code, "select 1"
            try:
                render_update(parser, node, config, **options)
            except DbtBaseException:
                render_update(parser, node, parser.initial_config(node.fqn), **options)

    def render_test_or_record(parser: Any, node: Any, *arguments: Any, **options: Any) -> None:
        try:
            render_test_update(parser, node, *arguments, **options)
        except DbtBaseException as error:
            failures[node.unique_id] = explain(error)

    def reject_or_record(node: Any, *arguments: Any, **options: Any) -> None:
        try:
            reject_missing_target(node, *arguments, **options)
        except DbtBaseException as error:
            failures[node.unique_id] = explain(error)

    def calls_or_none(*arguments: Any) -> Any:
        # A macro written only for another warehouse fails here. It should fail just the nodes that call it.
        try:
            return statically_extract_macro_calls(*arguments)
        except DbtBaseException:
            return []

    with (
        patch.object(manifest_parser, "statically_extract_macro_calls", calls_or_none),
        patch.object(SchemaGenericTestParser, "render_test_update", render_test_or_record),
        patch.object(ConfiguredParser, "render_update", render_or_record),
        patch.object(manifest_parser, "invalid_target_fail_unless_test", reject_or_record),
    ):
        yield
