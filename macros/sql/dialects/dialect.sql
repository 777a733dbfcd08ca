{# The description of this warehouse's SQL, or none. CONTRIBUTING.md explains each key. #}
{% macro dialect() %}
    {%- set found = adapter.dispatch('dialect', 'dbt_artifacts')() %}
    {#- Dispatch falls back to an adapter's parent, and would hand Redshift the Postgres dialect. #}
    {%- do return(found if found and found['adapter'] == target.type else none) %}
{%- endmacro %}


{% macro default__dialect() %}{% do return(none) %}{% endmacro %}


{# For warehouses where `if not exists` is safe against a run that does the same. `options` follows the columns. #}
{% macro create_tables_if_missing(definitions, options='') %}
    {%- set first = definitions[0]['relation'] %}
    {#- Creating a schema takes a privilege that a role may lack even when the schema is there. #}
    {%- if not adapter.check_schema_exists(first.database, first.schema) %}
        {%- do adapter.create_schema(first.without_identifier()) %}
    {%- endif %}
    {%- for table in definitions %}
        {%- do run_query(
            'create table if not exists ' ~ table['relation'] ~ ' (' ~ table['column_list'] ~ ') '
            ~ options.format(time=table['time_column'], lookup=table['lookup_columns'] | join(', '))
        ) %}
        {%- for grant in table['grants'] %}{% do run_query(grant) %}{% endfor %}
    {%- endfor %}
{%- endmacro %}
