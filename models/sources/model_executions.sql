{{ config(alias='src_dbt__model_executions') }}

select {{ dbt_artifacts.execution_columns('model') }}
from {{ dbt_artifacts.our('src_dbt__executions') }}
where resource_type = 'model'
