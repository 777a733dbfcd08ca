"""Keeps secrets out of the output by never showing them to dbt's compiler."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2

from dbt_artifacts.package import package_folder

SECRET_VALUE = re.compile(r"://[^/\s:]*:[^/\s]+@|PRIVATE KEY-----")
PLACEHOLDER = re.compile(r"VALUE_OF_(\w+?)_WITHHELD", re.IGNORECASE)
# A shorter secret would be found by chance inside other values.
SHORTEST_SEARCHABLE = 6


def placeholder(name: str) -> str:
    return f"VALUE_OF_{name}_WITHHELD"


def is_secret(name: str, value: str = "") -> bool:
    return bool(_from_package("is_secret_name", name, _from_package("secret_names")) or SECRET_VALUE.search(value))


def _from_package(macro: str, *arguments: Any) -> Any:
    """The names that say secret are the dbt package's."""
    returned: list[Any] = []
    getattr(_names_file().make_module({"return": returned.append, "modules": {"re": re}}), macro)(*arguments)
    return returned[0]


@cache
def _names_file() -> jinja2.Template:
    source = (package_folder() / "macros" / "secrets" / "names.sql").read_text(encoding="utf-8")
    return jinja2.Environment(extensions=["jinja2.ext.do"]).from_string(source)


class Secrets:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = dict(environment)
        self._searchable = {
            name: value
            for name, value in environment.items()
            if is_secret(name, value) and len(value) >= SHORTEST_SEARCHABLE
        }

    def masked_environment(self) -> dict[str, str]:
        """The environment with a placeholder for each secret, and for each copy of one under an innocent name."""
        return {
            name: placeholder(name) if is_secret(name, value) or self._holds_secret(value) else value
            for name, value in self._environment.items()
        }

    def _holds_secret(self, value: str) -> bool:
        return any(secret in value for secret in self._searchable.values())

    def scrub(self, message: str) -> str:
        """For text that did not come through the masked environment."""
        for name, value in self._searchable.items():
            message = message.replace(value, placeholder(name)).replace(quote(value, safe=""), placeholder(name))
        return message
