"""Reaches a warehouse through the user's own dbt, so every adapter and way of logging in works."""

import importlib.util
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, cast

import click
import yaml

from dbt_artifacts import inlining
from dbt_artifacts.errors import DbtError
from dbt_artifacts.options import Warehouse
from dbt_artifacts.package import COMMAND_INTERFACE, PACKAGE_NAME

# dbt's log would quote what is uploaded, and DBT_DEBUG turns it on whatever the level.
QUIET_FLAGS = ["--no-write-json", "--no-print", "--no-debug", "--log-level=none", "--log-level-file=none"]

PACKAGE_TOO_OLD = (
    "This project's dbt_artifacts package is too old for this command. Upgrade it in packages.yml and run `dbt deps`."
)
PACKAGE_TOO_NEW = (
    "This project's dbt_artifacts package is too new for this command. "
    "Install the command that came with it: `pip install --force-reinstall --no-deps ./dbt_packages/dbt_artifacts`."
)


@contextmanager
def connect(warehouse: Warehouse, *, read_only: bool = False) -> Iterator["Connection"]:
    """Parses the project and connects. `read_only` opens a `--duckdb` file so, and never creates it.

    dbt keeps its state in globals, so a process has one connection at a time.
    """
    _require("dbt.cli.main", "dbt-core 1.8 or later", "your adapter's extra, or `standalone` for --duckdb")
    with tempfile.TemporaryDirectory(prefix="dbt-artifacts-") as folder:
        scratch = Path(folder)
        if warehouse.duckdb:
            settings = _standalone_settings(warehouse.duckdb, scratch, read_only)
        else:
            settings = _project_settings(warehouse, scratch)
        settings |= {"vars": warehouse.vars, "target-path": scratch / "target", "log-path": scratch / "logs"}
        flags = [f"--{name}={value}" for name, value in settings.items() if value]
        connection = Connection(flags, is_standalone=warehouse.duckdb is not None)
        try:
            yield connection
        finally:
            connection.close()


class Connection:
    """Every method raises `DbtError`. What a macro logs with `info=true` goes to standard error."""

    _adapter: Any

    def __init__(self, flags: list[str], *, is_standalone: bool) -> None:
        self.is_standalone = is_standalone
        self._flags = [*flags, *QUIET_FLAGS]
        self._manifest: Any = None
        self._manifest = self._invoke("parse")
        self._attach()
        self.project_name: str = self._adapter.config.project_name
        self.target_name: str = self._adapter.config.target_name
        self.adapter_type: str = self._adapter.type()

    def run_operation(self, macro: str, /, **arguments: Any) -> Any:
        """What one of the package's macros returns. Arguments and result are Python values, passed as they are."""
        with self._session():
            return getattr(self._macros, macro)(**arguments)

    def query(self, sql: str, /, **values: Any) -> list[dict[str, Any]]:
        """The rows of a SELECT, with lower-case column names, ints and floats, and times in UTC with no zone.

        `sql` is Jinja, with dbt's context and `values`. `{{ ref('fct_dbt__invocations') }}` is one of the package's
        models, built or not, and `{{ dbt_artifacts.text_literal(name) }}` quotes a value.
        """
        with self._session():
            models = inlining.InlinedModels(self._model_sql)
            _, table = self._adapter.execute(models.before(self._render(sql, ref=models.ref, **values)), fetch=True)
        names = [name.lower() for name in table.column_names]
        return [dict(zip(names, map(_plain, row), strict=True)) for row in table.rows]

    def check_log_format(self) -> None:
        """With `--duckdb` the package is the command's own, so the fix is not the one that the macro names."""
        if not self.is_standalone:
            self.run_operation("check_log_format")
        elif self.run_operation("why_too_new", version=self.run_operation("stored_format_version")):
            raise DbtError("A newer release wrote to this file, in a newer storage format. Upgrade dbt-artifacts.")

    def build_marts(self) -> None:
        """Runs the package's models. In a project that is a `dbt run` like any other, hooks included."""
        self._adapter.cleanup_connections()
        self._invoke("run", "--select", f"package:{PACKAGE_NAME}", "--no-defer", "--no-empty")
        self._attach()

    def close(self) -> None:
        self._adapter.cleanup_connections()
        # dbt-duckdb would keep the file locked, and its last writes in a second file, until the process ends.
        if self.adapter_type == "duckdb":
            self._adapter.connections.close_all_connections()

    def _invoke(self, *command: str) -> Any:
        from dbt.cli.main import dbtRunner
        from dbt_common.events.event_manager_client import cleanup_event_logger

        # Until it has read its options, dbt logs to the standard output that it was imported with.
        cleanup_event_logger()
        # Standard output is the command's own, whatever an adapter prints.
        with redirect_stdout(sys.stderr):
            outcome = dbtRunner(self._manifest, [_show_macro_log]).invoke([*command, *self._flags])
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if not outcome.success:
            results: Any = outcome.result or []
            failures = (result.message for result in results if result.status == "error")
            raise DbtError(outcome.exception or next(failures, f"dbt {command[0]} failed."))
        return outcome.result

    def _attach(self) -> None:
        """Takes over the adapter that the last dbt command left."""
        from dbt.adapters.factory import FACTORY
        from dbt.context.providers import generate_runtime_macro_context

        from dbt_artifacts.macro_runtime import Macros

        ours = {macro.name: macro for macro in self._manifest.macros.values() if macro.package_name == PACKAGE_NAME}
        if not ours:
            raise DbtError(
                "This dbt project does not have the dbt_artifacts package. "
                "Add it to packages.yml and run `dbt deps`, or use --duckdb FILE."
            )
        if "command_interface" not in ours:
            raise DbtError(PACKAGE_TOO_OLD)
        self._adapter = cast(Any, FACTORY.lookup_adapter(self._manifest.metadata.adapter_type))
        self._adapter.set_macro_resolver(self._manifest)
        self._context = generate_runtime_macro_context(
            ours["command_interface"], self._adapter.config, self._manifest, PACKAGE_NAME
        )
        if self.is_standalone:
            # Macros look for old tables in the target's database, and that is not the attached file.
            self._context["target"]["database"] = self._manifest.nodes[f"model.{PACKAGE_NAME}.invocations"].database
        self._macros = Macros({name: macro.macro_sql for name, macro in ours.items()}, self._context)
        if (interface := self._macros.command_interface()) != COMMAND_INTERFACE:
            raise DbtError(PACKAGE_TOO_OLD if interface < COMMAND_INTERFACE else PACKAGE_TOO_NEW)
        self._macros.replace("our", inlining.placeholder)
        self._rendered_models: dict[str, str] = {}
        self._is_connected = False

    @contextmanager
    def _session(self) -> Iterator[None]:
        """One connection serves every call, since logging in can take seconds or need a browser."""
        try:
            if not self._is_connected:
                self._adapter.acquire_connection(PACKAGE_NAME)
                self._adapter.clear_transaction()
                self._is_connected = True
            yield
            # Some adapters begin a transaction just to list relations, and would roll back all that follows.
            if self._adapter.connections.get_thread_connection().transaction_open:
                self._adapter.connections.commit()
        except DbtError:
            raise
        except Exception as error:
            # The next call starts afresh, outside any failed transaction.
            self._is_connected = False
            self._adapter.cleanup_connections()
            raise DbtError(error) from error

    def _render(self, template: str, /, **values: Any) -> str:
        from dbt_common.clients.jinja import get_environment

        return get_environment().from_string(template).render({**self._context, PACKAGE_NAME: self._macros, **values})

    def _model_sql(self, model: str) -> str:
        if model not in self._rendered_models:
            node_id = f"model.{PACKAGE_NAME}.{model}"
            node = self._manifest.nodes.get(node_id) or self._manifest.disabled[node_id][0]
            self._rendered_models[model] = self._render(node.raw_code, config=lambda **_: "")
        return self._rendered_models[model]


