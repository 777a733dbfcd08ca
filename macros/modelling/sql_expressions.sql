{# The expressions that differ by warehouse. They are empty while dbt parses, which only looks for refs. #}

{# One of the dialect's templates, filled in. #}
{% macro expression(template) %}
    {%- do return(dbt_artifacts.dialect()[template].format(*varargs) if execute else '') %}
{%- endmacro %}


{# A field of a JSON column. `kind` is one of the log's, or object, array or freshness. #}
{% macro field(column, key, kind='text') %}
    {%- if not execute %}{% do return('') %}{% endif %}
    {%- set dialect = dbt_artifacts.dialect() %}
    {%- if kind in ['object', 'array', 'freshness'] %}
        {%- do return(dialect['json_' ~ kind].format(column, key)) %}
    {%- endif %}
    {%- do return(dbt_artifacts.from_text(dialect['json_text'].format(column, key), kind, dialect)) %}
{%- endmacro %}


{# The id that a dimension row and a fact row of one invocation and node share. #}
{% macro execution_id() %}
    {%- do return(dbt_artifacts.expression('md5', "command_invocation_id || '-' || node_id")) %}
{%- endmacro %}


{# Whether `bytes_processed` stands among the columns shared with brooklyn-data/dbt_artifacts, and not after them. #}
{% macro has_inline_bytes() %}
    {%- do return(execute and dbt_artifacts.dialect()['has_inline_bytes'] is true) %}
{%- endmacro %}
