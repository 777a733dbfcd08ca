{# The id that a dimension row and a fact row of one invocation and node share. #}
{% macro execution_id() %}
    {%- do return(dbt_artifacts.expression('md5', "command_invocation_id || '-' || node_id")) %}
{%- endmacro %}


{# Whether `bytes_processed` stands among the columns shared with brooklyn-data/dbt_artifacts, and not after them. #}
{% macro has_inline_bytes() %}
    {%- do return(execute and dbt_artifacts.view_dialect()['has_inline_bytes'] is true) %}
{%- endmacro %}
