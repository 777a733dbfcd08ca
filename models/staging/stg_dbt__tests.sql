select
    {{ dbt_artifacts.execution_id() }} as test_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    depends_on_nodes,
    package_name,
    test_path,
    tags
from {{ dbt_artifacts.our('tests') }}
