"""Time to query the insight marts on DuckDB, with a year of hourly runs of 1,000 models.

The package's own writer records one run of the synthetic project, and SQL grows it into a year: runtimes vary by 20%,
one execution in 1,000 takes five times as long, one in 2,000 fails, and a model is edited every day.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from benchmarks.synthetic import model_name, write_project

REPOSITORY = Path(__file__).resolve().parents[1]
LOG = "dbt_artifacts_log__"

RECORD = """
{% macro record() %}
    {% set settings = dbt_artifacts.capture_settings() %}
    {% set run = dbt_artifacts.capture_run([], settings) %}
    {% for node_id in graph.nodes if '.synthetic.' in node_id %}
        {% do run.results.append({
            'unique_id': node_id, 'status': 'pass' if node_id.startswith('test.') else 'success',
            'execution_time': 1.04 ** (loop.index * 37 % 100), 'compiled_code': node_id,
            'adapter_response': {'rows_affected': 1000},
        }) %}
    {% endfor %}
    {% set project = dbt_artifacts.capture_project(graph, [], settings) %}
    {% do dbt_artifacts.record_run(dbt_artifacts.open_log(), run, project, settings) %}
{% endmacro %}
"""

GROW = """
create temp table hours as
select
    hour,
    date_trunc('hour', timezone('utc', now())) - to_hours({hours} - hour) as started_at,
    strftime(started_at, '%Y%m%d%H%M%S') || left(md5(hour::text), 18) as upload,
    md5(hour::text)::uuid::text as invocation
from range({hours}) as numbers (hour);

create temp table edits as
select row_number() over (order by node_id) as day, version_hash, md5(version_hash) as edited_hash
from {log}node_versions where resource_type = 'model';

insert into {log}node_versions
select versions.* replace (
    edited_hash as version_hash, json_merge_patch(properties, json_object('checksum', edited_hash)) as properties
)
from {log}node_versions as versions join edits using (version_hash) where day < {hours} / 24;

create or replace table {log}graph_members as
select 'graph_' || today as graph_id, if(day <= today, edited_hash, version_hash) as version_hash, recorded_at
from {log}graph_members left join edits using (version_hash), range({hours} // 24) as days (today)
order by today;

create or replace table {log}invocations as
select recorded.* replace (
    upload as upload_id, invocation as command_invocation_id, invocation as job_run_id, started_at as run_started_at,
    started_at + interval 30 minute as run_completed_at, 'graph_' || hour // 24 as graph_id
)
from {log}invocations as recorded, hours order by hour;

create temp table recorded as from {log}executions left join edits using (version_hash);
delete from {log}executions;
"""

GROW_EXECUTIONS = """
insert into {log}executions
select recorded.* exclude (day, edited_hash) replace (
    upload as upload_id, invocation as command_invocation_id, started_at as run_started_at,
    started_at + interval 1 minute as query_completed_at,
    if(day <= hour // 24, edited_hash, version_hash) as version_hash,
    if(hash(md5(node_id || hour)) % 2000 = 1, if(resource_type = 'test', 'fail', 'error'), status) as status,
    total_node_runtime * (0.8 + hash(md5(hour || node_id)) % 400 / 1000)
    * if(hash(md5(node_id || hour)) % 1000 = 0, 5, 1) as total_node_runtime
)
from recorded, hours
where hour // 240 = {batch} and (resource_type = 'model' or hour % {test_every} = 0)
order by hour
"""

LATEST_JOB = "(select job_run_id from fct_dbt__invocations order by run_started_at desc limit 1)"
RECENT = ">= current_date - 30"
QUERIES = {
    "fct_dbt__job_runs, latest": "fct_dbt__job_runs order by run_started_at desc limit 1",
    "fct_dbt__job_runs, 30 days": f"fct_dbt__job_runs where run_started_at {RECENT}",
    "fct_dbt__critical_path, latest": f"fct_dbt__critical_path where job_run_id = {LATEST_JOB}",
    "fct_dbt__critical_path, 30 days": f"fct_dbt__critical_path where run_started_at {RECENT}",
    "fct_dbt__runtime_regressions, 30 days": f"fct_dbt__runtime_regressions where run_started_at {RECENT}",
    "fct_dbt__test_reliability": "fct_dbt__test_reliability",
    "fct_dbt__exposure_health": "fct_dbt__exposure_health",
    "fct_dbt__daily_usage, 30 days": f"fct_dbt__daily_usage where usage_date {RECENT}",
    "dim_dbt__node_history, 30 days": f"dim_dbt__node_history where valid_from {RECENT}",
    "dim_dbt__lineage": "dim_dbt__lineage",
    "dim_dbt__columns": "dim_dbt__columns",
}


def record_one_run(folder: Path, models: int) -> None:
    write_project(folder, models)
    files = {
        "profiles.yml": "synthetic: {target: prod, outputs: {prod: {type: duckdb, path: history.duckdb}}}",
        "macros/record.sql": RECORD,
        "models/exposures.yml": "exposures: [{name: board, type: dashboard, owner: {name: finance},"
        f""" depends_on: ["ref('{model_name(models - 1)}')"]}}]""",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    package = folder / "dbt_packages" / "dbt_artifacts"
    for name in ("macros", "models"):
        shutil.copytree(REPOSITORY / name, package / name)
    shutil.copy(REPOSITORY / "dbt_project.yml", package)

    quiet = dict(line.split("=", 1) for line in (REPOSITORY / "scripts" / "quiet.env").read_text().split())
    env = {**os.environ, **quiet}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    for command in (["run", "--select", "package:dbt_artifacts"], ["run-operation", "record"]):
        subprocess.run([Path(sys.executable).with_name("dbt"), "--quiet", *command], cwd=folder, env=env, check=True)


def grow(connection: duckdb.DuckDBPyConnection, days: int, test_every: int) -> None:
    connection.execute(GROW.format(log=LOG, hours=days * 24))
    for batch in range(days // 10 + 1):
        connection.execute(GROW_EXECUTIONS.format(log=LOG, batch=batch, test_every=test_every))
    connection.execute("checkpoint")


def measure(connection: duckdb.DuckDBPyConnection, query: str) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds and rows. Storing the answer makes DuckDB compute every column."""
    wall, cpu = time.perf_counter(), time.process_time()
    [(rows,)] = connection.execute(f"create or replace temp table answer as from {query}").fetchall()
    return time.perf_counter() - wall, time.process_time() - cpu, rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--test-every", type=int, default=24, help="hours between runs of the two tests a model")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        record_one_run(Path(name), options.models)
        with duckdb.connect(f"{name}/history.duckdb", config={"autoinstall_known_extensions": False}) as connection:
            grow(connection, options.days, options.test_every)
            [(executions,)] = connection.execute(f"select count(*) from {LOG}executions").fetchall()
            print(f"DuckDB {duckdb.__version__}, {os.cpu_count()} cores, {executions:,} executions")
            for label, query in QUERIES.items():
                samples = [measure(connection, query) for _ in range(options.rounds)]
                wall, cpu, rows = (statistics.median(values) for values in zip(*samples, strict=True))
                print(f"{label:<40}{wall:6.1f} s wall {cpu:6.1f} s CPU {rows:>9,.0f} rows")


if __name__ == "__main__":
    main()
