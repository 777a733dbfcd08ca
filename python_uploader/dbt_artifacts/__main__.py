from dbt_artifacts.cli import main

main(prog_name="dbt-artifacts")
