select
    {{ dbt_artifacts.execution_id() }} as seed_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    database,
    schema,
    name,
    package_name,
    path,
    checksum,
    meta,
    alias
from {{ dbt_artifacts.our('seeds') }}
