select
    {{ dbt_artifacts.execution_id() }} as seed_execution_id,
    {{ dbt_artifacts.execution_columns('seed', thread_number=true) }}
from {{ dbt_artifacts.our('seed_executions') }}
