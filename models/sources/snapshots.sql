{{ config(alias='src_dbt__snapshots') }}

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
    {{ dbt_artifacts.field('properties', 'strategy') }} as strategy,
    meta,
    alias,
    all_results,
    version_hash
from {{ dbt_artifacts.our('src_dbt__nodes') }}
where resource_type = 'snapshot'
