"""Airflow DAGs for dbt projects, from YAML. Cosmos renders and runs them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dbt_artifacts_airflow.config.setting import ConfigError
    from dbt_artifacts_airflow.factory import AirflowDagFactory, DbtAirflowFactory
    from dbt_artifacts_airflow.translate import CosmosConfigs, translate_configs

__all__ = ["AirflowDagFactory", "ConfigError", "CosmosConfigs", "DbtAirflowFactory", "translate_configs"]

_MODULES = {
    "AirflowDagFactory": "factory",
    "ConfigError": "config.setting",
    "CosmosConfigs": "translate",
    "DbtAirflowFactory": "factory",
    "translate_configs": "translate",
}


# dbt imports every installed `dbt_*` package as a plugin, so importing Airflow here would break or slow each dbt run.
def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
