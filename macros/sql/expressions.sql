{# The expressions that differ by warehouse. They are empty while dbt parses, which only looks for refs. #}

{# One of the dialect's templates, filled in. #}
{% macro expression(template) %}
    {%- do return(dbt_artifacts.view_dialect()[template].format(*varargs) if execute else '') %}
{%- endmacro %}


{# A field of a JSON column. `kind` is one of the log's, or object, array or freshness. #}
{% macro field(column, key, kind='text') %}
    {%- if not execute %}{% do return('') %}{% endif %}
    {%- set dialect = dbt_artifacts.view_dialect() %}
    {%- if kind in ['object', 'array', 'freshness'] %}
        {%- do return(dialect['json_' ~ kind].format(column, key)) %}
    {%- endif %}
    {%- do return(dbt_artifacts.from_text(dialect['json_text'].format(column, key), kind, dialect)) %}
{%- endmacro %}
