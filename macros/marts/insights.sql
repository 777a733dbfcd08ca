{#
    The var `dbt_artifacts_<name>` as a number, or `default`. Not checked while dbt parses, where an error stops every
    command.
#}
{% macro number_var(name, default=none) %}
    {%- set value = var('dbt_artifacts_' ~ name, none) %}
    {%- if not execute or value is none or value == '' %}{% do return(default) %}{% endif %}
    {%- if not modules.re.fullmatch('([0-9]{1,15}\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]{1,2})?', value | string | trim) %}
        {%- do exceptions.raise_compiler_error(
            'The var dbt_artifacts_' ~ name ~ ' must be a number of 0 or more, such as 2 or 6.25, but it is "' ~ value
            ~ '".'
        ) %}
    {%- endif %}
    {%- do return(value | float) %}
{%- endmacro %}


{# A condition that leaves out this package's models. #}
{% macro is_not_ours(column='node_id') %}
    {%- do return('left(' ~ column ~ ", 20) <> 'model.dbt_artifacts.'") %}
{%- endmacro %}


{% macro status_list(statuses) %}
    {%- do return("('" ~ statuses | join("', '") ~ "')") %}
{%- endmacro %}


{#
    A project and target as text that is never null; a node's id after it makes the node's key. Joins use that one key,
    since Postgres expects a join on several computed columns to give one row, and then plans nested loops.
#}
{% macro scope_key(relation) %}
    {%- do return("coalesce({0}.project_name, '') || '|' || coalesce({0}.target_name, '') || '|'".format(relation)) %}
{%- endmacro %}
