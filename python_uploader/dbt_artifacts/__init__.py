"""The `dbt-artifacts` command."""
