{{ config(alias='src_dbt__tests') }}

select
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    depends_on_nodes,
    package_name,
    path as test_path,
    tags,
    all_results,
    version_hash
from {{ dbt_artifacts.our('src_dbt__nodes') }}
where resource_type = 'test'
