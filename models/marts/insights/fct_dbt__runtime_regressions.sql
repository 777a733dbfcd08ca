select * from {{ dbt_artifacts.our('int_dbt__regressions') }}
