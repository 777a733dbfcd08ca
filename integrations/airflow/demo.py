"""Run the TPC-H pipeline as a DAG on DuckDB, in an Airflow of its own, and write the report of its history."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import yaml

EXAMPLE = Path(__file__).resolve().parent / "example"
REPOSITORY = EXAMPLE.parents[2]


def run_demo(folder: Path) -> None:
    dags, project, report = folder / "dags", folder / "dags" / "tpch", folder / "report.html"
    shutil.copytree(EXAMPLE, dags, dirs_exist_ok=True)
    leftovers = shutil.ignore_patterns("target", "logs", "dbt_packages", "package-lock.yml", "*.duckdb*", "__pycache__")
    shutil.copytree(REPOSITORY / "integration_test_project", project, ignore=leftovers, dirs_exist_ok=True)
    (project / "packages.yml").write_text(yaml.safe_dump({"packages": [{"local": str(REPOSITORY)}]}))
    (dags / ".airflowignore").write_text("tpch/\n")

    # The user's own settings are left out, so that the demo cannot reach their Airflow or their warehouse.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "DBT_", "TPCH_"))}
    env |= dict(line.split("=", 1) for line in (REPOSITORY / "scripts" / "quiet.env").read_text().split())
    env |= {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__COSMOS__CACHE_DIR": str(folder / "cache"),
        "TPCH_DUCKDB_PATH": str(folder / "warehouse.duckdb"),
    }
    log = folder / "demo.log"
    log.write_text("")

    def run(*command: str) -> None:
        print("$", *command, flush=True)
        with log.open("a") as output:
            done = subprocess.run(command, cwd=project, env=env, stdout=output, stderr=output, check=False)
        if done.returncode:
            sys.exit(f"{log.read_text(errors='replace')[-4000:]}\nThat command failed. The whole output is in {log}.")

    run("python", "generate_data.py")
    run("dbt", "deps")
    run("dbt", "parse")
    shutil.copy(project / "target" / "manifest.json", dags)
    run("airflow", "db", "migrate")
    run("airflow", "dags", "test", "tpch")
    run("dbt-artifacts", "report", "--output", str(report))
    print(f"Open {report}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=REPOSITORY / ".demo" / "airflow")
    run_demo(parser.parse_args().folder.resolve())
