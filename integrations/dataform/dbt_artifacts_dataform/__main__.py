from .cli import main

main(prog_name="dbt-to-dataform")
