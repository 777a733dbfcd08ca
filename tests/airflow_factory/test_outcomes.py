"""A DAG run's outcome in the marts is Airflow's, in each way of running dbt."""

import json
import os
import sys
from types import SimpleNamespace

import pytest
import yaml

from dbt_artifacts_airflow import outcome
from tests.airflow_factory.projects import BIN, DagFolder, rendered, succeed

PROJECT = {
    "models/first.sql": "select 1 as id",
    "models/hungry.sql": "select * from {{ ref('first') }}",
    "models/last.sql": "select * from {{ ref('hungry') }}",
    "models/schema.yml": "models: [{name: last, columns: [{name: id, data_tests: [unique]}]}]",
    "macros/once.sql": "{% macro once() %}{% do run_query('create table once as select 1') %}{% endmacro %}",
}
# As when the kernel ends dbt for want of memory.
DYING_DBT = f"""#!/bin/sh
case "$*" in *shop.hungry*) test -n "$ENOUGH_MEMORY" || exit 137;; esac
exec {BIN / "dbt"} "$@"
"""
OUTCOME = "select outcome, failed_count, skipped_count from fct_dbt__job_runs"


def bash_folder(path, files, cosmos):
    return (
        DagFolder(path)
        .with_project(files, package=True, hook=True)
        .write(
            {
                "base/airflow": "dag: {dag_id: nightly, start_date: 2026-01-01, max_active_tasks: 1}",
                "base/dbt": "target: dev\nproject_dir_path: project\nprofile_dir_path: project",
                "base/execution_env": "type: bash",
                "base/cosmos": yaml.safe_dump(cosmos),
            }
        )
    )


@pytest.fixture(scope="module")
def killed(tmp_path_factory, airflow_database):
    folder = bash_folder(tmp_path_factory.mktemp("killed"), PROJECT, {"run_operations": {"before": "once"}})
    script = folder.path / "dying_dbt"
    script.write_text(DYING_DBT)
    script.chmod(0o755)
    folder.write({"prod/execution_env": f"execution_script: {script}"})
    process = folder.airflow_dags_test("nightly")
    assert process.returncode == 1, process.stdout[-4000:]
    [(job_run_id, job_url)] = folder.query("select job_run_id, job_url from fct_dbt__job_runs")
    return SimpleNamespace(
        folder=folder,
        run_id=job_run_id.removeprefix("airflow:nightly:"),
        job_url=job_url,
        outcome=folder.query(OUTCOME),
        troubles=folder.query(
            "select task_id, split_part(node_id, '.', 3), status from fct_dbt__executions as results "
            "join (select command_invocation_id as id, task_id from fct_dbt__invocations) on "
            "command_invocation_id = id where status <> 'success' order by 2"
        ),
    )


def test_a_task_in_which_dbt_died_fails_the_job_run_and_is_named(killed):
    assert killed.outcome == [("error", 1, 2)]
    assert killed.troubles == [
        ("dbt.hungry_run", "dbt", "error"),
        ("dbt_artifacts_outcome", "last", "skipped"),
        ("dbt_artifacts_outcome", "unique_last_id", "skipped"),
    ]


def test_the_job_run_links_to_the_dag_run(killed):
    assert killed.job_url.startswith("http://localhost:8080/dags/nightly/")
    assert "manual__" in killed.job_url


def test_an_operation_runs_once(killed):
    """A second run would have failed."""
    assert killed.folder.query("select count(*) from once") == [(1,)]


def test_clearing_the_failed_tasks_mends_the_job_run(killed, monkeypatch):
    def run_again(task_id, **states):
        monkeypatch.setattr(outcome, "_states", lambda _: states)
        task = killed.folder.dag().get_task(task_id)
        context = rendered(task) | {"run_id": killed.run_id}
        task.should_store_compiled_sql = task.emit_datasets = False
        task.env = {"ENOUGH_MEMORY": "yes"}
        task.execute(context)

    for task_id in ("dbt.hungry_run", "dbt.last.run", "dbt.last.test"):
        run_again(task_id)
    assert killed.folder.query(OUTCOME) == [("success", 0, 0)]
    # As for an Airbyte sync, or any other task without dbt.
    run_again("dbt_artifacts_outcome", start="failed")
    assert killed.folder.query(OUTCOME) == [("error", 1, 0)]
    run_again("dbt_artifacts_outcome", start="success")
    assert killed.folder.query(OUTCOME) == [("success", 0, 0)]


def test_watcher_mode_is_one_build_that_also_runs_the_tests_of_sources(tmp_path, airflow_database):
    files = {
        "models/sources.yml": "sources: [{name: raw, tables: [{name: gone, columns: [{name: id, tests: [unique]}]}]}]",
        "models/held.sql": "select * from {{ source('raw', 'gone') }}",
        "models/free.sql": "select 1 as id",
    }
    cosmos = {"execution_config": {"execution_mode": "watcher"}, "operator_args": {"deferrable": False}}
    folder = bash_folder(tmp_path, files, cosmos)
    # `dags test` runs one task at a time, so a sensor that came first would wait for ever.
    then = "dag.get_task('dbt.dbt_producer_watcher') >> [task for task in dag.tasks if task.task_id.endswith('_run')]"
    process = folder.airflow_dags_test("nightly", then)
    assert process.returncode == 1, process.stdout[-4000:]
    assert folder.query(OUTCOME) == [("error", 1, 1)]
    assert folder.query("select id from free") == [(1,)]


def test_virtualenv_mode_runs_the_dbt_of_that_environment(tmp_path, airflow_database):
    """Its dbt is a script that leaves a mark, so that the test installs nothing."""
    virtualenv, mark = tmp_path / "venv", tmp_path / "mark"
    cosmos = {
        "execution_config": {"execution_mode": "virtualenv", "virtualenv_dir": str(virtualenv)},
        "operator_args": {"py_requirements": []},
        "dbt_artifacts": {"build_models": False},
    }
    folder = bash_folder(tmp_path, {"models/lone.sql": "select 1 as id"}, cosmos)
    (virtualenv / "bin").mkdir(parents=True)
    (virtualenv / "bin" / "dbt").write_text(f'#!/bin/sh\ntouch {mark}\nexec {BIN / "dbt"} "$@"\n')
    (virtualenv / "bin" / "dbt").chmod(0o755)
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])  # noqa: PTH120
    succeed(folder.airflow_dags_test("nightly", PATH=path, UV_VENV_ALLOW_EXISTING="1"))
    assert mark.exists()
    [(detail,)] = folder.query("select detail from dbt_artifacts_log__invocations")
    assert json.loads(detail)["task_id"] == "dbt.lone_run"
