"""Local Spark behind a bridge that speaks Databricks' protocol, or a real Databricks workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.engines import spark
from tests.engines.engine import Engine, account_from_environment, quiet_environment
from tests.engines.processes import LOOPBACK, python_server


def real_account() -> Engine | None:
    return account_from_environment("databricks", ["host", "http_path", "token"], ("catalog",), secret=("token",))


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    with python_server("databricks", "databricks_server.py", scratch, spark.configure("databricks", scratch)) as port:
        authority = str(scratch / "authority.pem")
        yield Engine(
            "databricks",
            {
                "host": f"{LOOPBACK}:{port}",
                "http_path": "/sql/1.0/warehouses/local",
                "token": "dummy",
                "connect_retries": 0,
                "connection_parameters": {
                    "_connection_uri": f"https://{LOOPBACK}:{port}/sql",
                    "_tls_trusted_ca_file": authority,
                    "_retry_stop_after_attempts_count": 1,
                    "enable_telemetry": False,
                    "use_cloud_fetch": False,
                },
            },
            env={**quiet_environment(), "REQUESTS_CA_BUNDLE": authority, "SSL_CERT_FILE": authority},
        )
