{#
    Another model of ours. The package is named so that a user's model cannot capture it, and render() ignores --empty.
#}
{% macro our(model_name) %}
    {%- do return(ref('dbt_artifacts', model_name).render()) %}
{%- endmacro %}


{% macro is_building() %}
    {%- do return(execute and flags.WHICH in ['run', 'build']) %}
{%- endmacro %}


{# Every model starts with this: false where there is no dialect, an error where it would replace old history. #}
{% macro can_build() %}
    {%- if not execute %}{% do return(true) %}{% endif %}
    {%- if dbt_artifacts.is_building() %}{% do dbt_artifacts.protect_version_0_table() %}{% endif %}
    {%- do return(dbt_artifacts.dialect() is not none) %}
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


{# What a model is on an adapter with no dialect: its columns, and no rows. #}
{% macro empty_model() -%}
    select
    {%- for column in model['columns'] %}
        cast(null as {{ dbt.type_string() }}) as {{ adapter.quote(column) }}{{ ',' if not loop.last }}
    {%- endfor %}
    from (select 1 as one) as placeholder
    where 1 = 0
{%- endmacro %}
