"""Keeps secrets out of the output by never showing them to dbt's compiler."""

import re
from collections.abc import Mapping
from urllib.parse import quote

SECRET_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|WEBHOOK|APIKEY|KEYFILE|CONNECTION_STRING|TOKEN(?!S)"
    r"|(?:^|_)(?:KEY|PASS|PAT|AUTH|SALT|PEPPER|DSN|SAS|JWT)(?:_|$)|.PWD(?<!^OLDPWD)",
    re.IGNORECASE,
)
SECRET_VALUE = re.compile(r"://[^/\s:]*:[^/\s]+@|PRIVATE KEY-----")
PLACEHOLDER = re.compile(r"VALUE_OF_(\w+?)_WITHHELD", re.IGNORECASE)
# A shorter secret would be found by chance inside other values.
SHORTEST_SEARCHABLE = 6


def placeholder(name: str) -> str:
    return f"VALUE_OF_{name}_WITHHELD"


def is_secret(name: str, value: str = "") -> bool:
    return bool(SECRET_NAME.search(name) or SECRET_VALUE.search(value))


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
