{{ config(alias='src_dbt__seed_executions') }}

select
    command_invocation_id,
    node_id,
    run_started_at,
    was_full_refresh,
    thread_id,
    status,
    compile_started_at,
    query_completed_at,
    total_node_runtime,
    rows_affected,
    materialization,
    schema,
    name,
    alias,
    message,
    adapter_response,
    bytes_processed,
    bytes_billed,
    slot_ms,
    query_id,
    compiled_sql_hash
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'seed'
