"""The relations and columns that users of brooklyn-data/dbt_artifacts 2.10.1 rely on. `*` is BigQuery only."""

KEY = "command_invocation_id node_id run_started_at"
RUN = f"{KEY} was_full_refresh thread_id status compile_started_at query_completed_at total_node_runtime rows_affected"
BUILT = "materialization schema name alias message"
INVOCATION = (
    "command_invocation_id dbt_version project_name run_started_at dbt_command full_refresh_flag target_profile_name "
    "target_name target_schema target_threads dbt_cloud_project_id dbt_cloud_job_id dbt_cloud_run_id "
    "dbt_cloud_run_reason_category dbt_cloud_run_reason env_vars dbt_vars invocation_args dbt_custom_envs"
)
EXECUTIONS = {
    "model": f"{RUN} bytes_processed* {BUILT}",
    "seed": f"{RUN} {BUILT}",
    "snapshot": f"{RUN} {BUILT}",
    "test": f"{RUN} failures message",
}
NODES = {
    "model": "database schema name depends_on_nodes package_name path checksum materialization tags meta alias",
    "seed": "database schema name package_name path checksum meta alias",
    "snapshot": "database schema name depends_on_nodes package_name path checksum strategy meta alias",
    "source": "database schema source_name loader name identifier loaded_at_field freshness",
    "test": "name depends_on_nodes package_name test_path tags",
    "exposure": "name type owner maturity path description url package_name depends_on_nodes tags",
}
LAST_RUNS = " ".join(
    f"{kind}_completed_at {kind}_total_runtime {kind}_rows_affected {kind}_bytes_processed*"
    for kind in ["last_full_refresh_run", "last_run", "last_incremental_run"]
)


def contract():
    relations = {f"{layer}_dbt__invocations": INVOCATION for layer in ["src", "stg", "fct"]}
    for kind, columns in EXECUTIONS.items():
        relations[f"src_dbt__{kind}_executions"] = f"{columns} adapter_response"
        relations[f"stg_dbt__{kind}_executions"] = f"{kind}_execution_id {columns}" + " adapter_response" * (
            kind != "test"
        )
        relations[f"fct_dbt__{kind}_executions"] = f"{kind}_execution_id {columns}"
    for kind, columns in NODES.items():
        relations[f"src_dbt__{kind}s"] = f"{KEY} {columns} all_results"
        relations[f"stg_dbt__{kind}s"] = f"{kind}_execution_id {KEY} {columns}"
        name_first = columns.replace("database schema name", "name database schema")
        relations[f"dim_dbt__{kind}s"] = f"{kind}_execution_id {KEY} {name_first}"
    relations["dim_dbt__current_models"] = f"model_execution_id {KEY} {NODES['model']} {LAST_RUNS}"
    return relations
