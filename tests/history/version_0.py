"""Tables in the layout of version 0.8.0. Version 0 ran only on Snowflake, so these rows are written here, not by it."""

from datetime import datetime

from tests.history import old_tables

KINDS = {
    **dict.fromkeys(["compile_started_at", "query_completed_at"], "zoned"),
    **dict.fromkeys(["dbt_cloud_run_id", "thread_id"], "integer"),
    "owner": "text",
}
ORDERS, GONE = "model.shop.orders", "model.shop.gone"


def at(minute, second=0):
    return datetime(2022, 3, 1, 10, minute, second)


def run(invocation, generated_at, cloud_run_id=None):
    return {
        "command_invocation_id": invocation,
        "dbt_cloud_run_id": cloud_run_id,
        "artifact_run_id": f"hash of {cloud_run_id or invocation}",
        "artifact_generated_at": generated_at,
    }


# Two steps of a dbt Cloud run, of which only the first has a manifest; a local run; and `docs generate`.
FIRST, SECOND, LOCAL, DOCS = run("first", at(1), 7), run("second", at(3), 7), run("local", at(9)), run("docs", at(20))
MANIFESTS = [run("first", at(0), 7), run("local", at(8))]


def result(of, node_id, status="success", **columns):
    ended = of["artifact_generated_at"]
    return of | {
        "was_full_refresh": of is LOCAL,
        "node_id": node_id,
        "thread_id": 2,
        "status": status,
        "compile_started_at": at(ended.minute - 1, 50),
        "query_completed_at": at(ended.minute - 1, 58),
        "total_node_runtime": 8.25,
        "rows_affected": 3_000_000_000,
        **columns,
    }


def definitions(*nodes):
    return [
        manifest | {"node_id": node_id, "name": node_id.split(".")[-1], "package_name": "shop", **columns}
        for manifest in MANIFESTS
        for node_id, columns in nodes
    ]


def located(kind, path, **columns):
    return {f"{kind}_database": "db", f"{kind}_schema": "prod", f"{kind}_path": path, "checksum": "abc", **columns}


def marts():
    model = {"model_materialization": "table", "model_schema": "prod", "name": "orders"}
    table = {"depends_on_nodes": ["seed.shop.statuses"], "model_materialization": "table"}
    exposure = {"type": "dashboard", "owner": "Pat O'Neil", "maturity": "high"}
    source = {
        "node_database": "db",
        "node_description": "Clicks",
        "source_name": "raw",
        "source_loader": "fivetran",
        "source_schema": "landing",
        "relation_name": 'db.landing."event.log"',
        "source_path": "transform/sources.yml",
    }
    return {
        "fct_dbt__run_results": [
            of
            | {
                "dbt_version": "1.0.3",
                "elapsed_time": 30.5,
                "execution_command": command,
                "selected_models": ["orders+"] if of is LOCAL else None,
                "target": "prod" if of is LOCAL else None,
                "was_full_refresh": of is LOCAL,
                "env_team": '"data"' if of is LOCAL else None,
            }
            for of, command in [(FIRST, "seed"), (SECOND, "build"), (LOCAL, "run"), (DOCS, "generate")]
        ],
        "fct_dbt__model_executions": [result(of, ORDERS, **model) for of in (SECOND, LOCAL, DOCS)],
        "fct_dbt__seed_executions": [result(FIRST, "seed.shop.statuses", seed_schema="prod", name="statuses")],
        "fct_dbt__snapshot_executions": [
            result(SECOND, "snapshot.shop.history", snapshot_schema="prod", name="history")
        ],
        "fct_dbt__test_executions": [result(SECOND, "test.shop.not_null_id", "fail")],
        "dim_dbt__models": definitions(
            (ORDERS, located("model", "orders.sql", **table)), (GONE, located("model", "old/gone.sql", **table))
        ),
        "dim_dbt__seeds": definitions(("seed.shop.statuses", located("seed", "statuses.csv", depends_on_nodes=[]))),
        "dim_dbt__snapshots": definitions(
            ("snapshot.shop.history", located("snapshot", "history.sql", depends_on_nodes=[ORDERS]))
        ),
        "dim_dbt__tests": definitions(
            ("test.shop.not_null_id", {"depends_on_nodes": [ORDERS], "test_path": "schema_test/not_null_id.sql"})
        ),
        "dim_dbt__sources": definitions(("source.shop.raw.events", source)),
        "dim_dbt__exposures": definitions(
            *(("exposure.shop.board", exposure | {"output_feeds": feed}) for feed in (ORDERS, GONE, ORDERS))
        ),
    }


def create(project, tables, schema=None):
    old_tables.create(project, tables, schema, KINDS)
