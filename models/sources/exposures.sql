{{ config(alias='src_dbt__exposures') }}

select
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    {{ dbt_artifacts.field('properties', 'type') }} as type,
    {{ dbt_artifacts.field('properties', 'owner', 'object') }} as owner,
    {{ dbt_artifacts.field('properties', 'maturity') }} as maturity,
    path,
    {{ dbt_artifacts.field('properties', 'description') }} as description,
    {{ dbt_artifacts.field('properties', 'url') }} as url,
    package_name,
    depends_on_nodes,
    tags,
    all_results,
    version_hash
from {{ dbt_artifacts.our('src_dbt__nodes') }}
where resource_type = 'exposure'
