"""The Crucible emulator with every statement checked by ZetaSQL, or a real BigQuery project."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.engines.engine import Engine, account_from_environment
from tests.engines.processes import LOOPBACK, python_server


def real_account() -> Engine | None:
    return account_from_environment("bigquery", ["project", "keyfile"], ("location",), method="service-account")


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    with python_server("bigquery", "bigquery_server.py", scratch) as port:
        yield Engine(
            "bigquery",
            {
                "method": "oauth-secrets",
                "token": "dummy",
                "project": "test-project",
                "api_endpoint": f"http://{LOOPBACK}:{port}",
                "job_retries": 0,
                "job_retry_deadline_seconds": 10,
                "job_execution_timeout_seconds": 600,
            },
        )
