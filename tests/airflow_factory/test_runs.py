"""Whole DAG runs under `airflow dags test`, with real dbt on DuckDB."""

import html
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import yaml

from dbt_artifacts_airflow.history import upload_artifacts
from dbt_artifacts_airflow.links import IS_AIRFLOW_2
from tests.airflow_factory.projects import REPOSITORY, DagFolder, query, rendered, run, succeed
from tests.airflow_factory.stand_ins import http_server, smtp_server

DEMO = REPOSITORY / "integrations" / "airflow" / "demo.py"
MARKUP = "<!channel> <users/all> <b>&amp; [a](b) ``` {url}"
TROUBLED = {
    "models/flaky.sql": """
        {{ config(materialized='table', meta={'cosmos': {'operator_kwargs': {'retries': 1}}}) }}
        select {{ "error('not yet')" if env_var('AIRFLOW_CTX_TRY_NUMBER', '') == '1' else 1 }} as id
    """,
    "models/broken.sql": "{{ config(materialized='table') }} select error('" + MARKUP + "') from {{ ref('flaky') }}",
}


@pytest.fixture(scope="module", autouse=True)
def running_demo(request, tmp_path_factory):
    """The longest run starts first, beside the others, if a selected test needs it."""
    folder = tmp_path_factory.mktemp("demo")
    with ThreadPoolExecutor() as background:
        is_needed = not IS_AIRFLOW_2 and any("demo" in test.fixturenames for test in request.session.items)
        yield folder, is_needed and background.submit(run, sys.executable, DEMO, folder)


@pytest.fixture(scope="module")
def demo(running_demo):
    folder, process = running_demo
    succeed(process.result())
    return folder


@pytest.fixture(scope="module")
def troubled(tmp_path_factory, airflow_database):
    """Two syncs, a model that needs a retry, and one that fails; recorded by both the hook and the upload."""
    folder = DagFolder(tmp_path_factory.mktemp("troubled")).with_project(TROUBLED, package=True, hook=True)
    folder.write(
        {
            "base/airflow": """
                default_args: {retry_delay: 0s, email: data@example.com, email_on_failure: no, email_on_retry: no}
                failure_handlers:
                  - {type: slack, connection_id: slack, message_template: "*Task*: {task}"}
                  - {type: teams, connection_id: teams}
                  - {type: google_chat, connection_id: chat}
                  - {type: email}
            """,
            "base/dbt": "target: dev\ntarget_type: duckdb\nproject_dir_path: project",
            "base/duckdb": yaml.safe_dump(folder.connection),
            "base/execution_env": "type: bash",
            "base/bash": "envs: {DBT_ENV_CUSTOM_ENV_DAY: '{{ ds }}'}",
            "base/cosmos": "dbt_artifacts: {upload: true}",
            "base/ingestion": "enable: true\nengine: airbyte",
            "base/airbyte": """
                airbyte_connection_id: airbyte
                tasks:
                  - {task_id: crm, connection_id: first, wait_seconds: 0.1}
                  - {task_id: shop, connection_id: second, wait_seconds: 0.1, asyncrounous: true}
            """,
        }
    )
    with http_server() as server, smtp_server() as mailbox:
        server.act_as_airbyte()
        process = folder.airflow_dags_test(
            "troubled",
            AIRFLOW_CONN_SMTP_DEFAULT=mailbox.connection,
            AIRFLOW_CONN_AIRBYTE=json.dumps({"conn_type": "airbyte", "host": f"{server.url}/airbyte"}),
            **server.webhook_connections(),
        )
    (folder.path / "output.log").write_text(process.stdout)
    return SimpleNamespace(folder=folder, process=process, server=server, emails=mailbox.messages)


def test_a_failed_model_fails_the_run(troubled):
    assert troubled.process.returncode == 1


def test_a_retry_shows_and_the_hook_and_upload_do_not_double(troubled):
    rows = troubled.folder.query(
        "select task_id, attempt, is_retry, job_run_id from fct_dbt__invocations order by run_started_at"
    )
    assert [row[:3] for row in rows] == [
        ("dbt.flaky_run", 1, False),
        ("dbt.flaky_run", 2, True),
        ("dbt.broken_run", 1, False),
        ("dbt.dbt_artifacts", 1, False),
    ], "the last task adds nothing to a failure that dbt recorded"
    assert len({row[3] for row in rows}) == 1
    assert troubled.folder.query(
        "select name, status from fct_dbt__model_executions where node_id like 'model.shop.%' order by run_started_at"
    ) == [("flaky", "error"), ("flaky", "success"), ("broken", "error")]
    assert "not in the run history" not in troubled.process.stdout


def test_envs_reach_dbt(troubled):
    days = troubled.folder.query("select distinct dbt_custom_envs::json ->> 'DAY' from fct_dbt__invocations")
    assert days == [("2026-03-01",)]


