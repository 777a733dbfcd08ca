{# An order has at most seven lines, so one more digit makes the key unique. #}
{% macro order_item_key(order_key, line_number) -%}
    {{ order_key }} * 10 + {{ line_number }}
{%- endmacro %}
