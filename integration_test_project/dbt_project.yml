name: tpch
version: "1.0.0"
config-version: 2
profile: tpch

on-run-end:
  - "{{ dbt_artifacts.upload_results(results) }}"

models:
  tpch:
    staging:
      +materialized: view
    intermediate:
      +materialized: table
    marts:
      +materialized: table

snapshots:
  tpch:
    # A snapshot needs MERGE, which Spark has only with Delta, Iceberg or Hudi.
    +enabled: "{{ (target.type != 'spark') | as_bool }}"
    +target_schema: "{{ target.schema }}"
