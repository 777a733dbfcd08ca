import copy
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.history import old_tables, version_0
from tests.history.old_tables import parsed
from tests.support import isolated
from tests.support.project import new_schema, parse_time

pytestmark = pytest.mark.engines("duckdb", "postgres", "snowflake")
SECRET = "FAKE-raw-secret"
FILES = {
    "models/orders.sql": "{{ config(tags=['daily'], alias='all_orders') }} select 1 as id",
    "models/schema.yml": {
        "version": 2,
        "exposures": [{"name": "unlinked", "type": "dashboard", "owner": {"name": "Sales", "email": "none"}}],
    },
}


def migrate(project, *arguments, status=0):
    profiles = [] if "--duckdb" in arguments else ["--profiles-dir", "."]
    done = subprocess.run(
        [sys.executable, "-m", "dbt_artifacts", "migrate", *profiles, *arguments],
        cwd=project.folder,
        env=isolated.environment(project.engine.env),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def stamped(document, invocation, minute, cloud_run_id=None):
    document = copy.deepcopy(document)
    document["metadata"].pop("invocation_started_at", None)
    document["metadata"] |= {
        "invocation_id": invocation,
        "generated_at": f"{version_0.at(minute).isoformat()}Z",
        "env": {"DBT_CLOUD_RUN_ID": cloud_run_id} if cloud_run_id else {},
    }
    return document


def raw_tables(manifest, results):
    """Both ways of storing a run, each with a dbt Cloud step that has no manifest of its own, and with a duplicate."""
    files = [
        ("manifest.json", stamped(manifest, "whole", 30, "8")),
        *[("run_results.json", stamped(results, "whole", 31, "8"))] * 2,
        ("run_results.json", stamped(results, "whole-step", 32, "8")),
        ("catalog.json", stamped({"metadata": {}}, "catalog", 33)),
    ]
    split = [version_0.FIRST, version_0.SECOND]
    return {
        "artifacts": [
            {"data": data, "generated_at": parse_time(data["metadata"]["generated_at"]), "artifact_type": name}
            for name, data in files
        ],
        "dbt_run_results": [
            run
            | {
                "elapsed_time": results["elapsed_time"],
                "metadata": stamped(results, run["command_invocation_id"], minute, "7")["metadata"],
                "args": results["args"],
            }
            for minute, run in enumerate(split, 1)
        ],
        "dbt_run_results_nodes": [
            run | {"node_id": result["unique_id"], "result_json": result}
            for run in split * 2
            for result in results["results"]
        ],
        "dbt_manifest_nodes": [
            version_0.FIRST | {"node_id": node_id, "node_json": node}
            for node_id, node in (manifest["nodes"] | manifest["exposures"]).items()
        ],
    }


@pytest.fixture(scope="module")
def migrated(make_project):
    raw, old = new_schema(), new_schema()
    project = make_project(FILES, settings={"on-run-end": [], "vars": {"dbt_artifacts_schema": raw}})
    run = project.dbt("run", "--select", "orders", "--vars", f"{{api_token: {SECRET}}}")
    manifest = json.loads((project.folder / "target" / "manifest.json").read_bytes())
    nodes = {version_0.ORDERS: manifest["nodes"][version_0.ORDERS]}
    tables = raw_tables({key: manifest[key] for key in ("metadata", "exposures")} | {"nodes": nodes}, run.artifact)
    version_0.create(project, tables, raw)
    version_0.create(project, version_0.marts(), old)
    before = old_tables.read(project, tables, raw)
    output = migrate(project, "--old-schema", old)
    return SimpleNamespace(project=project, run=run, raw=raw, old=old, before=before, output=output)


def test_raw_tables_are_preferred_and_the_marts_supply_the_rest(migrated):
    runs = migrated.project.rows("dbt_artifacts_log__invocations")
    assert sorted((run["command_invocation_id"], parsed(run["detail"])["recorded_by"]) for run in runs) == [
        ("first", "uploader"),
        ("local", "migrate_from_v0_to_v1"),
        ("second", "uploader"),
        ("whole", "uploader"),
        ("whole-step", "uploader"),
    ]
    assert "Uploaded 4 runs with 4 results" in migrated.output
    assert "Read 4 rows from" in migrated.output


@pytest.mark.parametrize("invocation", ["first", "second", "whole", "whole-step"])
def test_raw_runs_have_what_the_marts_lack(migrated, invocation):
    (execution,), definitions = migrated.project.execute(
        f"select * from @dbt_artifacts_log__executions where command_invocation_id = '{invocation}'",
        "select v.node_id, v.properties from @dbt_artifacts_log__invocations as i "
        "join @dbt_artifacts_log__graph_members as m on i.graph_id = m.graph_id "
        "join @dbt_artifacts_log__node_versions as v on m.version_hash = v.version_hash "
        f"where i.command_invocation_id = '{invocation}'",
    )
    result = migrated.run.results[version_0.ORDERS]
    assert execution["message"] == result["message"]
    assert execution["query_completed_at"] == parse_time(result["timing"][1]["completed_at"])
    assert parsed(execution["detail"])["alias"] == "all_orders"
    properties = {row["node_id"]: parsed(row["properties"]) for row in definitions}
    assert properties[version_0.ORDERS]["tags"] == ["daily"]
    assert properties["exposure.shop.unlinked"]["owner"]["email"] == "none"


def test_vars_are_masked(migrated):
    assert SECRET in str(migrated.before)
    assert SECRET not in migrated.project.log_text()


def test_repeating_adds_nothing_and_the_old_tables_are_untouched(migrated):
    counts = migrated.project.log_counts()
    assert "Already recorded: 4 runs" in migrate(migrated.project, "--old-schema", migrated.old)
    assert migrated.project.log_counts() == counts
    assert old_tables.read(migrated.project, migrated.before, migrated.raw) == migrated.before


@pytest.mark.engines("postgres")
def test_a_damaged_run_is_named_and_the_others_reach_the_schema_given(migrated):
    project, old, new = migrated.project, new_schema(), new_schema()
    good, bad = stamped(migrated.run.artifact, "good", 40), stamped(migrated.run.artifact | {"results": 1}, "bad", 41)
    rows = [
        {"data": data, "generated_at": version_0.at(minute), "artifact_type": "run_results.json"}
        for minute, data in enumerate([good, bad], 40)
    ]
    version_0.create(project, {"artifacts": rows}, old)
    elsewhere = ("--vars", "{dbt_artifacts_schema: none}")
    output = migrate(project, "--old-schema", old, "--new-schema", new, *elsewhere, status=1)
    assert "run_results.json of invocation bad has no list of results" in output
    assert "Traceback" not in output
    stored = project.query(f"select command_invocation_id as id from {new}.dbt_artifacts_log__invocations")
    assert stored == [{"id": "good"}]


@pytest.mark.engines("duckdb")
def test_a_duckdb_file_is_migrated_with_no_project(migrated):
    project, new = migrated.project, new_schema()
    migrate(project, "--duckdb", project.targets["dev"]["path"], "--old-schema", migrated.old, "--new-schema", new)
    stored = project.query(f"select command_invocation_id as id from {new}.dbt_artifacts_log__invocations")
    assert sorted(row["id"] for row in stored) == ["first", "local", "second"]
