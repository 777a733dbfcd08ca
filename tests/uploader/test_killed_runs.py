"""Runs that never reached the hook, and uploads that never reached their end."""

import signal
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest

from tests.support import isolated
from tests.uploader.support import copy_run, query, upload

# As dbt-duckdb 1.8 does. Unless the command commits it, nothing is stored.
BEGINS_A_TRANSACTION = """
{% macro duckdb__list_relations_without_caching(schema_relation) %}
    {% call statement('begin', auto_begin=true) %}select 1{% endcall %}
    {{ return(dbt.duckdb__list_relations_without_caching(schema_relation)) }}
{% endmacro %}
"""


@pytest.mark.engines("postgres")
def test_an_interrupted_run_is_recorded_as_failed(make_project):
    slow = "{{ config(materialized='table') }} select id from {{ ref('quick') }}, pg_sleep(60)"
    project = make_project({"models/quick.sql": "select 1 as id", "models/slow.sql": slow})
    with subprocess.Popen(
        [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "run", "--select", "quick", "slow"],
        cwd=project.folder,
        env=isolated.environment(project.engine.env, {"PYTHONUNBUFFERED": "1"}),
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as dbt:
        next(line for line in dbt.stdout if "2 of 2 START" in line)
        sleeping = f"select 1 from pg_stat_activity where wait_event = 'PgSleep' and query ~ '{project.schema}'"
        while not project.query(sleeping):
            assert dbt.poll() is None
        dbt.send_signal(signal.SIGINT)
        dbt.communicate()

    upload("target", project=project)

    (invocation,) = project.rows("dbt_artifacts_log__invocations")
    assert (invocation["outcome"], invocation["project_name"], invocation["target_name"]) == ("error", "shop", "dev")
    executions = project.by_node("dbt_artifacts_log__executions")
    assert {node: row["status"] for node, row in executions.items()} == {"model.shop.quick": "success"}


@pytest.mark.engines("duckdb")
def test_an_upload_killed_half_way_is_finished_by_the_next(make_project, saved_build, tmp_path):
    def edit(manifest):
        manifest["nodes"]["model.shop.orders"]["description"] = "Edited"

    project = make_project({"macros/list_relations.sql": BEGINS_A_TRANSACTION})
    for name, manifest in [("a", None), ("b", edit), ("c", edit)]:
        copy_run(saved_build, tmp_path / name, name, manifest=manifest)
    with pytest.raises(BrokenProcessPool):
        upload(tmp_path, project=project, die_before=("log__invocations", 2))
    counts = project.log_counts()
    assert (counts["invocations"], counts["executions"]) == (1, 6)

    summary = upload(tmp_path, "--json", project=project).summary

    assert [run["invocation_id"] for run in summary["uploaded"]] == ["b", "c"]
    assert not (project.folder / "target").exists()
    assert not (project.folder / "logs").exists()
    project.configure({"on-run-end": []})
    project.build_marts("fct_dbt__executions", "dim_dbt__models")
    for mart, count in [("fct_dbt__executions", 3), ("dim_dbt__models", 2)]:
        assert sorted(row["command_invocation_id"] for row in project.rows(mart)) == sorted("abc" * count)


def test_a_version_that_is_a_date_is_dbt_core(saved_build, tmp_path):
    def add_hook_and_stale_start(manifest):
        manifest["nodes"]["operation.shop.shop-on-run-end-0"] = {"name": "shop-on-run-end-0"}
        manifest["metadata"]["invocation_started_at"] = "2020-01-01T00:00:00Z"

    def set_version(results):
        results["metadata"]["dbt_version"] = results["metadata"]["invocation_id"]
        results["metadata"].pop("invocation_started_at", None)

    # Whether missing results of a hook mean an interruption, and whether the manifest has the start.
    expected = {
        "1.9.0": ("error", False),
        "2026.4.7+1": ("error", False),
        "2024.5.128": ("success", False),
        "2.0.0": ("success", True),
    }
    for version in expected:
        copy_run(saved_build, tmp_path / version, version, manifest=add_hook_and_stale_start, results=set_version)
    upload(tmp_path, "--duckdb", tmp_path / "history.duckdb")

    stored = query(tmp_path / "history.duckdb", "from fct_dbt__invocations")
    assert {row["dbt_version"]: (row["outcome"], row["run_started_at"].year == 2020) for row in stored} == expected
