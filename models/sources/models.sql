{{ config(alias='src_dbt__models') }}

select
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
    materialization,
    tags,
    meta,
    alias,
    all_results,
    version_hash
from {{ dbt_artifacts.our('src_dbt__nodes') }}
where resource_type = 'model'
