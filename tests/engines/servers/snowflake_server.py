"""Serves fakesnow on the given port, with some of Snowflake's limits and the shims that dbt needs."""

import importlib
import re
import sys
from typing import Any

import duckdb
import pyarrow as pa
import uvicorn

open_duckdb = duckdb.connect


def open_duckdb_offline(*args: Any, config: dict[str, Any] | None = None, **options: Any) -> Any:
    return open_duckdb(*args, config={**(config or {}), "autoinstall_known_extensions": False}, **options)


# fakesnow opens its database as it is imported.
duckdb.connect = open_duckdb_offline

from fakesnow import arrow, info_schema  # noqa: E402
from fakesnow.cursor import FakeSnowflakeCursor  # noqa: E402
from fakesnow.variables import Variables  # noqa: E402
from snowflake.connector.errors import ProgrammingError  # noqa: E402
from sqlglot import exp  # noqa: E402

MAX_STATEMENT_BYTES = 1_000_000
SEMI_STRUCTURED = (exp.ParseJSON, exp.Array, exp.Struct, exp.ToArray, exp.ToVariant, exp.JSONObject)

# The package has a function of the same name, which hides the module from a plain import.
server = importlib.import_module("fakesnow.server")
parse = server.parse_one
execute = FakeSnowflakeCursor.execute
table_comment_sql = info_schema.insert_table_comment_sql
timestamp_struct = arrow.timestamp_to_sf_struct


def refuse(message: str) -> ProgrammingError:
    return ProgrammingError(msg=message, errno=2014, sqlstate="22000")


def parse_within_limits(sql: str) -> exp.Expr:
    if (size := len(sql.encode())) > MAX_STATEMENT_BYTES:
        raise refuse(f"The statement has {size} bytes, over the limit of 1 MB.")
    try:
        statement = parse(sql)
    except Exception as error:
        raise refuse(f"SQL compilation error: {error}") from error
    for values in statement.find_all(exp.Values):
        if call := values.find(*SEMI_STRUCTURED):
            raise refuse(f"SQL compilation error: Invalid expression [{call.sql('snowflake')[:200]}] in VALUES clause")
    return statement


def rewrite(sql: str) -> str:
    # dbt's incremental models make a temporary view with a qualified name, which DuckDB refuses.
    sql = re.sub(r"(?i)^(\s*create\s+(?:or\s+replace\s+)?)temporary\s", r"\1", sql)
    if re.match(r"(?i)\s*merge\b", sql) and "DBT_INTERNAL_SOURCE" in sql:
        # fakesnow finds the bare columns of dbt's `insert ... values` ambiguous.
        sql = re.sub(
            r'(?i)(\bvalues\s*\()("[^)]*)',
            lambda found: found[1] + re.sub(r'"[^"]+"', r"DBT_INTERNAL_SOURCE.\g<0>", found[2]),
            sql,
        )
    return sql


def execute_rewritten(cursor: FakeSnowflakeCursor, sql: str, *args: Any, **options: Any) -> Any:
    return execute(cursor, rewrite(sql), *args, **options)


def table_comment_sql_unless_scratch(catalog: str, schema: str, table: str, comment: str) -> str:
    # Storing a comment for fakesnow's own MERGE table fails inside dbt's transaction.
    return "select 1" if table.upper() == "MERGE_CANDIDATES" else table_comment_sql(catalog, schema, table, comment)


def timestamp_struct_with_nulls(times: Any) -> Any:
    # fakesnow sends a null time as 1970.
    struct = timestamp_struct(times)
    mask = pa.array(times.is_null().to_pylist(), pa.bool_())
    return pa.StructArray.from_arrays(struct.flatten(), fields=list(struct.type), mask=mask)


class ErrorWithoutRetry(server.ServerError):
    """The connector retries an HTTP 500 for ever, so an emulator failure is sent as a failed statement."""

    def __init__(self, status_code: int, code: str, message: str) -> None:
        super().__init__(status_code, code, message)
        if status_code == 500:
            self.status_code = 200
            self.message = f"fakesnow failed: {sys.exc_info()[1]!r}"[:4000]


if __name__ == "__main__":
    server.parse_one = parse_within_limits
    server.ServerError = ErrorWithoutRetry
    FakeSnowflakeCursor.execute = execute_rewritten
    info_schema.insert_table_comment_sql = table_comment_sql_unless_scratch
    arrow.timestamp_to_sf_struct = timestamp_struct_with_nulls
    # fakesnow takes `$name` for a session variable even inside a literal. Nothing here uses one.
    Variables.inline_variables = lambda _, sql: sql
    uvicorn.run(server.app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=600)