def _require(module: str, what: str, extra: str) -> None:
    try:
        found = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        found = None
    if not found:
        raise DbtError(f"This needs {what} in the same Python environment. Install dbt-artifacts with {extra}.")


def _standalone_settings(database: Path, scratch: Path, read_only: bool) -> dict[str, Any]:
    from dbt_artifacts import standalone

    _require("dbt.adapters.duckdb", "dbt-duckdb", "the extra `standalone`")
    if read_only and not database.exists():
        raise DbtError(f"{database} does not exist. `dbt-artifacts upload PATH --duckdb FILE` creates it.")
    try:
        database.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DbtError(f"Cannot create the folder of {database}: {error.strerror}.") from error
    standalone.write_project(scratch, database, read_only=read_only)
    return {"project-dir": scratch, "profiles-dir": scratch, "profile": standalone.NAME, "target": standalone.NAME}


def _project_settings(warehouse: Warehouse, scratch: Path) -> dict[str, Any]:
    named = warehouse.project_dir or _dbt_variable("PROJECT_DIR")
    folders = [Path(named)] if named else [Path.cwd(), *Path.cwd().parents]
    project = next((folder for folder in folders if (folder / "dbt_project.yml").is_file()), None)
    if not project:
        raise DbtError(f"There is no dbt project in {folders[0]}. Name one with --project-dir, or use --duckdb FILE.")

    # A copy of dbt's last parse spares a large project a full one.
    last_parse = project / _target_path(project) / "partial_parse.msgpack"
    if os.access(last_parse, os.R_OK):
        (scratch / "target").mkdir()
        shutil.copyfile(last_parse, scratch / "target" / last_parse.name)
    return {
        "project-dir": project,
        "profiles-dir": warehouse.profiles_dir,
        "profile": warehouse.profile,
        "target": warehouse.target,
    }


def _target_path(project: Path) -> str:
    """A guess, which costs only time if it is wrong. dbt reports a project file that cannot be read."""
    configured = None
    with suppress(OSError, ValueError, AttributeError, yaml.YAMLError):
        configured = yaml.safe_load((project / "dbt_project.yml").read_bytes()).get("target-path")
    return str(_dbt_variable("TARGET_PATH") or configured or "target")


def _dbt_variable(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def _show_macro_log(event: Any) -> None:
    if event.info.name == "JinjaLogInfo":
        click.echo(event.info.msg, err=True)


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(timezone.utc).replace(tzinfo=None)
    return value
