"""Copies a log between engines, in a few statements where recording it would take thousands."""

import json
from datetime import datetime

from tests import engines
from tests.support.project import Project

TABLES = ("invocations", "executions", "node_versions", "graph_members")
COPY = """
{% macro copy_log(log) %}
    {% set store = dbt_artifacts.open_log(also=['starts']) %}
    {% for table, rows in fromjson(log).items() %}{% do dbt_artifacts.insert_rows(store, table, rows) %}{% endfor %}
{% endmacro %}
"""


def on_duckdb(folder, files=None, **options):
    with engines.start("duckdb") as duckdb:
        return Project(duckdb, folder, files, **options)


def read_log(project, tables=TABLES):
    """As JSON text."""

    def as_written(name, value):
        if isinstance(value, datetime):
            return value.isoformat()
        return json.loads(value) if value and name in ("detail", "properties") else value

    stored = project.execute(*(f"select * from @dbt_artifacts_log__{table}" for table in tables))
    return json.dumps(
        {
            table: [{name: as_written(name, value) for name, value in row.items()} for row in rows]
            for table, rows in zip(tables, stored, strict=True)
        }
    )


def write_log(project, log, **options):
    project.write({"macros/copy_log.sql": COPY})
    project.dbt("run-operation", "copy_log", "--args", json.dumps({"log": log}), **options)
