dag:
  # A DuckDB file takes one writer at a time.
  max_active_tasks: 1
  max_active_runs: 1

default_args:
  retry_delay: 5s
