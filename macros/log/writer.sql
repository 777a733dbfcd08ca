{#
    Appends rows, which are dicts with the same keys, in as few statements as the warehouse's size limit allows.
    `shared` holds the columns that are the same in all of them.

    Rows travel as one JSON literal: that needs no escaping value by value, and no VALUES list to grow too complex.
#}
{% macro insert_rows(store, table, rows, masks, shared={}) %}
    {% if not rows %}{% do return(none) %}{% endif %}
    {% set dialect = store['dialect'] %}
    {% set kinds = store['tables'][table]['columns'] %}
    {% set columns = rows[0] | list %}

    {% set values = [] %}
    {% for column in columns %}
        {% do values.append(
            dbt_artifacts.from_text(
                dialect['row_cell'].format(index=loop.index0, position=loop.index), kinds[column], dialect
            )
        ) %}
    {% endfor %}
    {% for column, value in shared.items() %}
        {% do values.append(
            dbt_artifacts.from_text(dbt_artifacts.text_literal(value, dialect), kinds[column], dialect)
        ) %}
    {% endfor %}
    {% set before, after = dialect['rows_from'].split('{rows}') %}
    {% set head = 'insert into ' ~ store['relations'][table] ~ ' (' ~ (columns + shared | list) | join(', ')
        ~ ')\nselect ' ~ values | join(', ') ~ '\nfrom ' ~ before ~ dialect['literal_prefix'] ~ "'[" %}
    {% set tail = "]'" ~ after %}

    {# The margin is for the comment that dbt adds to a query. #}
    {% set room = dialect['max_statement_bytes'] - head | length - tail | length - 8192 %}
    {# dbt Core's JSON is ASCII, so its length is its size. In dbt 2's a character can take four bytes. #}
    {% if dbt_version[:2] != '1.' and modules.re.search('[^ -~\\s]', tojson(rows)) %}
        {% set room = room // 4 %}
    {% endif %}
    {% set batch = namespace(rows=[], size=0) %}
    {% for chunk in rows | batch(100) %}
        {% set texts = dbt_artifacts.encode_rows(chunk, kinds, masks, dialect, room) %}
        {% set whole_chunk = texts | join(',') %}
        {% for text in ([whole_chunk] if batch.size + whole_chunk | length <= room else texts) %}
            {% if batch.size + text | length > room %}
                {% do dbt_artifacts.send_statement(head ~ batch.rows | join(',') ~ tail, dialect) %}
                {% set batch.rows = [] %}
                {% set batch.size = 0 %}
            {% endif %}
            {% do batch.rows.append(text) %}
            {% set batch.size = batch.size + text | length + 1 %}
        {% endfor %}
    {% endfor %}
    {% do dbt_artifacts.send_statement(head ~ batch.rows | join(',') ~ tail, dialect) %}
{% endmacro %}


{# Each row as a JSON array, escaped for a literal and no longer than `room`. #}
{% macro encode_rows(rows, kinds, masks, dialect, room) %}
    {% set columns = rows[0] | list %}
    {% set json_positions = [] %}
    {% for column in columns %}
        {% if kinds[column] in ['json', 'document'] %}{% do json_positions.append(loop.index0) %}{% endif %}
    {% endfor %}

    {% set is_clean = not dbt_artifacts.needs_cleaning(rows, masks) %}
    {% set encoded = [] %}
    {% for row in rows %}
        {% set cells = (row if is_clean else dbt_artifacts.plain_row(row, kinds, masks)).values() | list %}
        {% for position in json_positions if cells[position] is not none %}
            {% do cells.insert(position, tojson(cells.pop(position))) %}
        {% endfor %}
        {% do encoded.append(tojson(cells)) %}
    {% endfor %}

    {# JSON has no raw tab, so it can hold the rows apart while all are escaped at once. #}
    {% set escaped = dbt_artifacts.escape_text(encoded | join('\t'), dialect).split('\t') %}
    {% if escaped | map('length') | max <= room %}{% do return(escaped) %}{% endif %}
    {% do return(dbt_artifacts.cut_rows(encoded, json_positions, dialect, room)) %}
{% endmacro %}


{% macro plain_row(row, kinds, masks) %}
    {% if not dbt_artifacts.needs_cleaning(row, masks) %}{% do return(row) %}{% endif %}
    {% set no_masks = {'values': [], 'needles': []} %}
    {% set plain = {} %}
    {% for column, value in row.items() %}
        {% set may_hold_secret = kinds[column] in ['text', 'json', 'document'] %}
        {% do plain.update({column: dbt_artifacts.plain_value(value, masks if may_hold_secret else no_masks)}) %}
    {% endfor %}
    {% do return(plain) %}
{% endmacro %}


{% macro send_statement(sql, dialect) %}
    {% if not dialect['has_add_query'] %}{% do return(run_query(sql)) %}{% endif %}
    {# Writing megabytes of SQL to dbt's debug log takes longer than running it. #}
    {% set sent = adapter.add_query(sql, auto_begin=false, abridge_sql_log=true) %}
    {# Listing a schema that dbt has not cached opens a transaction, which dbt would roll back. #}
    {% if sent and sent[0].transaction_open %}{% do adapter.commit() %}{% endif %}
{% endmacro %}
