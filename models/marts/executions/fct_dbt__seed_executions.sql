select
    seed_execution_id,
    {{ dbt_artifacts.execution_columns('seed', adapter_response=false) }}
from {{ dbt_artifacts.our('stg_dbt__seed_executions') }}
