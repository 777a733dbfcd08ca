{# The dialect that models are written in. An adapter that has none gets nulls of the right types, in standard SQL. #}
{% macro view_dialect() %}
    {%- do return(dbt_artifacts.dialect() or dbt_artifacts.null_dialect()) %}
{%- endmacro %}


{% macro null_dialect() %}
    {%- set types = {
        'text': dbt.type_string(), 'json': dbt.type_string(), 'timestamp': dbt.type_timestamp(),
        'boolean': dbt.type_boolean(), 'integer': dbt.type_bigint(), 'float': dbt.type_float(),
    } %}
    {%- do return(dict(
        {}.fromkeys([
            'json_text', 'json_fragment', 'json_object', 'json_array', 'json_freshness', 'json_document',
            'element_json', 'element_text', 'md5', 'first_number',
        ], 'cast(null as ' ~ types['text'] ~ ')'),
        types=types,
        has_inline_bytes=false,
        join_elements='',
        timestamp_from_text='cast(null as ' ~ types['timestamp'] ~ ')',
        utc_now='cast(null as ' ~ types['timestamp'] ~ ')',
        utc_date='cast({0} as date)',
        seconds_between='cast(null as ' ~ types['float'] ~ ')'
    )) %}
{%- endmacro %}
