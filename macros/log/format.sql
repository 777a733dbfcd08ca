{% macro log_format_version() %}{% do return(1) %}{% endmacro %}


{# Why this release must leave alone a log that holds `version`, as the end of a sentence; or none. #}
{% macro why_too_new(version) %}
    {%- if not version or version <= dbt_artifacts.log_format_version() %}{% do return(none) %}{% endif %}
    {%- do return(
        'the log has storage format ' ~ version | int ~ ', and this release of the package knows only format '
        ~ dbt_artifacts.log_format_version() ~ '. Upgrade dbt_artifacts in packages.yml and run `dbt deps`.'
    ) %}
{%- endmacro %}


{# The newest format in the log, or none. It reads all history, so the hook asks this only after an error. #}
{% macro stored_format_version() %}
    {%- set table = dbt_artifacts.log_relation('invocations') %}
    {%- if not adapter.get_relation(table.database, table.schema, table.identifier) %}{% do return(none) %}{% endif %}
    {%- do return(
        dbt_artifacts.fetch_rows('select max(format_version) as version from ' ~ table, dbt_artifacts.dialect())[0][0]
    ) %}
{%- endmacro %}


{# Every operation and command starts with this. #}
{% macro check_log_format() %}
    {%- set obstacle = dbt_artifacts.why_no_log() or dbt_artifacts.why_too_new(dbt_artifacts.stored_format_version()) %}
    {%- if obstacle %}
        {%- do exceptions.raise_compiler_error('dbt_artifacts cannot keep history here, because ' ~ obstacle) %}
    {%- endif %}
{%- endmacro %}
