"""A value from the YAML that knows where it was written, so that every error can say so."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

log = logging.getLogger("dbt_artifacts_airflow")

Keys = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


class ConfigError(ValueError):
    """The configuration is wrong. The message names the file, the key and the fix."""


@dataclass(frozen=True)
class Scalar:
    """What YAML reads as a number or a boolean, with its spelling: as an image tag, `1.10` is not 1.1."""

    value: Any
    text: str


def plain(value: Any, as_text: frozenset[Keys] = frozenset(), keys: Keys = ()) -> Any:
    """Replace each Scalar by its value or, at the keys in `as_text`, by its spelling."""
    if isinstance(value, dict):
        return {key: plain(item, as_text, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, as_text, (*keys, index)) for index, item in enumerate(value)]
    if isinstance(value, Scalar):
        return value.text if keys in as_text else value.value
    return value


def merge(base: Any, override: Any) -> Any:
    """Merge mappings key by key. Anything else replaces, and so does an empty mapping."""
    if isinstance(base, dict) and isinstance(override, dict) and override:
        return base | {key: merge(base.get(key), value) for key, value in override.items()}
    return override


def suggest(name: str, known: Iterable[str]) -> str:
    known = sorted(known)
    if close := difflib.get_close_matches(name, known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Use one of: {', '.join(known)}." if 0 < len(known) <= 20 else "Correct it or remove it."


@dataclass(frozen=True)
class Setting:
    value: Any
    layers: tuple[tuple[Path, Any], ...]
    """Each file that the value was merged from, with its content, the winning one first."""
    keys: Keys = ()

    def __getitem__(self, key: str | int) -> "Setting":
        return replace(self, value=self.value[key] if _has(self.value, key) else None, keys=(*self.keys, key))

    def items(self) -> Iterator[tuple[str, "Setting"]]:
        """The keys that have a value."""
        for key, value in (self.validate(dict[str, Any] | None) or {}).items():
            if value is not None:
                yield key, self[key]

    def describe(self, message: str) -> str:
        file, _ = max(self.layers, key=lambda layer: len(_keys_found(layer[1], self.keys)))
        key = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys).lstrip(".")
        return f"{file}: `{key}`: {message}" if key else f"{file}: {message}"

    def error(self, message: str) -> ConfigError:
        return ConfigError(self.describe(message))

    def warn(self, message: str) -> None:
        log.warning("%s", self.describe(message))

    def parse(self, model: type[Model]) -> Model:
        parsed: Model = self.validate(model)
        return parsed

    def validate(self, annotation: Any) -> Any:
        """The value as the given type. Where that wants text, a number or a boolean counts as it was typed."""
        as_text: frozenset[Keys] = frozenset()
        while True:
            try:
                return _adapter(annotation).validate_python(plain(self.value, as_text))
            except ValidationError as failure:
                problems = failure.errors()
            wanted = {_keys_found(self.value, item["loc"]) for item in problems if item["type"] == "string_type"}
            if wanted <= as_text:
                # The failure itself is left out: it prints the values, which may be secret.
                raise ConfigError(self._explain(problems, annotation)) from None
            as_text |= wanted

    def _explain(self, problems: list[ErrorDetails], annotation: Any) -> str:
        # Each member of a union reports its own problem; one for each key is enough.
        messages: dict[Keys, str] = {}
        for problem in problems:
            keys = _keys_found(self.value, problem["loc"])
            if problem["type"] == "missing":
                keys = (*keys, problem["loc"][-1])
            messages.setdefault(keys, _advice(problem, _known_keys(annotation, keys[:-1])))
        parents = {keys[:depth] for keys in messages for depth in range(len(keys))}
        return "\n".join(
            replace(self, keys=self.keys + keys).describe(message)
            for keys, message in messages.items()
            if keys not in parents
        )


def _advice(problem: ErrorDetails, known_keys: list[str]) -> str:
    if problem["type"] == "extra_forbidden":
        return f"unknown key. {suggest(str(problem['loc'][-1]), known_keys)}"
    if problem["type"] == "missing":
        return "this key is required. Add it."
    if problem["type"] in ("dict_type", "model_type", "model_attributes_type"):
        found = "a list" if isinstance(problem["input"], list) else "a single value"
        return f"must be a mapping, not {found}. Write one `name: value` on each line, with no dashes."
    if problem["type"] == "list_type":
        return "must be a list. Write one `- item` on each line."
    return problem["msg"].removeprefix("Value error, ").replace("Input should", "must") + "."


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    is_model = isinstance(annotation, type) and BaseModel in getattr(annotation, "__mro__", ())
    return TypeAdapter(annotation, config=None if is_model else ConfigDict(arbitrary_types_allowed=True))


def _has(value: Any, key: str | int) -> bool:
    return key in value if isinstance(value, dict) else isinstance(value, list) and key in range(len(value))


def _keys_found(value: Any, keys: Keys) -> Keys:
    """Those of the keys that lead into the value. Pydantic puts the names of types between them."""
    found: list[str | int] = []
    for key in keys:
        if _has(value, key):
            value = value[key]
            found.append(key)
    return tuple(found)


def _known_keys(annotation: Any, keys: Keys) -> list[str]:
    fields = getattr(annotation, "model_fields", None)
    if fields is None:
        return [key for member in get_args(annotation) for key in _known_keys(member, keys)]
    names = [key for key in keys if isinstance(key, str)]
    if not names:
        return list(fields)
    return _known_keys(fields[names[0]].annotation, tuple(names[1:])) if names[0] in fields else []
