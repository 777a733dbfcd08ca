{% macro databricks__dialect() %}
    {%- do return(dict(
        dbt_artifacts.spark__dialect(),
        adapter='databricks',
        create_scratch='create table {0} using delta as',
        delete_needs=[],
        create_tables=dbt_artifacts.databricks_create_tables,
        has_add_query=false
    )) %}
{%- endmacro %}


{% macro databricks_create_tables(definitions) %}
    {%- do dbt_artifacts.create_tables_if_missing(definitions, 'using delta cluster by ({time})') %}
{%- endmacro %}
