{# The var `dbt_artifacts_<name>` as a number, or `default`. Not checked while dbt parses, where an error stops every command. #}
{% macro number_var(name, default=none) %}
    {% set value = var('dbt_artifacts_' ~ name, none) %}
    {% if not execute or value is none or value == '' %}{% do return(default) %}{% endif %}
    {% if not modules.re.fullmatch('([0-9]{1,15}\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]{1,2})?', value | string | trim) %}
        {% do exceptions.raise_compiler_error(
            'The var dbt_artifacts_' ~ name ~ ' must be a number of 0 or more, such as 2 or 6.25, but it is "' ~ value ~ '".'
        ) %}
    {% endif %}
    {% do return(value | float) %}
{% endmacro %}


{# A condition that leaves out this package's models. #}
{% macro is_not_ours(column='node_id') %}
    {% do return('left(' ~ column ~ ", 20) <> 'model.dbt_artifacts.'") %}
{% endmacro %}


{% macro status_list(statuses) %}
    {% do return("('" ~ statuses | join("', '") ~ "')") %}
{% endmacro %}
