"""The fakesnow emulator, or a real Snowflake account."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.engines.engine import Engine, account_from_environment
from tests.engines.processes import LOOPBACK, python_server


def real_account() -> Engine | None:
    secret = ("password", "private_key", "private_key_passphrase")
    return account_from_environment(
        "snowflake", ["account", "user", "database", "warehouse"], ("role", "private_key_path", *secret), secret
    )


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    with python_server("snowflake", "snowflake_server.py", scratch) as port:
        yield Engine(
            "snowflake",
            {
                "account": "fakesnow",
                "user": "dummy",
                "password": "dummy",
                "host": LOOPBACK,
                "port": port,
                "protocol": "http",
                "database": "DB",
                "warehouse": "WH",
                "connect_retries": 0,
                "platform_detection_timeout_seconds": 0,
            },
        )
