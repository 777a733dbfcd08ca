{% macro log_format_version() %}{% do return(1) %}{% endmacro %}


{#
    The log's tables and their columns, in the order of creation. Two kinds of text and two of JSON:
      id        ours or dbt's own (a hash, an id, a status); never masked
      text      may hold anything
      json      an object whose fields the views read
      document  an object that is only read whole; a row has it as JSON text
#}
{% macro log_tables() %}
    {%- do return({
        'node_versions': {
            'time_column': 'recorded_at',
            'lookup_columns': ['version_hash'],
            'columns': {
                'version_hash': 'id',
                'node_id': 'text',
                'resource_type': 'id',
                'recorded_at': 'timestamp',
                'properties': 'json',
                'all_results': 'document',
            },
        },
        'graph_members': {
            'time_column': 'recorded_at',
            'lookup_columns': ['graph_id'],
            'columns': {
                'graph_id': 'id',
                'version_hash': 'id',
                'recorded_at': 'timestamp',
            },
        },
        'executions': {
            'time_column': 'run_started_at',
            'lookup_columns': ['node_id', 'name', 'upload_id'],
            'columns': {
                'upload_id': 'id',
                'command_invocation_id': 'id',
                'run_started_at': 'timestamp',
                'recorded_at': 'timestamp',
                'node_id': 'text',
                'resource_type': 'id',
                'name': 'text',
                'materialization': 'text',
                'version_hash': 'id',
                'status': 'id',
                'thread_id': 'id',
                'was_full_refresh': 'boolean',
                'compile_started_at': 'timestamp',
                'query_completed_at': 'timestamp',
                'total_node_runtime': 'float',
                'rows_affected': 'integer',
                'failures': 'integer',
                'bytes_processed': 'integer',
                'bytes_billed': 'integer',
                'slot_ms': 'integer',
                'compiled_sql_hash': 'id',
                'message': 'text',
                'detail': 'json',
            },
        },
        'invocations': {
            'time_column': 'run_started_at',
            'lookup_columns': ['upload_id'],
            'columns': {
                'upload_id': 'id',
                'format_version': 'integer',
                'command_invocation_id': 'id',
                'run_started_at': 'timestamp',
                'run_completed_at': 'timestamp',
                'recorded_at': 'timestamp',
                'project_name': 'text',
                'target_name': 'text',
                'job_run_id': 'text',
                'dbt_command': 'id',
                'outcome': 'id',
                'is_empty': 'boolean',
                'is_sampled': 'boolean',
                'graph_id': 'id',
                'graph_hash': 'id',
                'parse_hash': 'id',
                'detail': 'json',
            },
        },
    }) %}
{%- endmacro %}
