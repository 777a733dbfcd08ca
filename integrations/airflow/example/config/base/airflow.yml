dag:
  description: Orders and sales from TPC-H
  schedule_interval: "@daily"
  catchup: false

default_args:
  owner: analytics
  start_date: 2025-01-01
  retries: 1
  retry_delay: 5m
