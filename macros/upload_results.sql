{# The on-run-end hook. It sends its own statements and renders to nothing. #}
{% macro upload_results(results) %}
    {# `compile` and `docs generate` render the hook too, but give it no results. #}
    {% if not execute or results is undefined or results is none or flags.WHICH in ['compile', 'generate'] %}
        {% do return('') %}
    {% endif %}

    {% set obstacle = dbt_artifacts.why_no_log() %}
    {% if obstacle %}
        {# Not a warning: --warn-error would turn that into a failed run. #}
        {% do log('dbt_artifacts: this run was not recorded, because ' ~ obstacle, info=true) %}
        {% do return('') %}
    {% endif %}

    {% set settings = dbt_artifacts.capture_settings() %}
    {% set run = dbt_artifacts.capture_run(results, settings) %}
    {% set project = dbt_artifacts.capture_project(run, settings) %}
    {% do dbt_artifacts.record_run(dbt_artifacts.open_log(), run, project, settings) %}
    {% do return('') %}
{% endmacro %}
