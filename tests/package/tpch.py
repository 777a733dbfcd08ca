"""Sets up the TPC-H pipeline on any engine."""

import shutil

import duckdb
import yaml

from integration_test_project.generate_data import generate
from tests.engines.engine import REPOSITORY
from tests.support.project import Project, new_schema

SAMPLE_ORDERS = 20
# The first column of each table is the order's key.
COLUMNS = {
    "orders": {
        "o_orderkey": "integer",
        "o_custkey": "integer",
        "o_orderstatus": None,
        "o_totalprice": "decimal",
        "o_orderdate": "date",
    },
    "lineitem": {
        "l_orderkey": "integer",
        "l_partkey": "integer",
        "l_linenumber": "integer",
        "l_quantity": "decimal",
        "l_extendedprice": "decimal",
        "l_discount": "decimal",
        "l_tax": "decimal",
    },
}


def load_sample(engine, folder, schema):
    """Puts TPC-H's first orders, and all their lines, in `schema`."""
    decimal = "numeric" if engine.name == "bigquery" else "decimal(15, 2)"
    seeds = {
        table: {"+column_types": {name: kind.replace("decimal", decimal) for name, kind in columns.items() if kind}}
        for table, columns in COLUMNS.items()
    }
    # dbt-athena would insert a column of a stated type as text.
    settings = {"on-run-end": [], "seeds": {"sample": {} if engine.name == "athena" else seeds}}
    loader = Project(engine, folder, name="sample", schema=schema, settings=settings)
    (loader.folder / "seeds").mkdir()
    generate(loader.folder / "full.duckdb")
    with duckdb.connect(loader.folder / "full.duckdb") as full:
        for table, columns in COLUMNS.items():
            full.sql(
                f"select {', '.join(columns)} from tpch.{table} where {next(iter(columns))} in "
                f"(select o_orderkey from tpch.orders order by 1 limit {SAMPLE_ORDERS}) order by all"
            ).write_csv(str(loader.folder / "seeds" / f"{table}.csv"))
    loader.dbt("seed")


def make_pipeline(engine, folder):
    """A copy of the pipeline that reads a sample."""
    leftovers = shutil.ignore_patterns("target", "logs", "dbt_packages", "package-lock.yml", "*.duckdb*", "__pycache__")
    copy = shutil.copytree(REPOSITORY / "integration_test_project", folder / "tpch", ignore=leftovers)
    source_schema = new_schema()
    load_sample(engine, folder, source_schema)
    settings = yaml.safe_load((copy / "dbt_project.yml").read_bytes())
    if engine.name == "athena":
        settings["snapshots"]["tpch"]["+table_type"] = "iceberg"
        # The stand-in's old versions of a table lack what dbt reads when it expires them.
        settings["models"]["tpch"]["+versions_to_keep"] = 100
    return Project(engine, folder, name="tpch", settings={**settings, "vars": {"tpch_schema": source_schema}})
