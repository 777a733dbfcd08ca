{% if dbt_artifacts.can_build() %}

select
    {{ dbt_artifacts.execution_id() }} as execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    resource_type,
    name,
    was_full_refresh,
    {{ dbt_artifacts.expression('first_number', 'thread_id') }} as thread_id,
    status,
    compile_started_at,
    query_completed_at,
    total_node_runtime,
    rows_affected,
    failures,
    materialization,
    schema,
    alias,
    message,
    adapter_response,
    bytes_processed,
    bytes_billed,
    slot_ms,
    query_id,
    compiled_sql_hash,
    compiled_sql,
    project_name,
    target_name,
    job_run_id,
    is_empty,
    is_sampled
from {{ dbt_artifacts.our('src_dbt__executions') }}

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
