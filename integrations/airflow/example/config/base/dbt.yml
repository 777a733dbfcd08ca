project_dir_path: tpch
profile_name: tpch
