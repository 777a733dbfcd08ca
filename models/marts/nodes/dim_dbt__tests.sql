select * from {{ dbt_artifacts.our('stg_dbt__tests') }}
