"""The real ClickHouse engine, as its makers ship it in chDB, behind its HTTP interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.engines.engine import Engine
from tests.engines.processes import LOOPBACK, python_server


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    # Far from UTC, so that a time read in the server's zone shows.
    with python_server("clickhouse", "clickhouse_server.py", scratch, {"TZ": "Asia/Kathmandu"}) as port:
        yield Engine("clickhouse", {"driver": "http", "host": LOOPBACK, "port": port})
