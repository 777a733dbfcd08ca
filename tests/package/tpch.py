"""Sets up the TPC-H pipeline on any engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import yaml

from integration_test_project.generate_data import generate
from tests.engines.engine import REPOSITORY, Engine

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


def write_yaml(file: Path, content: object) -> None:
    file.write_text(yaml.safe_dump(content), encoding="utf-8")


def load_sample(engine: Engine, schema: str, folder: Path) -> None:
    """Put TPC-H's first orders, and all their lines, in `schema`. `folder` is the one given to `engine.target`."""
    loader = folder / "tpch_sample"
    (loader / "seeds").mkdir(parents=True)
    generate(loader / "full.duckdb")
    with duckdb.connect(loader / "full.duckdb") as full:
        for table, columns in COLUMNS.items():
            full.sql(
                f"select {', '.join(columns)} from tpch.{table} where {next(iter(columns))} in "
                f"(select o_orderkey from tpch.orders order by 1 limit {SAMPLE_ORDERS}) order by all"
            ).write_csv(str(loader / "seeds" / f"{table}.csv"))
    decimal = "numeric" if engine.name == "bigquery" else "decimal(15, 2)"
    seeds = {
        table: {"+column_types": {name: kind.replace("decimal", decimal) for name, kind in columns.items() if kind}}
        for table, columns in COLUMNS.items()
    }
    write_yaml(loader / "dbt_project.yml", {"name": "sample", "profile": "tpch", "seeds": {"sample": seeds}})
    write_profile(engine, schema, folder, loader)
    run_dbt(engine, loader, "seed")


def write_profile(engine: Engine, schema: str, folder: Path, project: Path) -> None:
    outputs = {engine.name: engine.target(schema, folder)}
    write_yaml(project / "profiles.yml", {"tpch": {"target": engine.name, "outputs": outputs}})


def run_dbt(engine: Engine, project: Path, *arguments: str) -> str:
    """Run dbt in `project`, fail with its output if it fails, and return its output."""
    done = subprocess.run(
        [Path(sys.executable).with_name("dbt"), *arguments, "--profiles-dir", project],
        cwd=project,
        env={**os.environ, **engine.env},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def prepare(engine: Engine, schema: str, folder: Path, hook: bool = True) -> Path:
    """A copy of the pipeline in `folder` that builds in `schema`, from a sample in `<schema>_source`.

    With the hook, run `dbt deps` in it first.
    """
    project = folder / "tpch"
    leftovers = shutil.ignore_patterns("target", "logs", "dbt_packages", "package-lock.yml", "*.duckdb*", "__pycache__")
    shutil.copytree(REPOSITORY / "integration_test_project", project, ignore=leftovers)
    settings = yaml.safe_load((project / "dbt_project.yml").read_text(encoding="utf-8"))
    settings["vars"] = {**settings.get("vars", {}), "tpch_schema": f"{schema}_source"}
    if not hook:
        del settings["on-run-end"]
    write_yaml(project / "dbt_project.yml", settings)
    write_yaml(project / "packages.yml", {"packages": [{"local": str(REPOSITORY)}] if hook else []})
    write_profile(engine, schema, folder, project)
    load_sample(engine, f"{schema}_source", folder)
    return project
