{# The description of this warehouse's SQL, or none. A dialect states what differs from these defaults. #}
{% macro dialect() %}
    {%- set stated = adapter.dispatch('dialect', 'dbt_artifacts')() %}
    {#- Dispatch falls back to an adapter's parent, and would hand Redshift the Postgres dialect. #}
    {%- if not stated or stated['adapter'] != target.type %}{% do return(none) %}{% endif %}

    {%- set required, json_text = '<required>', stated['json_text'] %}
    {%- set defaults = {
        'adapter': required,
        'types': required,
        'create_tables': dbt_artifacts.create_tables_if_missing,
        'create_schema': dbt_artifacts.create_schema_if_missing,
        'has_grants': true,
        'writer_privileges': ['select', 'insert'],
        'has_add_query': true,
        'has_transactions': false,
        'has_inline_bytes': false,
        'max_statement_bytes': required,
        'batch_bytes': stated['max_statement_bytes'],
        'statement_prefix': '',
        'lock_wait_seconds': none,
        'resends': 0,
        'literal_prefix': '',
        'literal_escapes': required,
        'literal_piece': none,
        'rows_from': required,
        'row_cell': required,
        'timestamp_from_text': 'cast({0} as timestamp)',
        'utc_now': required,
        'utc_date': 'cast({0} as date)',
        'seconds_between': required,
        'drop_zone': '{0}',
        'json_text': required,
        'json_fragment': json_text,
        'json_object': json_text,
        'json_array': json_text,
        'json_freshness': json_text,
        'json_document': '{0}',
        'join_elements': required,
        'element_json': '{0}.item',
        'element_text': '{0}.item',
        'md5': 'md5({0})',
        'first_number': required,
        'to_json': required,
        'join_sorted': "string_agg({0}, ',' order by {0})",
        'create_scratch': 'create table {0} as',
        'delete_needs': [],
    } %}
    {%- set dialect = dict(defaults, **stated) %}
    {%- if dialect | length > defaults | length or required in dialect.values() %}
        {%- for key in dialect if key not in defaults or dialect[key] == required %}
            {%- do exceptions.raise_compiler_error(
                'dbt_artifacts: the dialect ' ~ ('lacks the key ' if key in defaults else 'has the unknown key ') ~ key
            ) %}
        {%- endfor %}
    {%- endif %}
    {%- do return(dialect) %}
{%- endmacro %}


{% macro default__dialect() %}{% do return(none) %}{% endmacro %}
