select
    {{ dbt_artifacts.execution_id() }} as snapshot_execution_id,
    {{ dbt_artifacts.execution_columns('snapshot', thread_number=true) }}
from {{ dbt_artifacts.our('snapshot_executions') }}
