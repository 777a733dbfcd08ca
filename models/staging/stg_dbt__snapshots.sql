select
    {{ dbt_artifacts.execution_id() }} as snapshot_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    database,
    schema,
    name,
    depends_on_nodes,
    package_name,
    path,
    checksum,
    strategy,
    meta,
    alias
from {{ dbt_artifacts.our('snapshots') }}
