tpch:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('TPCH_DUCKDB_PATH', 'warehouse.duckdb') }}"
      schema: analytics
      threads: 2
      config_options:
        autoinstall_known_extensions: false
