"""Runs Databricks SQL on plain Spark. Every change made to a statement or its result is in this file."""

import re
from typing import Any

import sqlglot
from pyspark.sql import DataFrame, SparkSession
from sqlglot import exp

CATALOG = "hive_metastore"
LITERAL_OR_COMMENT = re.compile(r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|--[^\n]*|/\*.*?\*/)""", re.DOTALL)
ADJACENT_LITERALS = re.compile(rf"{LITERAL_OR_COMMENT.pattern}(?:(?<=') '(?:[^'\\]++|\\.)*+')*", re.DOTALL)
LEADING_COMMENTS = re.compile(r"(?:\s+|--[^\n]*|/\*.*?\*/)*", re.DOTALL)
NAME = r"((?:`[^`]*`|[\w.])+)"
PARQUET_PROVIDER = re.compile(r'(Provider: |"provider":")parquet')


def rewrite(sql: str) -> str:
    parts = LITERAL_OR_COMMENT.split(sql[LEADING_COMMENTS.match(sql).end() :])
    for index in range(0, len(parts), 2):
        code = re.sub(rf"\b{CATALOG}\b", "spark_catalog", parts[index])
        parts[index] = re.sub(r"(?i)\busing\s+delta\b", "using parquet", code)
    return re.sub(r"(?i)^use\s+catalog\b", "set catalog", "".join(parts)).rstrip("; \n")


def overwrite(spark: SparkSession, table: str, query: str) -> DataFrame:
    # The checkpoint cuts the tie to the files that are about to be replaced.
    spark.sql(query).localCheckpoint().createOrReplaceTempView("bridge_rows")
    done = spark.sql(f"insert overwrite {table} table bridge_rows")
    spark.catalog.dropTempView("bridge_rows")
    return done


def replace_table(spark: SparkSession, table: str, definition: str) -> DataFrame:
    # A rename takes no catalog.
    table = re.sub(r"^`?spark_catalog`?\.", "", table)
    if not spark.catalog.tableExists(table):
        return spark.sql(f"create table {table} {definition}")
    # Built aside, since the query may fail or read the table that it replaces.
    staged = re.sub(r"(`?)$", r"__bridge\1", table, count=1)
    spark.sql(f"create table {staged} {definition}")
    spark.sql(f"drop table {table}")
    return spark.sql(f"alter table {staged} rename to {table}")


def merge(spark: SparkSession, sql: str) -> DataFrame:
    """The MERGE that dbt writes: at most one update of matched rows, and one insert of the others."""

    def text(node: exp.Expr | None) -> str:
        return f"({node.sql('spark')})" if node else "true"

    statement = sqlglot.parse_one(sql, read="databricks")
    target, source = statement.this, statement.args["using"]
    old, new, on = target.alias_or_name, source.alias_or_name, text(statement.args["on"])
    table = ".".join(part.sql("spark") for part in target.parts)
    columns = [name.lower() for name in spark.table(table).columns]
    from_source = {name: f"{new}.`{name}`" for name in columns}
    values = {name: f"{old}.`{name}`" for name in columns}
    inserts = []
    for when in statement.args["whens"].expressions:
        action, condition = when.args["then"], text(when.args.get("condition"))
        is_star = any(isinstance(part, exp.Star) for part in action.iter_expressions())
        if isinstance(action, exp.Update) and when.args["matched"]:
            given = (
                from_source
                if is_star
                else {item.this.name.lower(): text(item.expression) for item in action.expressions}
            )
            for name, value in given.items():
                values[name] = f"if({new}.bridge_matched and {condition}, {value}, {values[name]})"
        elif isinstance(action, exp.Insert):
            given = from_source
            if not is_star:
                pairs = zip(action.this.expressions, action.expression.expressions, strict=True)
                given = {name.name.lower(): text(value) for name, value in pairs}
            inserts.append(
                f"select {', '.join(given.get(name, 'null') for name in columns)} from {source.sql('spark')} "
                f"left anti join {table} as {old} on {on} where {condition}"
            )
        else:
            raise NotImplementedError(f"The bridge cannot run {when.sql('spark')}")
    updated = (
        f"select {', '.join(f'{value} as `{name}`' for name, value in values.items())} from {table} as {old} "
        f"left join (select *, true as bridge_matched from {source.sql('spark')}) as {new} on {on}"
    )
    return overwrite(spark, table, " union all ".join([updated, *inserts]))


def update(spark: SparkSession, table: str, clauses: str) -> DataFrame:
    """Literals are set aside while the statement is parsed, so that Spark reads them as they were sent."""
    literals = []

    def set_aside(found: re.Match[str]) -> str:
        literals.append(found[0])
        return f" bridge_literal_{len(literals) - 1} " if found[0][0] in "'\"" else " "

    def text(node: exp.Expr) -> str:
        return re.sub(r"bridge_literal_(\d+)", lambda found: literals[int(found[1])], node.sql("spark"))

    statement = sqlglot.parse_one(f"update t {ADJACENT_LITERALS.sub(set_aside, clauses)}", read="databricks")
    where = statement.args.get("where")
    condition = text(where.this) if where else "true"
    values = {name.lower(): f"`{name}`" for name in spark.table(table).columns}
    for item in statement.expressions:
        name = item.this.name.lower()
        values[name] = f"if({condition}, {text(item.expression)}, {values[name]}) as `{name}`"
    return overwrite(spark, table, f"select {', '.join(values.values())} from {table} {statement.this.alias}")


def run(spark: SparkSession, sql: str) -> DataFrame:
    # dbt sends a seed's typed columns as strings, with no column list, and Delta casts them.
    is_seed = re.match(rf"(?i)insert\s+(?:into|overwrite)\s+{NAME}\s+values\b", sql)
    spark.conf.set("spark.sql.storeAssignmentPolicy", "LEGACY" if is_seed else "ANSI")
    if found := re.match(rf"(?is)create\s+or\s+replace\s+table\s+{NAME}(.*)", sql):
        return replace_table(spark, found[1], found[2])
    if found := re.fullmatch(rf"(?is)delete\s+from\s+{NAME}(.*?)(?:\bwhere\b(.*))?", sql):
        table, alias, condition = found.groups("true")
        return overwrite(spark, table, f"select * from {table} {alias} where ({condition}\n) is not true")
    if found := re.fullmatch(rf"(?is)update\s+{NAME}(.*)", sql):
        return update(spark, found[1], found[2])
    if re.match(r"(?i)merge\b", sql):
        return merge(spark, sql)
    return spark.sql(sql)


def as_delta(row: tuple[Any, ...]) -> tuple[Any, ...]:
    """dbt-databricks merges only into a table whose description says Delta."""
    if row[:2] == ("Provider", "parquet"):
        return ("Provider", "delta", *row[2:])
    return tuple(PARQUET_PROVIDER.sub(r"\1delta", value) if isinstance(value, str) else value for value in row)


def execute(spark: SparkSession, statement: str) -> tuple[Any, list[tuple[Any, ...]]]:
    """The Spark schema and the rows of the statement's result."""
    sql = rewrite(statement)
    result = run(spark, sql)
    schema = result.schema
    rows = result.collect() if schema.fields else []
    return schema, [as_delta(row) for row in rows] if re.match(r"(?i)desc|show", sql) else rows
