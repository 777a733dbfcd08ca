{# Copies the history in the source tables of brooklyn-data/dbt_artifacts 1.x and 2.x. See docs/switching.md. #}
{% macro import_from_v2(old_database=none, old_schema=none) %}
    {%- do dbt_artifacts.check_log_format() %}
    {%- set anchor = dbt_artifacts.log_anchor() %}
    {#- 2.x kept them where its `sources` models were built, and 1.x where two vars said. #}
    {%- set places = [(old_database or anchor['database'], old_schema or anchor['schema'])] %}
    {%- if not old_schema %}
        {%- do places.append(
            (old_database or var('dbt_artifacts_database', target.database), var('dbt_artifacts_schema', target.schema))
        ) %}
    {%- endif %}

    {%- set found = [] %}
    {%- for database, schema in places | unique %}
        {%- set tables = dbt_artifacts.find_old_tables(database, schema, false) %}
        {%- if tables %}{% do dbt_artifacts.import_history(tables, false) %}{% endif %}
        {%- do found.extend(tables) %}
    {%- endfor %}
    {%- if not found %}{% do dbt_artifacts.no_old_tables('1.x or 2.x', places) %}{% endif %}

    {%- set lines = ['dbt_artifacts: the old tables are unchanged and no longer grow. Read these views instead:'] %}
    {%- for table in found %}
        {%- set view = graph['nodes'].get('model.dbt_artifacts.' ~ table['name'], {}) %}
        {%- do lines.append(
            '  ' ~ table['relation'] ~ ' -> ' ~ (view['relation_name'] or 'src_dbt__' ~ table['name'])
        ) %}
    {%- endfor %}
    {%- do log(lines | join('\n'), info=true) %}
{%- endmacro %}
