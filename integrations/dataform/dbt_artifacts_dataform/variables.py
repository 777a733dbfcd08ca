"""Dataform's project variables. They are all strings, so each use converts to the type that dbt's value had."""

import datetime
import json
from typing import Any

from . import javascript
from .errors import Untranslatable
from .javascript import Code


def variable(name: str) -> str:
    return javascript.member("dataform.projectConfig.vars", name)


class Variables:
    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        # Those that some SQL counts on being unset.
        self._unset: set[str] = set()

    def declare(self, name: str, value: Any) -> Code:
        source = variable(name)
        if value is None:
            if name in self.values:
                raise Untranslatable(f"{name} has different values in different places")
            self._unset.add(name)
            return Code(f"{source} ?? null", compound=True)
        if isinstance(value, bool):
            # Set again in Dataform, it may well be spelt as in Python.
            text, code = json.dumps(value), Code(f'{source}.toLowerCase() === "true"', "boolean", compound=True)
        elif isinstance(value, int | float):
            text, code = str(value), Code(f"Number({source})", "number", sql=javascript.hole(source))
        elif isinstance(value, str | datetime.date):
            text, code = str(value), Code(source, "string")
        else:
            text, code = json.dumps(value, default=str, ensure_ascii=False), Code(f"JSON.parse({source})")
        if name in self._unset or self.values.setdefault(name, text) != text:
            raise Untranslatable(f"{name} has different values in different places")
        return code
