"""Keys that pass through to Airflow and Cosmos, checked against the real classes' signatures."""

import inspect
import sys
from collections.abc import Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any, get_type_hints

from airflow.providers.common.compat.sdk import TriggerRule

from dbt_artifacts_airflow.config.setting import Setting, suggest
from dbt_artifacts_airflow.config.values import Duration, Moment

# Pydantic would turn the abstract collections into one-shot iterators.
_AS_WRITTEN_IN_YAML = {
    "timedelta": Duration,
    "datetime": Moment,
    **dict.fromkeys(("Iterable", "Sequence", "Collection", "Container", "MutableSet"), list),
}
_SET_BY_AIRFLOW = {"self", "dag", "task_group", "default_args"}


@cache
def _parameters(classes: tuple[type, ...]) -> dict[str, tuple[type, Any]]:
    parameters = {}
    for owner in (owner for cls in classes for owner in reversed(cls.__mro__) if "__init__" in vars(owner)):
        # attrs leaves a field that has a converter untyped in the signature.
        field_types = inspect.get_annotations(owner)
        for name, parameter in inspect.signature(vars(owner)["__init__"]).parameters.items():
            if name not in _SET_BY_AIRFLOW and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                is_untyped = parameter.annotation is parameter.empty
                parameters[name] = (owner, field_types.get(name, Any) if is_untyped else parameter.annotation)
    return parameters


def _resolve(owner: type, annotation: Any) -> Any:
    try:
        holder = SimpleNamespace(__annotations__={"value": annotation})
        return get_type_hints(holder, vars(sys.modules[owner.__module__]), _AS_WRITTEN_IN_YAML, True)["value"]
    except (NameError, AttributeError, TypeError):
        # The class imports this type for type checkers only.
        return Any


def arguments(setting: Setting, *classes: type, types: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The mapping as keyword arguments for any of the classes. `types` adds keys, or corrects their types."""
    parameters = _parameters(classes)
    types = ({"trigger_rule": TriggerRule} if "trigger_rule" in parameters else {}) | dict(types or {})
    result = {}
    for key, item in setting.items():
        if key not in types and key not in parameters:
            advice = suggest(key, {*types, *parameters})
            raise item.error(f"unknown key: {classes[-1].__name__} has no such argument. {advice}")
        result[key] = item.validate(types[key] if key in types else _resolve(*parameters[key]))
    return result
