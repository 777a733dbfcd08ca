{# What `dbt-artifacts upload` asks before it writes. A dry run asks too, so none of this creates the log. #}

{% macro recorded_invocation_ids(invocation_ids) %}
    {%- set invocations = dbt_artifacts.existing_invocations_table() %}
    {%- set recorded = [] %}
    {%- for chunk in (invocation_ids if invocations else []) | batch(5000) %}
        {%- set dialect = dbt_artifacts.dialect() %}
        {%- set literals = [] %}
        {%- for id in chunk %}{% do literals.append(dbt_artifacts.text_literal(id, dialect)) %}{% endfor %}
        {%- set sql = 'select distinct command_invocation_id from ' ~ invocations
            ~ ' where command_invocation_id in (' ~ literals | join(', ') ~ ')' %}
        {%- do recorded.extend(run_query(sql).rows | map('first')) %}
    {%- endfor %}
    {%- do return(recorded) %}
{%- endmacro %}


{# Each [project, target] that has current models. #}
{% macro recorded_projects_and_targets() %}
    {%- set invocations = dbt_artifacts.existing_invocations_table() %}
    {%- if not invocations %}{% do return([]) %}{% endif %}
    {%- set sql = 'select distinct project_name, target_name from ' ~ invocations ~ ' where graph_id is not null' %}
    {%- do return(run_query(sql).rows | map('list') | list) %}
{%- endmacro %}


{% macro existing_invocations_table() %}
    {%- if dbt_artifacts.why_no_log() %}{% do return(none) %}{% endif %}
    {%- set table = dbt_artifacts.log_relation('invocations') %}
    {%- do return(table if adapter.get_relation(table.database, table.schema, table.identifier) else none) %}
{%- endmacro %}
