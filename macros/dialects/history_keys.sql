{% macro history_keys() %}
    {% set ordered = "string_agg({0}, ',' order by {0})" %}
    {% set spark = {
        'to_json': "regexp_extract(to_json(array({0})), '^.(.*).$', 1)",
        'join_sorted': "array_join(sort_array(collect_list({0})), ',')",
        'drop_zone': '{0}',
        'create_scratch': 'create table {0} using parquet as',
        'delete_needs': ['is_delta', 'is_iceberg', 'is_hudi'],
    } %}
    {% do return({
        'duckdb': {'to_json': 'cast(to_json({0}) as varchar)', 'join_sorted': ordered, 'drop_zone': "({0} at time zone 'utc')", 'create_scratch': 'create table {0} as'},
        'postgres': {'to_json': 'cast(to_jsonb({0}) as text)', 'join_sorted': ordered, 'drop_zone': "({0} at time zone 'utc')", 'create_scratch': 'create unlogged table {0} as'},
        'snowflake': {'to_json': 'to_json(to_variant({0}))', 'join_sorted': "listagg({0}, ',') within group (order by {0})", 'drop_zone': 'cast({0} as timestamp_ntz)', 'create_scratch': 'create transient table {0} as'},
        'bigquery': {'to_json': "cast(json_query(to_json_string(struct({0} as item)), '$.item') as string)", 'join_sorted': ordered, 'drop_zone': '{0}', 'create_scratch': 'create table {0} as'},
        'spark': spark,
        'databricks': dict(spark, create_scratch='create table {0} using delta as', delete_needs=[]),
    }[target.type]) %}
{% endmacro %}
