select
    {{ dbt_artifacts.execution_id() }} as source_execution_id,
    command_invocation_id,
    node_id,
    run_started_at,
    database,
    schema,
    source_name,
    loader,
    name,
    identifier,
    loaded_at_field,
    freshness
from {{ dbt_artifacts.our('sources') }}
