"""Run the TPC-H pipeline for a week of "nights" on DuckDB, let things go wrong, and show what the marts make of it."""

import argparse
import multiprocessing
import os
import runpy
import shutil
import sys
import time
from pathlib import Path

import duckdb
import yaml
from rich import box
from rich.console import Console
from rich.table import Table

REPOSITORY = Path(__file__).resolve().parents[1]
PIPELINE = REPOSITORY / "integration_test_project"
MARKER = ".made-by-the-demo"

# What happens before each night's job.
NIGHTS = [
    "",
    "line items arrive late",
    "",
    "line items arrive late",
    "",
    "fct_orders is edited",
    "a refund arrives, and a source column is renamed",
]

ADDED_FILES = {
    "models/staging/stg_tpch_shipments.sql": """
select l_orderkey as order_key, l_shipmode as ship_mode, l_shipdate as shipped_on, l_receiptdate as received_on
from {{ source('tpch', 'lineitem') }}
""",
    "models/marts/fct_delivery_times.sql": """
select ship_mode, shipped_on, avg(received_on - shipped_on) as days_in_transit
from {{ ref('stg_tpch_shipments') }}
group by ship_mode, shipped_on
""",
    "models/marts/_logistics.yml": """
models:
  - name: fct_delivery_times
    config: {meta: {owner: logistics}}
    columns: [{name: ship_mode, data_tests: [not_null]}]
exposures:
  - {name: carrier_scorecard, type: analysis, owner: {name: Logistics}, depends_on: ["ref('fct_delivery_times')"]}
""",
    "tests/orders_have_line_items.sql": """
{{ config(severity='warn') }}
select o_orderkey
from {{ source('tpch', 'orders') }}
where o_orderkey not in (select l_orderkey from {{ source('tpch', 'lineitem') }})
""",
}

# Compares every order with each of the latest ones, as a hunt for mistyped duplicates might.
LOOKALIKES = """
select orders.*, count(*) filter (levenshtein(orders.total_price::text, latest.total_price::text) <= 1) as lookalikes
from ({orders}) as orders
cross join (select total_price from {staged} order by order_date desc limit {count}) as latest
group by all
"""
# Well past the five seconds that make a regression: the trial can be out by half on a busy machine.
SLOW_SECONDS = 16

QUESTIONS = {
    "How did each job run go? (fct_dbt__job_runs)": """
        select job_run_id, outcome, invocation_count as invocations, execution_count as results, failed_count as failed,
            skipped_count as skipped, round(elapsed_seconds, 1) as seconds
        from fct_dbt__job_runs where execution_count > 0 order by run_started_at""",
    "Why did the last one take so long? (fct_dbt__critical_path)": """
        select step, node_id, round(seconds, 2) as seconds
        from fct_dbt__critical_path qualify run_started_at = max(run_started_at) over () order by step""",
    "What got slower, and why? (fct_dbt__runtime_regressions)": """
        select job_run_id, name, round(baseline_seconds, 2) as baseline, round(total_node_runtime, 2) as seconds,
            likely_cause
        from fct_dbt__runtime_regressions order by run_started_at""",
    "Which tests can I not trust? (fct_dbt__test_reliability)": """
        select name, round(pass_rate, 2) as pass_rate, flip_count as flips, is_flaky
        from fct_dbt__test_reliability where pass_rate < 1 order by name""",
    "Are the dashboards up to date? (fct_dbt__exposure_health)": """
        select name, health, coalesce(failed_node_id, stale_node_id) as because_of
        from fct_dbt__exposure_health order by name""",
}


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(folder / "warehouse.duckdb", config={"autoinstall_known_extensions": False})


