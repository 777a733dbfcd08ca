"""The dbt profile: from an Airflow connection, `profile_dir_path` or `<target_type>.yml`, the first that is set."""

# mypy: disable-error-code=import-untyped
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import cosmos.profiles
import yaml
from cosmos.config import ProfileConfig
from cosmos.profiles.base import BaseProfileMapping

from dbt_artifacts_airflow.config.setting import Setting, suggest
from dbt_artifacts_airflow.config.variables import with_variables
from dbt_artifacts_airflow.configuration import Configuration

_SECRET_KEY = re.compile(r"(^pass|password|passphrase|token|secret|secret_access_key|private_key)$")


class ConnectionProfile(BaseProfileMapping):  # type: ignore[misc]
    """Cosmos's own choice of mapping, put off until a task runs, because it reads the connection."""

    @cached_property
    def _mapping(self) -> BaseProfileMapping:
        return cosmos.profiles.get_automatic_profile_mapping(self.conn_id, self.profile_args)

    def _validate_profile_args(self) -> None:
        """The chosen mapping does this."""

    @property
    def profile(self) -> dict[str, Any]:
        return dict(self._mapping.profile)

    @property
    def env_vars(self) -> dict[str, str]:
        return dict(self._mapping.env_vars)


class FileProfile(BaseProfileMapping):  # type: ignore[misc]
    """The details in `<target_type>.yml`. Cosmos keeps profiles on disk, so secrets go by environment variable."""

    def __init__(self, target_type: str, details: Setting) -> None:
        super().__init__(conn_id="")
        self.dbt_profile_type = target_type
        self.details = details

    def _split(self) -> tuple[dict[str, Any], dict[str, str]]:
        secrets = {}
        details = with_variables(self.details)
        profile = {"type": self.dbt_profile_type} | details.validate(dict[str, Any])
        for secret in secrets_in(details):
            name = "DBT_ENV_SECRET_PROFILE_" + "_".join(map(str, secret.keys)).upper()
            secrets[name] = secret.validate(str)
            parent = profile
            for key in secret.keys[:-1]:
                parent = parent[key]
            parent[secret.keys[-1]] = f"{{{{ env_var('{name}') }}}}"
        return profile, secrets

    @property
    def profile(self) -> dict[str, Any]:
        return self._split()[0]

    @property
    def env_vars(self) -> dict[str, str]:
        return self._split()[1]


def secrets_in(setting: Setting) -> list[Setting]:
    """The secrets in a profile that dbt will not read from its environment."""
    if isinstance(setting.value, dict):
        return [secret for _, item in setting.items() for secret in secrets_in(item)]
    if isinstance(setting.value, list):
        return [secret for index in range(len(setting.value)) for secret in secrets_in(setting[index])]
    is_secret = _SECRET_KEY.search(str(setting.keys[-1])) and "env_var(" not in str(setting.value)
    return [setting] if is_secret and setting.value else []


def profile_mapping(config: Configuration) -> BaseProfileMapping | None:
    dbt, source = config.dbt, config.folder.read("dbt")
    if dbt.connection_id:
        return _connection_mapping(config, dbt.connection_id)
    for key in ("profile_mapping", "profile_args"):
        if source[key].value:
            raise source[key].error("applies to an Airflow connection. Add `connection_id`.")
    if dbt.profile_dir_path or not dbt.target_type:
        return None
    details = config.folder.read(dbt.target_type)
    if not details.value:
        return None
    if not config.runs_on_worker and (secrets := secrets_in(details)):
        raise secrets[0].error(
            "this secret would show in the container's definition. Write \"{{ env_var('NAME') }}\" and give NAME "
            "to the container as a secret, or set `profile_dir_path` in dbt.yml to a profile in the image."
        )
    return FileProfile(dbt.target_type, details)


def _connection_mapping(config: Configuration, connection_id: str) -> BaseProfileMapping:
    dbt, source = config.dbt, config.folder.read("dbt")
    if not config.runs_on_worker:
        raise source["connection_id"].error(
            "Cosmos maps connections only for `type: bash`. Use `profile_dir_path` or `<target_type>.yml` instead."
        )
    if dbt.profile_dir_path:
        source["profile_dir_path"].warn("not used, because `connection_id` is set.")
    if not dbt.profile_mapping:
        return ConnectionProfile(connection_id, dbt.profile_args)
    mappings = {mapping.__name__: mapping for mapping in cosmos.profiles.profile_mappings}
    if dbt.profile_mapping not in mappings:
        raise source["profile_mapping"].error(f"Cosmos has no such mapping. {suggest(dbt.profile_mapping, mappings)}")
    return mappings[dbt.profile_mapping](connection_id, dbt.profile_args)


def profile_config(config: Configuration, mapping: BaseProfileMapping | None) -> ProfileConfig:
    dbt = config.dbt
    name = dbt.profile_name or dbt.target_type or dbt.target
    if mapping and config.runs_on_worker:
        return ProfileConfig(name, dbt.target, profile_mapping=mapping)
    file = config.path(dbt.profile_dir_path or "~/.dbt") / "profiles.yml"
    if config.runs_on_worker:
        if not file.is_file():
            raise config.folder.read("dbt")["profile_dir_path"].error(
                f"{file} does not exist. Set this key to the folder that holds profiles.yml, or set "
                "`connection_id`, or put the connection details in `<target_type>.yml`."
            )
        if not dbt.profile_name and name not in _top_level(file):
            name = _top_level(config.project_dir / "dbt_project.yml").get("profile", name)
    return ProfileConfig(name, dbt.target, profiles_yml_filepath=file)


def _top_level(dbt_file: Path) -> dict[str, Any]:
    """What is wrong with one of dbt's own files is for dbt to say."""
    try:
        return dict(yaml.safe_load(dbt_file.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError):
        return {}
