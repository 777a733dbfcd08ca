"""Runs the command, and makes archives of saved runs."""

import json
import os
import re
import resource
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from dbt_artifacts.cli import main
from tests.engines.engine import quiet_environment
from tests.support import isolated

SMALL_PROJECT = {
    "models/orders.sql": "select 1 as id",
    "models/totals.sql": "select count(*) as n from {{ ref('orders') }}",
    "models/orders.yml": {
        "models": [
            {
                "name": "orders",
                "description": "Bob's café 🧾, in US$ \\ $$",
                "columns": [{"name": "id", "data_tests": ["not_null"]}],
            }
        ]
    },
}


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def summary(self):
        return json.loads(self.stdout)


def upload(*arguments, project=None, cwd=None, env=None, status=0, die_before=None, spare_memory=None):
    """Runs `dbt-artifacts upload` in a process of its own. `die_before=(table, n)` kills it at that insert.

    `spare_memory` is the address space that it may add to what it starts with, as under `ulimit -v`.
    """
    environment = isolated.environment(project.engine.env if project else quiet_environment(), env or {})
    folder = cwd or (project.folder if project else tempfile.gettempdir())
    outcome = isolated.call(_run, environment, folder, ["upload", *map(str, arguments)], die_before, spare_memory)
    assert outcome.status == status, outcome
    assert "Traceback" not in outcome.stderr
    return outcome


def plan(*arguments, status=0):
    """The summary of a dry run into a DuckDB file that does not exist, which needs no dbt."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--dry-run", "--json", "--duckdb", f"{folder}/new.duckdb"]
        result = CliRunner().invoke(main, ["upload", *map(str, arguments), *options], catch_exceptions=False)
        assert not os.listdir(folder)  # noqa: PTH208
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def _run(folder, arguments, die_before, spare_memory):
    os.chdir(folder)
    if spare_memory:
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + spare_memory,) * 2)
    if die_before:
        _arrange_death(*die_before)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out, tempfile.TemporaryFile("w+", encoding="utf-8") as err:
        os.dup2(out.fileno(), 1)
        os.dup2(err.fileno(), 2)
        try:
            main(arguments)
        except SystemExit as stop:
            status = stop.code
        sys.stdout.flush()
        out.seek(0)
        err.seek(0)
        return Outcome(status, out.read(), err.read())


def _arrange_death(table, count):
    from dbt.adapters.sql import SQLConnectionManager

    add_query, seen = SQLConnectionManager.add_query, []

    def add_query_or_die(self, sql, *arguments, **keywords):
        if re.search(rf"insert into \S*{table}", sql):
            seen.append(sql)
            if len(seen) == count:
                os.kill(os.getpid(), signal.SIGKILL)
        return add_query(self, sql, *arguments, **keywords)

    SQLConnectionManager.add_query = add_query_or_die


def copy_run(saved, folder, invocation_id, *, manifest=None, results=None):
    """A saved run under another id. `manifest` and `results` edit a document in place; False leaves the file out."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, edit in [("manifest.json", manifest), ("run_results.json", results)]:
        if edit is not False:
            document = json.loads((saved / name).read_bytes())
            document["metadata"]["invocation_id"] = invocation_id
            if edit:
                edit(document)
            (folder / name).write_text(json.dumps(document), encoding="utf-8")
    return folder


def query(database, sql):
    import duckdb

    with duckdb.connect(database, read_only=True, config={"autoinstall_known_extensions": False}) as connection:
        cursor = connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
