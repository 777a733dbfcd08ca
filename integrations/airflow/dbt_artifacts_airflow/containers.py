"""The parts of dbt's command line that Cosmos leaves out in a pod or a container."""

# mypy: disable-error-code=import-untyped
import shlex
from functools import partial
from typing import Any

from cosmos.config import ProfileConfig
from cosmos.profiles.base import BaseProfileMapping

from dbt_artifacts_airflow.configuration import Configuration

_PROFILES_VARIABLE = "DBT_ARTIFACTS_PROFILES_YML"


def complete_command(
    config: Configuration,
    args: dict[str, Any],
    command: list[str] | None,
    profile: ProfileConfig,
    mapping: BaseProfileMapping | None,
) -> None:
    is_docker = config.execution.type == "docker"
    flags = []
    if is_docker:
        flags += ["--profile", profile.profile_name, "--target", profile.target_name]
        flags += ["--project-dir", str(config.project_dir)]
    if config.dbt.profile_dir_path:
        flags += ["--profiles-dir", config.dbt.profile_dir_path]
    args["dbt_cmd_flags"] = [*flags, *args.get("dbt_cmd_flags", [])]
    if not command and not mapping:
        return

    entrypoint = "entrypoint" if is_docker else "cmds"
    if args.get(entrypoint, ["dbt"]) != ["dbt"]:
        in_cosmos_file = config.folder.read("cosmos")["operator_args"][entrypoint]
        setting = in_cosmos_file if in_cosmos_file.value else config.folder.read(config.execution.type)[entrypoint]
        raise setting.error(
            "cannot be combined with `execution_script`, `dbt_executable_path` or a profile in `<target_type>.yml`. "
            "Remove it, and name your program in `execution_script`."
        )
    # Cosmos always passes "dbt" first. The shell takes that word as $0 and hands on the rest untouched.
    script = f'exec {shlex.join(command or ["dbt"])} "$@"'
    if mapping:
        write_profile = f'dir=`mktemp -d` && printf %s "${_PROFILES_VARIABLE}" > "$dir/profiles.yml"'
        script = f'{write_profile} && {script} --profiles-dir "$dir"'
        args["interceptors"].append(partial(_pass_profile, mapping, profile))
    args[entrypoint] = ["/bin/sh", "-c", script]


def _pass_profile(mapping: BaseProfileMapping, profile: ProfileConfig, context: Any, operator: Any) -> None:
    """Runs after Airflow has rendered the task, so the profile's Jinja is left for dbt."""
    contents = mapping.get_profile_file_contents(profile.profile_name, profile.target_name)
    operator.env = {**(operator.env or {}), _PROFILES_VARIABLE: contents}
