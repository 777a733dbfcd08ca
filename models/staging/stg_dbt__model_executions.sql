select
    {{ dbt_artifacts.execution_id() }} as model_execution_id,
    {{ dbt_artifacts.execution_columns('model', thread_number=true) }}
from {{ dbt_artifacts.our('model_executions') }}
