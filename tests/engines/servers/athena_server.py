"""Serves Athena's query API over Trino. Queries pass unchanged. Hive's DDL is put into Trino's words."""

import json
import os
import re
import sys
import uuid
from concurrent.futures import Future, ThreadPoolExecutor, wait
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import boto3
import trino

MAX_QUERY_BYTES = 262_144
HIVE_TABLE = re.compile(
    r"(?is)create (?:external )?table ([^(]*)(\(.*?\))\s*(?:partitioned by \((.*)\)|stored as parquet)?\s*"
    r"location ('[^']*')\s*(?:tblproperties.*)?"
)
WRITTEN_TABLE = re.compile(r"(?i)(?:create table(?: if not exists)?|insert into|merge into)\s+(\w+(?:\.\w+)+)")
Json = dict[str, Any]
queries: dict[str, Future[Json]] = {}
runner = ThreadPoolExecutor()
glue = boto3.client(
    "glue", "us-east-1", endpoint_url=os.environ["MOTO_URL"], aws_access_key_id="x", aws_secret_access_key="x"
)


def in_trinos_words(sql: str) -> str:
    sql = re.sub(r"(?s)\A(\s*(--[^\n]*\n|/\*.*?\*/))*\s*", "", sql).rstrip("; \n")
    if not re.match(r"(?i)(create|drop|alter)\s+(external|table|schema)", sql):
        return sql
    if re.match(r"(?i)alter table \S+\s+set tblproperties", sql):
        return "select 1 where false"
    # Every table is Iceberg here, also one that dbt asks Hive for.
    sql = re.sub(r"(?i)(table_type|is_external)\s*=\s*[\w']+,", "", sql.replace("`", '"'))
    sql = sql.replace("external_location=", "location=").replace("format='parquet'", "format='PARQUET'")
    if table := HIVE_TABLE.fullmatch(sql):
        columns = re.sub(r"\btimestamp\b", "timestamp(6)", re.sub(r"\bstring\b", "varchar", table[2]))
        partitions = f", partitioning = array['{table[3]}']" if table[3] else ""
        return f"create table {table[1]}{columns} with (location = {table[4]}{partitions})"
    return sql


def describe_in_glue(sql: str, cursor: Any) -> None:
    """Athena keeps an Iceberg table's place and columns in Glue, where dbt looks for them. Trino does not."""
    if written := WRITTEN_TABLE.match(re.sub(r'["`]', "", sql)):
        schema, name = written[1].split(".")[-2:]
        parameters = glue.get_table(DatabaseName=schema, Name=name)["Table"]["Parameters"]
        columns = cursor.execute(f'describe "{schema}"."{name}"').fetchall()
        storage = {
            "Location": parameters["metadata_location"].partition("/metadata/")[0],
            "Columns": [{"Name": column, "Type": kind.replace("varchar", "string")} for column, kind, *_ in columns],
        }
        table = {"Name": name, "TableType": "EXTERNAL_TABLE", "Parameters": parameters, "StorageDescriptor": storage}
        glue.update_table(DatabaseName=schema, TableInput=table)


def run(sql: str, schema: str | None) -> Json:
    port = int(os.environ["TRINO_PORT"])
    cursor = trino.dbapi.connect(
        "127.0.0.1", port, "dbt", catalog="awsdatacatalog", schema=schema, timezone="UTC"
    ).cursor()
    try:
        sql = in_trinos_words(sql)
        rows = cursor.execute(sql).fetchall()
        columns, scanned = cursor.description or [], cursor.stats.get("physicalInputBytes", 0)
        if cursor.update_type:
            columns, rows = [], []
        describe_in_glue(sql[:500], cursor)
        if view := re.search(r"(?is)create or replace view\s+(\S+)\s+as", sql):
            for name, kind, *_ in cursor.execute(f"describe {view[1]}").fetchall():
                if kind.startswith("timestamp") and kind != "timestamp(3)":
                    raise ValueError(f"Invalid column type for column {name}: Unsupported Hive type: {kind}")
    except (trino.exceptions.TrinoQueryError, ValueError) as error:
        problem = {"ErrorMessage": str(error), "ErrorType": 1000}
        return {"Status": {"State": "FAILED", "StateChangeReason": str(error), "AthenaError": problem}}
    cells = [[column[0] for column in columns], *rows] if columns else []
    return {
        "Status": {"State": "SUCCEEDED"},
        "Statistics": {"DataScannedInBytes": scanned},
        "ResultSet": {
            "Rows": [
                {"Data": [{} if cell is None else {"VarCharValue": as_text(cell)} for cell in row]} for row in cells
            ],
            "ResultSetMetadata": {
                "ColumnInfo": [{"Name": name, "Type": kind.split("(")[0]} for name, kind, *_ in columns]
            },
        },
    }


def as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return f"{cell:%Y-%m-%d %H:%M:%S.%f}" if hasattr(cell, "microsecond") else str(cell)


def answer(action: str, request: Json) -> Json:
    if action == "GetWorkGroup":
        return {"WorkGroup": {"Name": request["WorkGroup"], "Configuration": {}}}
    if action == "StartQueryExecution":
        if len(request["QueryString"].encode()) > MAX_QUERY_BYTES:
            raise ValueError(f"Member must have length less than or equal to {MAX_QUERY_BYTES}")
        key, schema = str(uuid.uuid4()), request.get("QueryExecutionContext", {}).get("Database")
        queries[key] = runner.submit(run, request["QueryString"], schema)
        return {"QueryExecutionId": key}
    key = request["QueryExecutionId"]
    # A client gives up on a request after a minute, and some queries take longer.
    is_done = wait([queries[key]], timeout=20).done
    query = {"QueryExecutionId": key, "Query": "", "StatementType": "DML"}
    query |= queries[key].result() if is_done else {"Status": {"State": "RUNNING"}}
    if action == "GetQueryResults":
        return {"ResultSet": query["ResultSet"]}
    return {"QueryExecution": {name: value for name, value in query.items() if name != "ResultSet"}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        # Older clients name the action in a header, and newer ones in the path.
        kind, *rest = self.path.split("?")[0].strip("/").split("/")
        if target := self.headers["X-Amz-Target"]:
            action = target.split(".")[1]
        elif kind == "workgroups":
            action, request = "GetWorkGroup", {"WorkGroup": rest[0]}
        else:
            action = ["StartQueryExecution", "GetQueryExecution", "GetQueryResults"][len(rest)]
            request["QueryExecutionId"] = rest and rest[0]
        try:
            status, body = 200, answer(action, request)
        except ValueError as error:
            status, body = 400, {"__type": "InvalidRequestException", "Message": str(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST

    def log_message(self, *_: Any) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
