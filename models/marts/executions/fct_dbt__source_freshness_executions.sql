select
    {{ dbt_artifacts.execution_id() }} as source_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    {{ dbt_artifacts.field('detail', 'source_name') }} as source_name,
    name,
    {{ dbt_artifacts.expression('first_number', 'thread_id') }} as thread_id,
    status,
    compile_started_at,
    query_completed_at,
    total_node_runtime,
    {{ dbt_artifacts.field('detail', 'max_loaded_at', 'timestamp') }} as max_loaded_at,
    {{ dbt_artifacts.field('detail', 'snapshotted_at', 'timestamp') }} as snapshotted_at,
    {{ dbt_artifacts.field('detail', 'age_seconds', 'float') }} as age_seconds,
    {{ dbt_artifacts.field('detail', 'criteria', 'object') }} as criteria,
    message,
    project_name,
    target_name
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'source'
