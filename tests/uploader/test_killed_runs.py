"""Runs that never reached the hook, and uploads that never reached their end."""

import signal
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest

from tests.support import isolated
from tests.uploader.support import copy_run, upload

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
