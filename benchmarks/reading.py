"""Reading the marts on Postgres, once a recorded run has been grown into a history of full runs."""

import statistics
import time

from tests.support.project import Project

INVOCATIONS = 1000
HOURS = f"generate_series(1, {INVOCATIONS}) as hours(hour)"
EARLIER = {
    "command_invocation_id": "md5(hour::text)",
    "upload_id": "md5(hour::text)",
    **{column: f"template.{column} - hour * interval '1 hour'" for column in ("run_started_at", "query_completed_at")},
}


def copy_rows(project: Project, table: str, changes: dict[str, str], joins: str = "") -> None:
    """Adds the latest invocation's rows again for each earlier hour."""
    described = project.query(
        "select column_name from information_schema.columns "
        f"where table_schema = '{project.schema}' and table_name = '{table}' order by ordinal_position"
    )
    values = [{**EARLIER, **changes}.get(row["column_name"], f"template.{row['column_name']}") for row in described]
    latest = f"select * from @{table} where run_started_at = (select max(run_started_at) from @{table})"
    project.execute(
        f"insert into @{table} select {', '.join(values)} from {HOURS}, ({latest}) as template {joins} "
        "order by hour desc",
        f"vacuum analyze @{table}",
    )


def grow(ours: Project, peer: Project) -> None:
    each_model = {"node_id": "each.node_id", "name": "each.name"}
    models = ", (select node_id, name from @dim_dbt__current_models where package_name = 'synthetic') as each"
    copy_rows(ours, "dbt_artifacts_log__executions", each_model, models)
    copy_rows(ours, "dbt_artifacts_log__invocations", {})
    ours.execute("analyze @dbt_artifacts_log__node_versions", "analyze @dbt_artifacts_log__graph_members")
    copy_rows(peer, "model_executions", each_model, models)
    copy_rows(peer, "invocations", {})
    # Leaving out the gigabytes of `all_results` favours the peer.
    copy_rows(peer, "models", {"all_results": "null"})


def time_query(project: Project, sql: str) -> tuple[float, int]:
    # The benchmark also runs in environments that have another adapter only.
    import psycopg2

    login = {key: project.targets["dev"][key] for key in ("host", "port", "user", "password", "dbname")}
    with psycopg2.connect(**login) as connection, connection.cursor() as cursor:
        started = time.perf_counter()
        cursor.execute(sql.replace("@", f"{project.schema}."))
        rows = len(cursor.fetchall())
        return time.perf_counter() - started, rows


def compare_reading(ours: Project, peer: Project, model: str) -> None:
    grow(ours, peer)
    node_id = f"model.synthetic.{model}"
    queries = {
        "dim_dbt__current_models": "select * from @dim_dbt__current_models where package_name = 'synthetic'",
        "one model's runs, by id": f"select * from @fct_dbt__model_executions where node_id = '{node_id}'",
        "one model's runs, by name": f"select * from @fct_dbt__model_executions where name = '{model}'",
        "one model's definitions": f"select * from @dim_dbt__models where node_id = '{node_id}'",
    }
    for label, sql in queries.items():
        pairs = [(time_query(ours, sql), time_query(peer, sql)) for _ in range(5)]
        ours_seconds, peer_seconds = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
        (_, our_rows), (_, peer_rows) = pairs[0]
        print(f"{label:<34}{ours_seconds:8.3f} s ({our_rows} rows), peer {peer_seconds:.3f} s ({peer_rows} rows)")
