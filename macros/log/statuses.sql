{# dbt adds statuses over time. Any other is stored as it is, and counts as work that went well. #}

{% macro failed_statuses() %}{% do return(['error', 'fail', 'runtime error', 'partial success']) %}{% endmacro %}

{% macro idle_statuses() %}{% do return(['skipped', 'no-op', 'reused']) %}{% endmacro %}
