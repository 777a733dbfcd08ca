"""The `dag` and `default_args` of airflow.yml, as Airflow takes them."""

from datetime import timedelta
from typing import Any

import pendulum
from airflow.providers.common.compat.sdk import DAG, Asset, BaseOperator, timezone  # type: ignore[attr-defined]
from croniter import croniter  # type: ignore[import-untyped]
from pytimeparse.timeparse import timeparse

from dbt_artifacts_airflow.config.arguments import arguments
from dbt_artifacts_airflow.config.setting import Setting
from dbt_artifacts_airflow.config.values import OneOrMany
from dbt_artifacts_airflow.configuration import Configuration
from dbt_artifacts_airflow.links import IS_AIRFLOW_2
from dbt_artifacts_airflow.notices import failure_callback
from dbt_artifacts_airflow.operator_args import operator_class

_GONE_IN_AIRFLOW_3 = ("default_view", "orientation")
_DAG_TYPES = {
    "schedule": str | list[str],
    "schedule_interval": str | list[str],
    "timezone": str,
    "concurrency": int,
    "tags": OneOrMany,
    "params": dict[str, Any],
    **dict.fromkeys(_GONE_IN_AIRFLOW_3, str),
}
# Each task is given these outright, so a default would be lost.
_OVERRIDDEN_DEFAULTS = (
    *("env", "envs", "env_vars", "vars", "callback", "install_deps", "invocation_mode", "partial_parse"),
    *("dbt_executable_path", "dbt_cmd_flags", "dbt_cmd_global_flags", "emit_datasets", "project_dir", "select"),
)
_PRESETS_BEYOND_CRON = ("@once", "@continuous", "@quarterly")


def dag_arguments(config: Configuration, dag_id: str | None) -> dict[str, Any]:
    setting = config.folder.read("airflow")["dag"]
    args = arguments(setting, DAG, types=_DAG_TYPES)
    args["dag_id"] = dag_id or args.get("dag_id")
    if not args["dag_id"]:
        raise setting["dag_id"].error("the DAG has no name. Add this key, or pass `dag_id` to the factory.")
    for key in _GONE_IN_AIRFLOW_3:
        if not IS_AIRFLOW_2 and args.pop(key, None):
            setting[key].warn("has no effect in Airflow 3.")
    if "concurrency" in args:
        args.setdefault("max_active_tasks", args.pop("concurrency"))
    if "schedule" in args and "schedule_interval" in args:
        raise setting["schedule"].error("`schedule_interval` is set too. Use one of the two names in every file.")
    for key in {"schedule", "schedule_interval"} & args.keys():
        args["schedule"] = _schedule(args.pop(key), setting[key])
    args["default_args"] = _default_args(config)
    if "timezone" in args:
        _move_to_timezone(args, config.folder.read("airflow"))
    return args


def _move_to_timezone(args: dict[str, Any], file: Setting) -> None:
    """Airflow takes a DAG's time zone from its start date."""
    try:
        zone = pendulum.timezone(args.pop("timezone"))
    except (ValueError, LookupError, OSError):
        raise file["dag"]["timezone"].error("must be a time zone, such as Europe/Berlin.") from None
    for given, setting in ((args, file["dag"]), (args["default_args"], file["default_args"])):
        for key in {"start_date", "end_date"} & given.keys():
            given[key] = pendulum.instance(timezone.parse(str(setting[key].value), zone)).in_timezone(zone)
    if "start_date" not in args | args["default_args"] and not args.setdefault("catchup", False):
        args["start_date"] = pendulum.datetime(2000, 1, 1, tz=zone)


def _schedule(text: str | list[str], setting: Setting) -> str | timedelta | list[Any]:
    if isinstance(text, list) or "://" in text:
        return [Asset(uri) for uri in (text if isinstance(text, list) else [text])]
    if text in _PRESETS_BEYOND_CRON or croniter.is_valid(text):
        return text
    # "12:30" is more likely a time of day than a duration.
    if ":" not in text and (seconds := timeparse(text)):
        return timedelta(seconds=seconds)
    raise setting.error(
        'must be a cron line ("0 6 * * *"), a preset ("@daily"), a duration (6h), a list of assets, or null for none.'
    )


def _default_args(config: Configuration) -> dict[str, Any]:
    setting = config.folder.read("airflow")["default_args"]
    for key in _OVERRIDDEN_DEFAULTS:
        if setting[key].value:
            raise setting[key].error("would not reach dbt from here. Move it to `operator_args` in cosmos.yml.")
    args = arguments(setting, BaseOperator, operator_class(config), types={"email": OneOrMany})
    if config.airflow.failure_handlers:
        args["on_failure_callback"] = failure_callback(config, default_recipients=args.get("email", []))
    return args
