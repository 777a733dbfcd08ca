target: duckdb
profile_dir_path: tpch
