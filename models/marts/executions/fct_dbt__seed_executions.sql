{% if dbt_artifacts.can_build() %}

select
    seed_execution_id,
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
    bytes_processed,
    bytes_billed,
    slot_ms,
    query_id,
    compiled_sql_hash
from {{ dbt_artifacts.our('stg_dbt__seed_executions') }}

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
