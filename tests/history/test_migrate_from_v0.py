import hashlib
import re
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.history import old_tables, peer, version_0
from tests.history.old_tables import operate, parsed
from tests.history.version_0 import GONE, ORDERS, at
from tests.support.project import new_schema

pytestmark = pytest.mark.engines("duckdb", "postgres", "snowflake")
MIGRATE = "migrate_from_v0_to_v1"


@pytest.fixture(scope="module")
def migrated(make_project):
    """Migrated within the old marts' schema, before the package has ever run. The new marts are built elsewhere."""
    marts = new_schema()
    project = make_project(
        {
            "transform/orders.sql": "select 1 as id",
            "macros/schema.sql": "{% macro generate_schema_name(name, _) %}{{ name or target.schema }}{% endmacro %}",
        },
        settings={
            "model-paths": ["transform"],
            "on-run-end": [],
            "models": {"dbt_artifacts": {"marts": {"+schema": marts}}},
        },
    )
    version_0.create(project, version_0.marts())
    before = old_tables.read(project, version_0.marts())
    output = operate(project, MIGRATE, old_schema=project.schema, new_schema=project.schema)
    project.build_marts(*peer.MARTS)
    rows = old_tables.read(project, peer.MARTS, marts)

    def one(mart, invocation, node_id=None):
        (row,) = (
            row
            for row in rows[mart]
            if row["command_invocation_id"] == invocation and node_id in (None, row.get("node_id"))
        )
        return row

    return SimpleNamespace(project=project, before=before, output=output, rows=rows, one=one)


def has(row, **expected):
    return {name: row[name] for name in expected} == expected


def test_invocations_are_written_with_a_start_time(migrated):
    assert {row["command_invocation_id"] for row in migrated.rows["fct_dbt__invocations"]} == {
        "first",
        "second",
        "local",
    }
    local = migrated.one("fct_dbt__invocations", "local")
    assert has(local, run_started_at=at(9) - timedelta(seconds=30.5), run_completed_at=at(9), dbt_version="1.0.3")
    assert has(local, dbt_command="run", full_refresh_flag=True, target_name="prod", selection="orders+")
    assert parsed(local["dbt_custom_envs"]) == {"TEAM": "data"}
    second = migrated.one("fct_dbt__invocations", "second")
    assert has(second, dbt_cloud_run_id="7", job_run_id="dbt_cloud:7", outcome="error", result_count=3, failed_count=1)
    assert has(second, project_name="shop", target_name="dev", full_refresh_flag=False)


def test_executions_keep_their_values(migrated):
    assert has(
        migrated.one("fct_dbt__model_executions", "local"),
        model_execution_id=hashlib.md5(f"local-{ORDERS}".encode()).hexdigest(),
        thread_id="2",
        status="success",
        was_full_refresh=True,
        compile_started_at=at(8, 50),
        query_completed_at=at(8, 58),
        total_node_runtime=8.25,
        rows_affected=3_000_000_000,
        materialization="table",
        schema="prod",
        name="orders",
    )
    assert has(migrated.one("fct_dbt__seed_executions", "first"), materialization="seed", schema="prod")


@pytest.mark.parametrize("kind", peer.KINDS)
def test_every_execution_joins_its_definition_and_its_invocation(migrated, kind):
    executions = migrated.rows[f"fct_dbt__{kind}_executions"]
    assert executions
    for execution in executions:
        invocation, started_at = execution["command_invocation_id"], execution["run_started_at"]
        definition = migrated.one(f"dim_dbt__{kind}s", invocation, execution["node_id"])
        assert definition[f"{kind}_execution_id"] == execution[f"{kind}_execution_id"]
        assert definition["run_started_at"] == started_at
        assert migrated.one("fct_dbt__invocations", invocation)["run_started_at"] == started_at


def test_paths_get_their_folder(migrated):
    assert migrated.one("dim_dbt__models", "local", ORDERS)["path"] == "transform/orders.sql"
    assert migrated.one("dim_dbt__models", "local", GONE)["path"] == "transform/old/gone.sql"
    assert migrated.one("dim_dbt__seeds", "local")["path"] == "seeds/statuses.csv"


def test_nothing_is_invented_or_discarded(migrated):
    source = migrated.one("dim_dbt__sources", "local")
    assert has(source, name="events", identifier="event.log", freshness=None, loader="fivetran", database="db")
    assert has(migrated.one("dim_dbt__tests", "local"), tags=None, test_path=None)
    exposure = migrated.one("dim_dbt__exposures", "local")
    assert parsed(exposure["owner"]) == {"name": "Pat O'Neil"}
    assert parsed(exposure["depends_on_nodes"]) == [GONE, ORDERS]


def test_it_reports_rows_and_stores_each_definition_once(migrated):
    output = re.sub('["`]', "", migrated.output.lower())
    for name, rows in migrated.before.items():
        assert re.search(rf" {len(rows)} rows read from \S+\.{name}\n", output)
    counts = {"invocations": 3, "executions": 5, "node_versions": 7, "graph_members": 7}
    for name, count in counts.items():
        assert re.search(rf" {count} rows written to \S+log__{name}\n", output)
    assert "1 of compile or docs generate left out" in output


def test_repeating_adds_nothing_and_the_old_tables_are_untouched(migrated):
    counts = migrated.project.log_counts()
    assert "0 invocations imported, 3 already recorded" in operate(migrated.project, MIGRATE)
    assert migrated.project.log_counts() == counts
    assert old_tables.read(migrated.project, migrated.before) == migrated.before


def test_a_lone_table_of_the_first_layout_goes_to_the_schema_given(migrated):
    project, old, new = migrated.project, new_schema(), new_schema()
    row = {
        "command_invocation_id": "lone",
        "artifact_generated_at": at(5),
        "was_full_refresh": True,
        "node_id": ORDERS,
        "status": "error",
        "execution_time": 10,
    }
    version_0.create(project, {"fct_dbt__model_executions": [row]}, old)
    database = project.query("select current_database() as name")[0]["name"]
    output = operate(project, MIGRATE, old_database=database, old_schema=old, new_database=database, new_schema=new)
    assert "to see this history" in output

    (joined,) = project.query(
        "select i.run_started_at, i.outcome, i.detail, e.name, e.total_node_runtime, e.thread_id "
        f"from {new}.dbt_artifacts_log__invocations as i "
        f"join {new}.dbt_artifacts_log__executions as e on i.upload_id = e.upload_id where e.node_id is not null"
    )
    assert has(joined, run_started_at=at(4, 50), outcome="error", name="orders", total_node_runtime=10, thread_id=None)
    assert parsed(joined["detail"])["full_refresh_flag"] is True


@pytest.mark.engines("duckdb")
def test_a_schema_with_no_old_tables_is_an_error(migrated):
    assert "found no tables of version 0" in operate(migrated.project, MIGRATE, status=1, old_schema="elsewhere")
