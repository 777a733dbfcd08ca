{#
    What `function` returns for the other arguments, or none if it raises.

    Jinja has no `try`, but its `sequence` test ignores any error from taking a length, and a filtered loop finds its
    length by running the rest of its filter. dbt 2 filters a loop before it starts, so there the error is raised.
#}
{% macro attempt(function) %}
    {%- set arguments, outcome = varargs, [] %}
    {%- for is_call in [false, true] if not is_call or outcome.append(function(*arguments)) %}
        {%- do loop is sequence %}
    {%- endfor %}
    {%- do return(outcome[0] if outcome else none) %}
{%- endmacro %}


{#
    Calls `function` some `levels` further down the stack. CPython maps and unmaps memory whenever its stack crosses a
    multiple of 16 kB. Under the `dbt` command Jinja would compile our macros right at the first, which makes a small
    upload a quarter slower.
#}
{% macro call_deeper(levels, function, argument) %}
    {%- do dbt_artifacts.call_deeper(levels - 1, function, argument) if levels > 1 else function(argument) %}
{%- endmacro %}