def copy_pipeline(folder: Path) -> None:
    if (folder / MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        sys.exit(f"{folder} holds files that the demo did not make. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    leftovers = shutil.ignore_patterns("target", "logs", "dbt_packages", "package-lock.yml", "*.duckdb*", ".*")
    shutil.copytree(PIPELINE, folder, ignore=leftovers, dirs_exist_ok=True)
    packages = yaml.safe_dump({"packages": [{"local": str(REPOSITORY)}]})
    for path, text in {**ADDED_FILES, "packages.yml": packages}.items():
        (folder / path).write_text(text.lstrip(), encoding="utf-8")


def generate_data(folder: Path) -> None:
    """TPC-H's tables go to the schema `upstream`, from which each night loads a little more."""
    runpy.run_path(str(PIPELINE / "generate_data.py"))["generate"](folder / "warehouse.duckdb")
    with connect(folder) as warehouse:
        warehouse.execute("""
            create schema upstream;
            create table upstream.orders as from tpch.orders;
            create table upstream.lineitem as from tpch.lineitem;
        """)


def load_sources(folder: Path, nights_left: int, event: str) -> None:
    with connect(folder) as warehouse:
        for table, key, days_behind in [("orders", "o", 0), ("lineitem", "l", int("late" in event))]:
            warehouse.execute(f"""
                create or replace table tpch.{table} as from upstream.{table} where {key}_orderkey in (
                    select o_orderkey from upstream.orders
                    where o_orderdate <= (select max(o_orderdate) from upstream.orders) - {nights_left + days_behind}
                )
            """)
        if "refund" in event:
            warehouse.execute("update tpch.lineitem set l_extendedprice = -l_extendedprice where l_orderkey = 1")
        if "renamed" in event:
            warehouse.execute("alter table tpch.lineitem rename l_shipmode to l_ship_mode")


def slow_down_orders(folder: Path) -> None:
    """Sizes the new join by a trial, so that it takes about as long on any machine."""
    trial_count, staged = 100, "analytics.stg_tpch_orders"
    with connect(folder) as warehouse:
        started = time.process_time()
        trial = LOOKALIKES.format(orders=f"from {staged}", staged=staged, count=trial_count)
        warehouse.execute(f"create temp table trial as {trial}")
        count = round(trial_count * SLOW_SECONDS / (time.process_time() - started))
    model = folder / "models" / "marts" / "fct_orders.sql"
    edited = LOOKALIKES.format(orders=model.read_text("utf-8"), staged="{{ ref('stg_tpch_orders') }}", count=count)
    model.write_text(edited, encoding="utf-8")


def dbt_main(folder: Path, arguments: list[str], variables: dict[str, str]) -> None:
    from dbt.cli.main import cli

    os.chdir(folder)
    os.environ.update(variables)
    sys.argv = ["dbt", *arguments]
    with Path("dbt-output.txt").open("w", encoding="utf-8") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
        cli(arguments)


def dbt(folder: Path, command: str, *, night: int | None = None, exit_status: int = 0) -> None:
    """Each command has a process of its own, forked from one that has spent the seconds it takes to import dbt."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["dbt.cli.main", "dbt.task.build", "dbt.adapters.duckdb", "agate"])
    job = {"DBT_ENV_CUSTOM_ENV_JOB_RUN_ID": f"night-{night}", "DBT_ENV_CUSTOM_ENV_JOB_NAME": "nightly"} if night else {}
    process = processes.Process(target=dbt_main, args=(folder, command.split(), job))
    process.start()
    process.join()
    if process.exitcode != exit_status:
        output = (folder / "dbt-output.txt").read_text(encoding="utf-8")
        sys.exit(f"{output}\n`dbt {command}` ended with status {process.exitcode}, not {exit_status}.")


def print_answers(folder: Path, console: Console) -> None:
    with connect(folder) as warehouse:
        warehouse.execute("use analytics")
        for question, sql in QUESTIONS.items():
            answer = warehouse.sql(sql)
            table = Table(*answer.columns, box=box.SIMPLE_HEAD)
            for row in answer.fetchall():
                table.add_row(*map(str, row))
            console.print(question, style="bold")
            console.print(table)


def isolate_from_the_shell(folder: Path) -> None:
    """Settings meant for the user's own project, or for the CI job around the demo, must not reach it."""
    for name in list(os.environ):
        if name.startswith(("DBT_", "TPCH_", "GITHUB_", "CI_", "AIRFLOW_CTX_")):
            del os.environ[name]
    for line in (REPOSITORY / "scripts" / "quiet.env").read_text(encoding="utf-8").split():
        name, value = line.split("=", 1)
        os.environ[name] = value
    os.environ.update(DBT_PROFILES_DIR=str(folder), TPCH_DUCKDB_PATH=str(folder / "warehouse.duckdb"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=REPOSITORY / ".demo", help="default: %(default)s")
    folder = parser.parse_args().folder.resolve()
    console = Console(markup=False, highlight=False)

    copy_pipeline(folder)
    isolate_from_the_shell(folder)
    console.print("Generating TPC-H data, installing the package and building its marts")
    generate_data(folder)
    dbt(folder, "deps")
    dbt(folder, "run --select package:dbt_artifacts")

    console.print("Each night runs `dbt source freshness` and `dbt build`")
    for night, event in enumerate(NIGHTS, start=1):
        console.print(f"Night {night} of {len(NIGHTS)}: {event or 'nothing unusual'}")
        load_sources(folder, len(NIGHTS) - night, event)
        if "edited" in event:
            slow_down_orders(folder)
        dbt(folder, "source freshness", night=night)
        dbt(folder, "build --select package:tpch", night=night, exit_status=int("renamed" in event))

    console.print()
    print_answers(folder, console)

    from dbt_artifacts.cli import main as dbt_artifacts

    dbt_artifacts(["report", "--project-dir", str(folder), "--output", str(folder / "report.html")])


if __name__ == "__main__":
    main()
