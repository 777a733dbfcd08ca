select
    model_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    database,
    schema,
    depends_on_nodes,
    package_name,
    path,
    checksum,
    materialization,
    tags,
    meta,
    alias
from {{ dbt_artifacts.our('stg_dbt__models') }}
