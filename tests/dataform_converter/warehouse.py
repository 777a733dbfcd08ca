"""Runs a compiled Dataform graph on BigQuery, with the statements that `dataform run` sends."""

import json
import subprocess
from graphlib import TopologicalSorter
from pathlib import Path

from google.cloud import bigquery
from google.oauth2.credentials import Credentials

from dbt_artifacts_dataform import toolchain


def table_name(target):
    return f"`{target['database']}.{target['schema']}.{target['name']}`"


class Warehouse:
    def __init__(self, engine):
        connection = engine.connection
        if engine.is_real_account:
            self.client = bigquery.Client.from_service_account_json(
                connection["keyfile"], project=connection["project"]
            )
        else:
            options = {"api_endpoint": connection["api_endpoint"]}
            self.client = bigquery.Client(
                connection["project"], Credentials(connection["token"]), client_options=options
            )
        self.built = set()

    def query(self, sql):
        return self.client.query(sql, retry=None, job_retry=None).result()

    def rows(self, table):
        return [dict(row) for row in self.query(f"select * from {table}")]

    def columns(self, table):
        return [(field.name, field.field_type) for field in self.query(f"select * from {table}").schema]

    def build(self, graph, types=("table", "view", "incremental"), full_refresh=False):
        tables = {table_name(table["target"]): table for table in graph["tables"]}
        parents = {name: map(table_name, table.get("dependencyTargets", [])) for name, table in tables.items()}
        bundle = toolchain.install_dataform() / "@dataform" / "cli" / "bundle.js"
        command = ["node", Path(__file__).with_name("statements.js"), bundle]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as dataform:
            for name in TopologicalSorter(parents).static_order():
                if name in tables and tables[name]["type"] in types:
                    exists = name in self.built and tables[name]["type"] == "incremental"
                    request = {
                        "graph": {key: graph[key] for key in ("projectConfig", "dataformCoreVersion")},
                        "table": tables[name],
                        "columns": [column for column, _ in self.columns(name)] if exists else None,
                        "fullRefresh": full_refresh,
                    }
                    print(json.dumps(request), file=dataform.stdin, flush=True)
                    for statement in json.loads(dataform.stdout.readline()):
                        self.query(statement)
                    self.built.add(name)

    def fails(self, assertion):
        name = table_name(assertion["target"])
        self.query(f"create or replace view {name} as {assertion['query']}")
        return bool(self.rows(name))
