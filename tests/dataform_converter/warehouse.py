"""Runs a compiled Dataform graph on BigQuery, with statements of the form that `dataform run` sends."""

from graphlib import TopologicalSorter

from google.cloud import bigquery
from google.oauth2.credentials import Credentials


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

    def build(self, graph, types=("table", "view", "incremental")):
        tables = {table_name(table["target"]): table for table in graph["tables"]}
        parents = {name: map(table_name, table.get("dependencyTargets", [])) for name, table in tables.items()}
        for name in TopologicalSorter(parents).static_order():
            if name in tables and tables[name]["type"] in types:
                self.query(self._statement(name, tables[name]))
                self.built.add(name)

    def _statement(self, name, table):
        if table["type"] != "incremental" or name not in self.built:
            return f"create or replace {'view' if table['type'] == 'view' else 'table'} {name} as {table['query']}"
        columns = [column for column, _ in self.columns(name)]
        return f"""
            merge {name} T using ({table["incrementalQuery"]}
            ) S on {" and ".join(f"T.{key} = S.{key}" for key in table["uniqueKey"])}
            when matched then update set {", ".join(f"{column} = S.{column}" for column in columns)}
            when not matched then insert ({", ".join(columns)}) values ({", ".join(columns)})"""

    def fails(self, assertion):
        name = table_name(assertion["target"])
        self.query(f"create or replace view {name} as {assertion['query']}")
        return bool(self.rows(name))
