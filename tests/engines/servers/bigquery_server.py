"""Serves Crucible on the given port. A statement reaches it only once ZetaSQL and BigQuery's size limits allow it."""

import sys
import threading

import uvicorn
from crucible.dialects.bigquery import errors, metadata
from crucible.dialects.bigquery.translate import translate_query
from crucible.engine import CrucibleError, Engine, ExecContext, Pipeline, Result
from crucible.engine.catalog import qualified
from crucible.engine.session import Session
from crucible.server.app import create_app
from crucible.server.bigquery import encoding
from sqlglot import exp
from zetasql.core.exceptions import ServerError
from zetasql_checker import Checker, Field

MAX_QUERY_CHARACTERS = 1024 * 1024
MAX_VIEW_CHARACTERS = 256 * 1024

checker = Checker()
one_at_a_time = threading.Lock()


def columns_of(path: tuple[str, ...], context: ExecContext) -> list[Field]:
    table = exp.to_table(f"`{'.'.join(path)}`", dialect="bigquery")
    found = metadata.find_table(context, metadata.name_of(table, context))
    return [encoding.schema_field(column.name, column.type) for column in found.columns]


def delete(statement: exp.Delete, context: ExecContext) -> Result:
    """Crucible has no DELETE, so the table is refilled with the rows that stay."""
    found = metadata.find_table(context, metadata.name_of(statement.this, context))
    table = qualified(found.catalog, found.schema, found.name)
    stays = exp.not_(exp.func("coalesce", statement.args["where"].this, exp.false()))
    kept = translate_query(exp.select("*").from_(statement.this).where(stays), context).sql
    context.run_sql(f"create or replace temp table kept as {kept}")
    before = context.run_sql(f"delete from {table}", returns_rows=False).rowcount
    after = context.run_sql(f"insert into {table} from kept", returns_rows=False).rowcount
    return Result("DELETE", rowcount=before - after)


def run_statement(sql: str, paths: list[tuple[str, ...]], context: ExecContext) -> Result:
    # A comment after the semicolon comes back as a second statement.
    statement = context.dialect.split(sql)[0]
    tree = statement.tree
    if isinstance(tree, exp.Alter):
        # ZetaSQL does not list the table that is altered.
        altered = tuple(part.name for part in tree.this.parts)
        paths = list({*paths, altered, (".".join(altered),)})
    tables, missing = {}, {}
    for path in paths:
        try:
            tables[path] = columns_of(path, context)
        except CrucibleError as error:
            missing[path] = error
    try:
        checker.analyse(sql, tables)
    except ServerError as error:
        # Clients tell a missing table from other errors by its status.
        if missing and "Table not found" in str(error):
            raise next(iter(missing.values())) from error
        raise
    if isinstance(tree, exp.Create) and tree.kind == "VIEW" and len(sql) > MAX_VIEW_CHARACTERS:
        raise errors.invalid("The view is too large. The maximum view length is 256K characters.")
    return delete(tree, context) if isinstance(tree, exp.Delete) else context.execute(statement)


def execute_checked(pipeline: Pipeline, session: Session, sql: str, params: None = None) -> list[Result]:
    if len(sql) > MAX_QUERY_CHARACTERS:
        raise errors.invalid("The query is too large. The maximum standard SQL query length is 1024.00K characters.")
    with one_at_a_time, pipeline.engine.cursor(session) as cursor:
        context = ExecContext(pipeline.engine, pipeline.dialect, session, cursor, params)
        try:
            return [run_statement(statement, paths, context) for statement, paths in checker.split(sql)]
        except ServerError as error:
            raise errors.invalid(f"ZetaSQL: {error}") from error


if __name__ == "__main__":
    Pipeline.execute = execute_checked
    app = create_app("bigquery", Engine())
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=600)
