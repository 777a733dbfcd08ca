select
    model_execution_id,
    {{ dbt_artifacts.execution_columns('model', adapter_response=false) }}
from {{ dbt_artifacts.our('stg_dbt__model_executions') }}
