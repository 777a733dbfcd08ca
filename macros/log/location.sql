{# The model whose database, schema and grants the log tables take. #}
{% macro log_anchor() %}
    {%- do return(graph['dbt_artifacts_anchor'] or graph['nodes'].get('model.dbt_artifacts.invocations')) %}
{%- endmacro %}


{# Why there can be no log here, as the end of a sentence; or none. #}
{% macro why_no_log() %}
    {%- if not dbt_artifacts.dialect() %}
        {%- do return('the package does not support the ' ~ target.type ~ ' adapter.') %}
    {%- elif not dbt_artifacts.log_anchor() %}
        {%- do return("the package's `sources` models are disabled. Enable them in dbt_project.yml to keep history.") %}
    {%- endif %}
    {%- do return(none) %}
{%- endmacro %}


{% macro log_relation(table) %}
    {#- `graph` is empty while dbt parses. #}
    {%- set anchor = (dbt_artifacts.log_anchor() if execute else none) or target %}
    {%- do return(api.Relation.create(
        database=anchor['database'] or none,
        schema=anchor['schema'],
        identifier='dbt_artifacts_log__' ~ table,
        type='table'
    )) %}
{%- endmacro %}
