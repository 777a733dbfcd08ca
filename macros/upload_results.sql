{#
    The on-run-end hook. It sends its own statements and renders to nothing.
    Each step is attempted, so that no error fails the run unless the project asks for that.
#}
{% macro upload_results(results) %}
    {#- `compile` and `docs generate` render the hook too, but give it no results. #}
    {%- if execute and results is defined and results is not none and flags.WHICH not in ['compile', 'generate'] %}
        {%- set attempt, progress = dbt_artifacts.attempt, {} %}
        {%- set settings = attempt(dbt_artifacts.capture_settings) %}
        {%- if (settings['fail_on_error'] if settings else attempt(dbt_artifacts.is_var_on, 'fail_on_error', none)) %}
            {%- do dbt_artifacts.record_results(results, settings or dbt_artifacts.capture_settings(), progress) %}
        {%- elif not settings or not attempt(dbt_artifacts.record_results, results, settings, progress) %}
            {%- do attempt(dbt_artifacts.leave_transaction) %}
            {#- Not a warning: --warn-error would turn that into a failed run. #}
            {%- do log(
                'dbt_artifacts: this run was not recorded, because '
                ~ (attempt(dbt_artifacts.explain_failure, progress) or 'the hook met an error.')
                ~ ' `dbt-artifacts upload` can record the run from its target folder.', info=true
            ) %}
        {%- endif %}
    {%- endif %}
    {%- do return('') %}
{%- endmacro %}
