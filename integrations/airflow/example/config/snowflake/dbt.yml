target: snowflake
connection_id: snowflake_default
profile_args:
  role: dbt_role
  warehouse: dbt_wh
  database: dbt_db
  schema: dbt_schema
vars:
  tpch_database: snowflake_sample_data
  tpch_schema: tpch_sf1
