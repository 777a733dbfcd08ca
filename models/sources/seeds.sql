{{ config(alias='src_dbt__seeds') }}

select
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
    alias,
    all_results,
    version_hash
from {{ dbt_artifacts.our('src_dbt__nodes') }}
where resource_type = 'seed'
