"""DuckDB runs inside dbt, so there is nothing to start."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.engines.engine import Engine


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    yield Engine("duckdb", {"path": "warehouse.duckdb", "config_options": {"autoinstall_known_extensions": False}})
