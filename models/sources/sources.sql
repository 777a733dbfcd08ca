{{ config(alias='src_dbt__sources') }}

select
    command_invocation_id,
    node_id,
    run_started_at,
    database,
    schema,
    {{ dbt_artifacts.field('properties', 'source_name') }} as source_name,
    {{ dbt_artifacts.field('properties', 'loader') }} as loader,
    name,
    {{ dbt_artifacts.field('properties', 'identifier') }} as identifier,
    {{ dbt_artifacts.field('properties', 'loaded_at_field') }} as loaded_at_field,
    {{ dbt_artifacts.field('properties', 'freshness', 'freshness') }} as freshness,
    all_results,
    version_hash
from {{ dbt_artifacts.our('src_dbt__nodes') }}
where resource_type = 'source'
