{{ config(alias='src_dbt__snapshot_executions') }}

select {{ dbt_artifacts.execution_columns('snapshot') }}
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'snapshot'
