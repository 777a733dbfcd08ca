{{ config(alias='src_dbt__test_executions') }}

select {{ dbt_artifacts.execution_columns('test') }}
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'test'
