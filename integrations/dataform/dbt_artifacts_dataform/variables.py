"""Dataform's project variables. They are all strings, so each use converts to the type that dbt's value had."""

import datetime
import json
import re
from collections.abc import Iterable
from typing import Any

from . import javascript
from .errors import Untranslatable
from .javascript import Code


def variable(name: str) -> str:
    return javascript.member("dataform.projectConfig.vars", name)


class Variables:
    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def declare(self, name: str, value: Any) -> Code:
        """For one that the project sets."""
        if value is None:
            return self.with_default(name, None)
        if self.values.setdefault(name, _text(value)) != _text(value):
            raise Untranslatable(f"{name} has different values in different places")
        return _converted(Code(variable(name), "string"), value)

    def with_default(self, name: str, default: Any) -> Code:
        """For one that is not set. As in dbt, each use has a default of its own."""
        if name in self.values:
            raise Untranslatable(f"{name} has different values in different places")
        if isinstance(default, bool):
            # `false` often stands for "not set", where the value is a name.
            flag = f"jinja.flag({variable(name)}, {_text(default)})"
            return Code(flag, sql=javascript.hole(f"jinja.str({flag})"))
        fallback = "null" if default is None else javascript.string(_text(default))
        text = Code(f"{variable(name)} ?? {fallback}", "any" if default is None else "string", compound=True)
        return text if default is None else _converted(text, default)

    def read_in(self, texts: Iterable[str]) -> dict[str, str]:
        code = "\n".join(texts)
        return {
            name: text for name, text in self.values.items() if re.search(rf"{re.escape(variable(name))}(?!\w)", code)
        }


def _text(value: Any) -> str:
    is_plain = isinstance(value, int | float | str | datetime.date) and not isinstance(value, bool)
    return str(value) if is_plain else json.dumps(value, default=str, ensure_ascii=False)


def _converted(text: Code, value: Any) -> Code:
    if isinstance(value, bool):
        # Set again in Dataform, it may well be spelt as in Python.
        return Code(f'{text.operand}.toLowerCase() === "true"', "boolean", compound=True)
    if isinstance(value, int | float):
        return Code(f"Number({text.source})", "number", sql=javascript.hole(text.source))
    return text if isinstance(value, str | datetime.date) else Code(f"JSON.parse({text.source})")
