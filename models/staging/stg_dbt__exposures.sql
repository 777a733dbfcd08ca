select
    {{ dbt_artifacts.execution_id() }} as exposure_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    name,
    type,
    owner,
    maturity,
    path,
    description,
    url,
    package_name,
    depends_on_nodes,
    tags
from {{ dbt_artifacts.our('exposures') }}
