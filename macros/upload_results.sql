{# The on-run-end hook. It sends its own statements and renders to nothing. #}
{% macro upload_results(results) %}
    {#- `compile` and `docs generate` render the hook too, but give it no results. #}
    {%- if execute and results is defined and results is not none and flags.WHICH not in ['compile', 'generate'] %}
        {%- do dbt_artifacts.record_safely(results) %}
    {%- endif %}
    {%- do return('') %}
{%- endmacro %}


{% macro record_safely(results) %}
    {%- if dbt_artifacts.is_var_on('fail_on_error', dbt_artifacts.unrendered_vars()) %}
        {%- do dbt_artifacts.record_results(results) %}
    {%- elif not dbt_artifacts.attempt(dbt_artifacts.record_results, results) %}
        {%- do dbt_artifacts.recover_from_error() %}
    {%- endif %}
{%- endmacro %}


{% macro record_results(results) %}
    {%- set obstacle = dbt_artifacts.why_no_log() %}
    {%- if obstacle %}
        {%- do dbt_artifacts.say_not_recorded(obstacle) %}
    {%- else %}
        {%- set settings = dbt_artifacts.capture_settings() %}
        {%- set run = dbt_artifacts.capture_run(results, settings) %}
        {%- set project = dbt_artifacts.capture_project(run, settings) %}
        {%- do dbt_artifacts.record_run(dbt_artifacts.open_log(), run, project, settings) %}
    {%- endif %}
    {%- do return(true) %}
{%- endmacro %}


{% macro recover_from_error() %}
    {%- do dbt_artifacts.say_not_recorded(
        'the hook met an error. See dbt.log, or set the var dbt_artifacts_fail_on_error to have it shown. '
        ~ '`dbt-artifacts upload` can record the run from its target folder.'
    ) %}
    {#- The project's later hooks need a connection that is in no failed transaction. #}
    {%- if dbt_artifacts.dialect()['has_transactions'] %}
        {%- do dbt_artifacts.attempt(run_query, 'rollback') %}
    {%- endif %}
{%- endmacro %}


{# Not a warning: --warn-error would turn that into a failed run. #}
{% macro say_not_recorded(reason) %}
    {%- do log('dbt_artifacts: this run was not recorded, because ' ~ reason, info=true) %}
{%- endmacro %}
