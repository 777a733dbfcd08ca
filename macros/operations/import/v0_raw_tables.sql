{# For `dbt-artifacts migrate`: each of version 0's raw tables that exists, as a query with JSON as text. #}
{% macro v0_raw_tables(database, schema) %}
    {%- set dialect = dbt_artifacts.dialect() %}
    {%- set places = [
        [database or target.database, schema or target.schema],
        [var('dbt_artifacts_database', database or target.database), var('dbt_artifacts_schema', 'dbt_artifacts')],
    ] %}
    {%- set found = {} %}
    {%- for key, name, columns in [
        ['files', var('dbt_artifacts_table', 'artifacts'), 'data:json generated_at:timestamp artifact_type'],
        [
            'runs',
            var('dbt_artifacts_results_table', 'dbt_run_results'),
            'artifact_run_id metadata:json args:json elapsed_time:float'
        ],
        [
            'results',
            var('dbt_artifacts_result_nodes_table', 'dbt_run_results_nodes'),
            'artifact_run_id node_id result_json:json'
        ],
        [
            'nodes',
            var('dbt_artifacts_manifest_nodes_table', 'dbt_manifest_nodes'),
            'artifact_run_id node_id node_json:json'
        ],
    ] %}
        {%- set kinds = dbt_artifacts.column_kinds(columns) %}
        {%- for place in places if key not in found %}
            {%- set table = dbt_artifacts.find_old_table(place[0], place[1], name) %}
            {%- if not kinds | reject('in', table['columns']) | list %}
                {%- do found.update({
                    key: {'relation': table['relation'] ~ '', 'rows': dbt_artifacts.old_rows([table], kinds, dialect)}
                }) %}
            {%- endif %}
        {%- endfor %}
    {%- endfor %}
    {%- do return(found) %}
{%- endmacro %}
