{#
    Another model of ours. The package is named so that a user's model cannot capture it, and render() ignores --empty.
#}
{% macro our(model_name) %}
    {%- if dbt_artifacts.is_building() %}{% do dbt_artifacts.protect_version_0_table() %}{% endif %}
    {%- do return(ref('dbt_artifacts', model_name).render()) %}
{%- endmacro %}


{% macro is_building() %}
    {%- do return(execute and flags.WHICH in ['run', 'build']) %}
{%- endmacro %}


{% macro protect_version_0_table() %}
    {%- set existing = adapter.get_relation(this.database, this.schema, this.identifier) %}
    {%- if not existing or existing.is_view %}{% do return(none) %}{% endif %}
    {%- set columns = adapter.get_columns_in_relation(existing) | map(attribute='name') | map('lower') | list %}
    {%- if 'artifact_generated_at' in columns or 'artifact_run_id' in columns or 'execution_minutes' in columns %}
        {%- do exceptions.raise_compiler_error(
            existing ~ ' is a table of dbt_artifacts version 0, and building this model would destroy its history. '
            ~ 'Copy that history with `dbt run-operation migrate_from_v0_to_v1`, then rename or drop the table; '
            ~ 'or give the package another `+schema`.'
        ) %}
    {%- endif %}
{%- endmacro %}


{# A log table; on an adapter with no dialect, its columns and no rows. #}
{% macro log_table(name) %}
    {%- if not execute %}{% do return('') %}{% endif %}
    {%- if dbt_artifacts.is_building() %}{% do dbt_artifacts.protect_version_0_table() %}{% endif %}
    {%- if dbt_artifacts.dialect() %}{% do return(dbt_artifacts.log_relation(name)) %}{% endif %}
    {%- set columns = [] %}
    {%- for column, kind in dbt_artifacts.log_tables()[name]['columns'].items() %}
        {%- do columns.append('cast(null as ' ~ dbt_artifacts.sql_type(kind) ~ ') as ' ~ column) %}
    {%- endfor %}
    {%- do return('(select ' ~ columns | join(', ') ~ ' from (select 1 as one) as placeholder where 1 = 0)') %}
{%- endmacro %}
