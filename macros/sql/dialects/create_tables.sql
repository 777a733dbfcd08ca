{# For warehouses where `if not exists` is safe against a run that does the same. `options` follows the columns. #}
{% macro create_tables_if_missing(definitions, options='') %}
    {%- set dialect, first = dbt_artifacts.dialect(), definitions[0]['relation'] %}
    {#- Creating a schema takes a privilege that a role may lack even when the schema is there. #}
    {%- if not adapter.check_schema_exists(first.database, first.schema) %}
        {%- do adapter.create_schema(first.without_identifier()) %}
    {%- endif %}
    {%- for table in definitions %}
        {%- set create = 'create table if not exists ' ~ table['relation'] ~ ' (' ~ table['column_list'] ~ ') '
            ~ options.format(time=table['time_column'], lookup=table['lookup_columns'] | join(', ')) %}
        {%- for sql in [create] + table['grants'] %}{% do dbt_artifacts.send_statement(sql, dialect) %}{% endfor %}
    {%- endfor %}
{%- endmacro %}
