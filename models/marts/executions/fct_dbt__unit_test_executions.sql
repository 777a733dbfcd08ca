select
    {{ dbt_artifacts.execution_id() }} as unit_test_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    {{ dbt_artifacts.field('detail', 'tested_node_id') }} as tested_node_id,
    {{ dbt_artifacts.expression('first_number', 'thread_id') }} as thread_id,
    status,
    compile_started_at,
    query_completed_at,
    total_node_runtime,
    failures,
    message,
    compiled_sql_hash,
    project_name,
    target_name
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'unit_test'
