# sqlfluff renders the package's models through dbt, which needs a profile.
lint:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: ":memory:"
      config_options:
        autoinstall_known_extensions: false
