"""From the YAML to the objects that Cosmos takes."""

# mypy: disable-error-code=import-untyped
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any, TypedDict

from cosmos.config import ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import ExecutionMode, InvocationMode, LoadMode, SeedRenderingBehavior
from cosmos.dbt.project import get_dbt_packages_subpath
from cosmos.dbt.selector import YamlSelectors, validate_filters
from cosmos.exceptions import CosmosValueError

from dbt_artifacts_airflow import containers, failures, history, profiles
from dbt_artifacts_airflow.config.arguments import arguments
from dbt_artifacts_airflow.config.folder import ConfigFolder
from dbt_artifacts_airflow.config.setting import Setting, suggest
from dbt_artifacts_airflow.config.values import OneOrMany
from dbt_artifacts_airflow.config.variables import with_variables
from dbt_artifacts_airflow.configuration import PACKAGE, Configuration
from dbt_artifacts_airflow.operator_args import merged_operator_args


class CosmosConfigs(TypedDict):
    """Keyword arguments for Cosmos's `DbtTaskGroup` and `DbtDag`."""

    project_config: ProjectConfig
    profile_config: ProfileConfig
    execution_config: ExecutionConfig
    render_config: RenderConfig
    operator_args: dict[str, Any]


def translate_configs(dag_path: str | Path, environment: str) -> CosmosConfigs:
    """Read the YAML under `dag_path`, for a task group of your own: `DbtTaskGroup(**translate_configs(...))`."""
    return translate(Configuration(ConfigFolder(dag_path, environment)))


def translate(config: Configuration) -> CosmosConfigs:
    args = merged_operator_args(config)
    args["interceptors"] = [history.pass_run_context]
    overrides = _execution_overrides(config, args)
    command = _dbt_command(config, overrides.pop("dbt_executable_path", None))
    mapping = profiles.profile_mapping(config)
    profile = profiles.profile_config(config, mapping)
    if config.runs_on_worker:
        _run_on_worker(config, args, overrides, command)
    else:
        _refuse_worker_settings(config, overrides)
        containers.complete_command(config, args, command, profile, mapping)
    # Cosmos would overwrite these among the operator's arguments.
    project = ProjectConfig(
        manifest_path=config.manifest_path,
        project_name=config.project_name,
        env_vars={name: value for name, value in args.pop("envs", {}).items() if value is not None} or None,
        dbt_vars=args.pop("vars") or None,
        partial_parse=args.pop("partial_parse", True),
    )
    render = _render_config(config, emit_datasets=args.pop("emit_datasets", True))
    execution = ExecutionConfig(
        **{"execution_mode": ExecutionMode(config.mode), "dbt_project_path": config.project_dir} | overrides
    )
    return CosmosConfigs(
        project_config=project,
        profile_config=profile,
        execution_config=execution,
        render_config=render,
        operator_args=args,
    )


def _execution_overrides(config: Configuration, args: dict[str, Any]) -> dict[str, Any]:
    setting = with_variables(config.folder.read("cosmos")["execution_config"])
    if setting["dbt_project_path"].value:
        raise setting["dbt_project_path"].error("remove it, and set `project_dir_path`.")
    moved = {key: args.pop(key) for key in ("dbt_executable_path", "invocation_mode") if key in args}
    if "install_deps" in args:
        moved["install_dbt_deps"] = args.pop("install_deps")
    given = arguments(
        setting, ExecutionConfig, types={"dbt_executable_path": str, "execution_mode": str, "virtualenv_dir": Path}
    )
    given.pop("execution_mode", None)
    return moved | given


def _dbt_command(config: Configuration, executable: str | None) -> list[str] | None:
    try:
        return [executable] if executable else shlex.split(config.execution.execution_script or "") or None
    except ValueError as failure:
        raise config.folder.read("execution_env")["execution_script"].error(f"{failure}. Close the quote.") from None