def test_airbyte_finishes_before_dbt_starts(troubled):
    requests = [request for request in troubled.server.requests if "/airbyte/" in request.path]
    assert sorted(request.body["connectionId"] for request in requests if request.body) == ["first", "second"]
    assert sorted(request.path[-1] for request in requests if not request.body) == ["1", "1", "2", "2"]
    [(dbt_start,)] = troubled.folder.query("select epoch(min(run_started_at)) from fct_dbt__invocations")
    assert requests[-1].time < dbt_start


def test_slack(troubled):
    [notice] = troubled.server.bodies("/slack/T0/B0/dummy")
    headline, details, _ = notice["text"].split("```")
    assert headline == "*Task*: dbt.broken_run\n"
    assert "model.shop.broken" in details
    assert "<" not in details
    assert MARKUP in html.unescape(details).replace("\N{ZERO WIDTH SPACE}", "")


def test_google_chat(troubled):
    [notice] = troubled.server.bodies("/chat?token=dummy")
    _, details, _ = notice["text"].split("```")
    assert "model.shop.broken" in details
    assert "<users/all>" not in details
    assert MARKUP in details.replace("\N{ZERO WIDTH SPACE}", "")


def test_teams(troubled):
    [notice] = troubled.server.bodies("/teams/dummy")
    card = notice["attachments"][0]["content"]
    [details] = card["body"][-1]["inlines"]
    assert details["type"] == "TextRun"
    assert "model.shop.broken" in details["text"]
    assert MARKUP in details["text"]
    assert "dbt.broken_run" in card["actions"][0]["url"]


def test_email(troubled):
    [message] = troubled.emails
    assert (message.to, message.subject) == (["data@example.com"], "troubled: model.shop.broken failed")
    assert html.escape(MARKUP) in message.html


def test_without_the_hook_the_upload_records_each_task(tmp_path, airflow_database):
    folder = DagFolder(tmp_path).with_project({"models/lone.sql": "select {{ var('id', 0) }} as id"}, package=True)
    folder.write(
        {
            "base/airflow": "",
            "base/dbt": yaml.safe_dump(
                {
                    "project_dir_path": "project",
                    "connection_id": "warehouse",
                    "profile_args": folder.connection | {"schema": "history"},
                    "vars": {"id": 7},
                }
            ),
            "base/execution_env": "type: bash",
            # dbt then runs inside Airflow's process, and holds the file that the upload needs.
            "base/cosmos": "dbt_artifacts: {upload: true}\nexecution_config: {invocation_mode: dbt_runner}",
        }
    )
    succeed(folder.airflow_dags_test("plain", AIRFLOW_CONN_WAREHOUSE='{"conn_type": "duckdb"}'))
    assert folder.query("select id from history.lone") == [(7,)]
    assert folder.query("select job_name, task_id, attempt from history.fct_dbt__invocations order by task_id") == [
        ("plain", "dbt.dbt_artifacts", 1),
        ("plain", "dbt.lone_run", 1),
    ]
    assert folder.query("select invocation_count from history.fct_dbt__job_runs") == [(2,)]


def test_a_failed_upload_is_logged_and_does_not_fail_the_task(folder, tmp_path, caplog):
    (tmp_path / "target").mkdir()
    (tmp_path / "target" / "run_results.json").write_text("{")
    upload_artifacts(str(tmp_path), context=rendered(folder.dag().get_task("dbt.lone_run")))
    assert "not in the run history: its upload failed" in caplog.text


@pytest.mark.skipif(IS_AIRFLOW_2, reason="the demo installs the newest Airflow")
def test_the_demo_is_one_job_run_with_a_critical_path_across_tasks(demo):
    database = demo / "warehouse.duckdb"
    invocations = query(
        database, "select task_id, job_run_id, orchestrator, job_name from analytics.fct_dbt__invocations"
    )
    assert sorted(task.removeprefix("dbt.") for task, *_ in invocations) == [
        "dbt_artifacts",
        "fct_daily_sales_run",
        "fct_orders_run",
        "int_order_items_summary_run",
        "order_status_history_snapshot",
        "order_statuses_seed",
        "stg_tpch_line_items_run",
        "stg_tpch_orders_run",
        "tpch_test",
    ]
    [(job_run_id, count)] = query(database, "select job_run_id, invocation_count from analytics.fct_dbt__job_runs")
    assert {row[1:] for row in invocations} == {(job_run_id, "airflow", "tpch")}
    assert count == len(invocations)
    path = [node for (node,) in query(database, "select node_id from analytics.fct_dbt__critical_path order by step")]
    assert path[0].startswith(("model.tpch.stg_", "seed.tpch."))
    assert len([node for node in path if not node.startswith("test.")]) > 1
    assert "model.tpch.int_order_items" not in path
    assert query(database, "select count(*) from analytics.fct_orders") == [(15_000,)]
    assert job_run_id in (demo / "report.html").read_text(encoding="utf-8")
