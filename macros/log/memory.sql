{# A dict that the models and the hook of one invocation share. Nothing may depend on it for more than saving work. #}
{% macro run_memory() %}
    {%- do return(graph.setdefault('dbt_artifacts_' ~ invocation_id, {})) %}
{%- endmacro %}
