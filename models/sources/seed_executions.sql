{{ config(alias='src_dbt__seed_executions') }}

select {{ dbt_artifacts.execution_columns('seed') }}
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'seed'
