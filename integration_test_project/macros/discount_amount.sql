{% macro discount_amount(price, percentage) -%}
    round(-1 * {{ price }} * {{ percentage }}, 2)
{%- endmacro %}
