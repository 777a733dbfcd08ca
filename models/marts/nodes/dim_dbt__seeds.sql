select
    seed_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    database,
    schema,
    package_name,
    path,
    checksum,
    meta,
    alias
from {{ dbt_artifacts.our('stg_dbt__seeds') }}
