"""Models that use variables and macros in every way that should stay live, and that dbt itself can compile."""

VARIABLES = {
    "start": "2020-01-01",
    "days": 7,
    "with_tax": True,
    "methods": ["card", "cash"],
    "rates": {"eur": 2, "gbp": 3},
    "code": "09",
}
# For each variable, another value: as dbt takes it, and as Dataform does.
CHANGED = {
    "start": ("2021-06-30", "2021-06-30"),
    "days": (30, "30"),
    "with_tax": (False, "false"),
    "methods": (["voucher"], '["voucher"]'),
    "rates": ({"chf": 5}, '{"chf":5}'),
    "code": ("1e3", "1e3"),
    "extras": (["tip", "fee"], '["tip", "fee"]'),
    "row_limit": (10, "10"),
    "fallback": ("other", "other"),
}

MACROS = """
{% macro dollars(column, places=2) -%}
    {{ return(adapter.dispatch('dollars')(column, places)) }}
{%- endmacro %}
{% macro default__dollars(column, places) %}({{ column }} / 100)::numeric{% endmacro %}
{% macro bigquery__dollars(column, places) %}round({{ column }} / 100, {{ places }}){% endmacro %}

{% macro sums(columns, prefix=none) %}
    {% for column in columns if column != 'skipped' %}
        sum({{ column }}) as {% if prefix is not none %}{{ prefix }}_{% endif %}{{ column | lower }}
        {%- if not loop.last %},{% endif %}
    {% endfor %}
{% endmacro %}

{% macro quoted(items) %}
    {% set result = [] %}
    {% for item in items %}{% do result.append("'" ~ item.strip() ~ "'") %}{% endfor %}
    {{ return(result | join(', ')) }}
{% endmacro %}

{% macro total(numbers) -%}
    {%- set state = namespace(sum=0) -%}
    {%- set forgotten = 1 -%}
    {%- for number in numbers -%}
        {%- set forgotten = forgotten + 1 -%}
        {%- set state.sum = state.sum + number * forgotten -%}
    {%- endfor -%}
    {{ state.sum }} + {{ forgotten }}
{%- endmacro %}

{% macro size(columns) -%}
    {%- if not columns -%} 'none'
    {%- elif columns | length > 1 and 'b' in columns -%} 'many'
    {%- else -%}
        {%- set text -%}
            {% for name, value in {'k': columns[-1]}.items() %}{{ name }}{{ value }}{% endfor %}
        {%- endset -%}
        '{{ text }}'
    {%- endif -%}
{%- endmacro %}

{% macro since(column) -%}
    {{ dbt.date_trunc('day', column) }} >= '{{ var("start") }}'
    {%- if is_incremental() %} and {{ column }} > (select max({{ column }}) from {{ this }}){% endif %}
{%- endmacro %}

{% macro count_of_base() %}(select count(*) from {{ ref('base') }}){% endmacro %}

{% macro pattern(class) %}regexp_contains(`{{ class }}`, r'\\d+${x}'){% endmacro %}

{% test at_least(model, column_name, least) %}
select {{ column_name }} from {{ model }} where {{ column_name }} < {{ least }}
{% endtest %}
"""

MODELS = {
    "base": "select 1 as id, 100 as cents, timestamp '2020-01-02' as created_at",
    "printed": "select '{{ var('start') }}' as a, {{ var('days') }} as b, {{ var('with_tax') }} as c,"
    " '{{ var('code') }}' as d, '{{ var('fallback', 'plain') }}' as e, {{ var('days') * 2 + 1 }} as f",
    "branched": """
{% set since = var('start') %}
{% if var('days') > 10 %}{% set grain = 'month' %}{% else %}{% set grain = 'day' %}{% endif %}
select
    timestamp_trunc(created_at, {{ grain }}) as period,
    {% if var('with_tax') %}
    cents * 1.2 as `gross`
    {% elif var('days') == 1 %}
    0 as gross
    {% else %}
    cents as gross
    {% endif %}
from {{ ref('base') }}
where created_at >= '{{ since }}'
{% if var('row_limit', none) is not none %}limit {{ var('row_limit') }}{% endif %}
""",
    "looped": """
select
    {% for method in var('methods') %}
    countif(method = '{{ method }}') as {{ method }}_{{ loop.index }}{{ ',' if not loop.last }}
    {% endfor %}
    {% for currency, rate in var('rates').items() %}, {{ rate }} as {{ currency | upper }}{% endfor %}
    {% for name in var('extras', []) %}, {{ dollars(name) }} as {{ name }}{% endfor %}
    {% for name in ['x', 'y'] %}, {{ dollars(name) }} as {{ name }}{% endfor %}
from {{ ref('base') }}
""",
    "through_package": "select {{ dbt.dateadd('day', var('days'), 'created_at') }} as due from {{ ref('base') }}",
    "with_macros": """
select
    {{ dollars('cents') }} as a,
    {{ dollars(places=var('days'), column='cents') }} as b,
    {{ sums(['A', 'skipped', 'b'], prefix='all') }},
    {{ sums(['c']) }},
    'card' in ({{ quoted(var('methods')) }}) as d,
    {{ total([1, 2]) }} as e,
    {{ size([]) }}, {{ size(['a', 'b']) }}, {{ size(['z']) }},
    {{ count_of_base() }} as f,
    {{ pattern('id') }} as g
from {{ ref('base') }}
where {{ since('created_at') }}
""",
}

FILES = {
    **{f"models/templated/{name}.sql": sql for name, sql in MODELS.items()},
    "macros/helpers.sql": MACROS,
    "models/templated/_tests.yml": """
models:
  - name: base
    columns:
      - name: cents
        data_tests:
          - at_least: {name: cents_at_least, arguments: {least: "{{ var('days') }}"}}
""",
}
