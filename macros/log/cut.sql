{# Each row's cells as a JSON array, escaped for a literal and no longer than `room`. #}
{% macro fitted_rows(json, columns, kinds, dialect, room) %}
    {%- set json_positions = [] %}
    {%- for column in columns %}
        {%- if kinds[column] in ['json', 'document'] %}{% do json_positions.append(loop.index0) %}{% endif %}
    {%- endfor %}
    {%- set fitted = [] %}
    {%- for cells in fromjson(json) %}
        {%- set text = dbt_artifacts.escape_text(tojson(cells), dialect) %}
        {%- do fitted.append(
            text if text | length <= room else dbt_artifacts.cut_row(cells, json_positions, dialect, room)
        ) %}
    {%- endfor %}
    {%- do return(fitted) %}
{%- endmacro %}


{# A row that is larger than a statement may be: its largest values are cut and marked until it fits. #}
{% macro cut_row(cells, json_positions, dialect, room) %}
    {%- for _ in range(200) %}
        {%- set text = dbt_artifacts.escape_text(tojson(cells), dialect) %}
        {%- if text | length <= room %}{% do return(text) %}{% endif %}

        {%- set position = dbt_artifacts.largest_key(cells, range(cells | length)) %}
        {%- set share = 0.9 * room / (text | length) %}
        {%- set cell = cells.pop(position) %}
        {%- do cells.insert(
            position,
            tojson(dbt_artifacts.cut_object(fromjson(cell), share)) if position in json_positions
            else dbt_artifacts.cut_value(cell, share)
        ) %}
    {%- endfor %}
    {%- do exceptions.raise_compiler_error('dbt_artifacts: a row cannot be cut to ' ~ room ~ ' bytes.') %}
{%- endmacro %}


{# Cuts the largest field, and names it in `cut_fields`. #}
{% macro cut_object(object, share) %}
    {%- set key = dbt_artifacts.largest_key(object, object) %}
    {%- do object.update({
        key: dbt_artifacts.cut_value(object[key], share),
        'cut_fields': ((object['cut_fields'] or []) + [key]) | unique | list,
    }) %}
    {%- do return(object) %}
{%- endmacro %}


{# About `share` of a value, and of the same type, so that the views still read it. #}
{% macro cut_value(value, share) %}
    {%- set mark = '[cut by dbt_artifacts]' %}
    {%- if value is string %}
        {%- do return(
            value[:(value | length * share) | int - mark | length] ~ mark if value | length * share > 50 else mark
        ) %}
    {%- elif value is mapping %}
        {%- set kept = value[mark] if mark in value else tojson(value) %}
        {%- do return({mark: dbt_artifacts.cut_value(kept, share)}) %}
    {%- endif %}
    {%- do return(value[:(value | length * share) | int]) %}
{%- endmacro %}


{% macro largest_key(container, keys) %}
    {%- set sizes = [] %}
    {%- for key in keys %}{% do sizes.append([tojson(container[key]) | length, key]) %}{% endfor %}
    {%- do return((sizes | max)[1]) %}
{%- endmacro %}
