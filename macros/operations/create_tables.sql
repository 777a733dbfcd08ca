{#
    Creates the log tables ahead of the first run, for instance as a role that may create what the hook's role may not.
#}
{% macro create_dbt_artifacts_tables() %}
    {%- do dbt_artifacts.check_log_format() %}
    {%- set store = dbt_artifacts.prepare_log(with_alerts=true) %}
    {%- for name, relation in store['relations'].items() %}
        {%- do log('dbt_artifacts: ' ~ relation ~ (' created' if name in store['created'] else ' exists'), info=true) %}
    {%- endfor %}
{%- endmacro %}