def _run_on_worker(
    config: Configuration, args: dict[str, Any], overrides: dict[str, Any], command: list[str] | None
) -> None:
    # Inside Airflow's process, dbt would ignore a script, and could not be stopped with the task.
    mode = overrides.setdefault("invocation_mode", InvocationMode.SUBPROCESS)
    if command and mode != InvocationMode.SUBPROCESS:
        raise config.folder.read("cosmos")["execution_config"]["invocation_mode"].error(
            "dbt_runner would not run `execution_script` or `dbt_executable_path`. Use subprocess."
        )
    executable, *flags = command or [
        shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent) or "dbt"
    ]
    overrides["dbt_executable_path"] = executable
    args["dbt_cmd_global_flags"] = [*flags, *args.get("dbt_cmd_global_flags", [])]
    if not (config.project_dir / "dbt_project.yml").is_file():
        # Not an error: the process that parses DAGs may lack a folder that the workers have.
        config.folder.read("dbt")["project_dir_path"].warn(f"{config.project_dir} has no dbt_project.yml.")
    packages_dir = config.project_dir / get_dbt_packages_subpath(config.project_dir)
    overrides.setdefault("install_dbt_deps", not packages_dir.is_dir())

    own = args.get("callback", [])
    args["callback"] = [failures.remember_failures] if config.airflow.failure_handlers else []
    if config.cosmos.dbt_artifacts.upload:
        if "--no-write-json" in [*args["dbt_cmd_global_flags"], *args.get("dbt_cmd_flags", [])]:
            raise config.folder.read("cosmos")["dbt_artifacts"]["upload"].error(
                "needs dbt's artifacts. Remove --no-write-json from dbt's flags."
            )
        args["callback"].append(history.upload_artifacts)
    args["callback"] += own if isinstance(own, list) else [own]


def _refuse_worker_settings(config: Configuration, overrides: dict[str, Any]) -> None:
    cosmos = config.folder.read("cosmos")
    if config.cosmos.dbt_artifacts.upload:
        raise cosmos["dbt_artifacts"]["upload"].error(
            "a container's artifacts end with it. Remove this key, and use the on-run-end hook."
        )
    if "invocation_mode" in overrides:
        raise cosmos["execution_config"]["invocation_mode"].error("applies only to `type: bash`. Remove it.")


def _render_config(config: Configuration, emit_datasets: bool) -> RenderConfig:
    cosmos = config.folder.read("cosmos")
    setting = with_variables(cosmos["render_config"])
    options: dict[str, Any] = {
        "emit_datasets": emit_datasets,
        # A test of two models fails if it runs after the first alone.
        "should_detach_multiple_parents_tests": config.mode != "watcher",
        "seed_rendering_behavior": SeedRenderingBehavior("always" if config.airflow.seed_task else "none"),
    }
    options |= arguments(setting, RenderConfig, types={"select": OneOrMany, "exclude": OneOrMany})
    for key, mode in (
        (cosmos["load_mode"], config.cosmos.load_mode),
        (setting["load_method"], options.get("load_method")),
    ):
        if mode not in (None, LoadMode.DBT_MANIFEST, LoadMode.AUTOMATIC):
            key.warn("not used. The manifest is read instead, so that parsing a DAG never runs dbt.")
    options["load_method"] = LoadMode.DBT_MANIFEST
    for name in ("select", "exclude"):
        options[name] = [word for item in options.get(name, []) for word in item.split()]
    if selector := options.pop("selector", None):
        if options["select"] or options["exclude"]:
            raise setting["selector"].error("cannot be combined with `select` or `exclude`. Keep one of them.")
        options |= _selection(config, selector, setting["selector"])
    if config.has_package:
        options["exclude"].append(f"package:{PACKAGE}")
    try:
        validate_filters(options["exclude"], options["select"])
        return RenderConfig(**options)
    except CosmosValueError as failure:
        raise setting.error(str(failure)) from None


def _selection(config: Configuration, selector: str, setting: Setting) -> dict[str, list[str]]:
    """As `select` and `exclude`, since Cosmos would leave nothing out of a selector."""
    if selector not in config.selectors:
        raise setting.error(f"the manifest has no such selector. {suggest(selector, config.selectors)}")
    try:
        parsed = YamlSelectors.parse(config.selectors, lax_parsing_enabled=True).get_parsed(selector)
    except CosmosValueError as failure:
        raise setting.error(str(failure)) from None
    if not parsed:
        raise setting.error("Cosmos cannot work this selector out from a manifest. Use `select` and `exclude`.")
    return {name: list(parsed[name] or []) for name in ("select", "exclude")}
