select
    {{ dbt_artifacts.execution_id() }} as test_execution_id,
    {{ dbt_artifacts.execution_columns('test', thread_number=true, adapter_response=false) }}
from {{ dbt_artifacts.our('test_executions') }}
