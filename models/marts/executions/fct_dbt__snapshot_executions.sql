select
    snapshot_execution_id,
    {{ dbt_artifacts.execution_columns('snapshot', adapter_response=false) }}
from {{ dbt_artifacts.our('stg_dbt__snapshot_executions') }}
