"""The `dbt-artifacts` command. dbt imports this module as a plugin whenever it starts, so it imports nothing."""
