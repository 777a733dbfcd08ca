{# The description of this warehouse's SQL, or none. CONTRIBUTING.md explains each key. #}
{% macro dialect() %}
    {%- set found = adapter.dispatch('dialect', 'dbt_artifacts')() %}
    {#- Dispatch falls back to an adapter's parent, and would hand Redshift the Postgres dialect. #}
    {%- do return(found if found and found['adapter'] == target.type else none) %}
{%- endmacro %}


{% macro default__dialect() %}{% do return(none) %}{% endmacro %}
