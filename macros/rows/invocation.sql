{% macro invocation_row(run, job, executions, path, settings) %}
    {% set args = dbt_artifacts.redact_arguments(run['args'], settings['dbt_vars']) %}
    {% set statuses = executions | map(attribute='status') | list %}
    {% set failed_count = statuses | select('in', dbt_artifacts.failed_statuses()) | list | length %}
    {% set command = args['invocation_command'] or none %}
    {% set cloud = dbt_artifacts.context_values(run) %}

    {% do return({
        'format_version': dbt_artifacts.log_format_version(),
        'run_completed_at': dbt_artifacts.utc_text(run['completed_at']),
        'project_name': run['project_name'] or none,
        'target_name': run['target']['name'] or none,
        'job_run_id': job['job_run_id'],
        'dbt_command': args['which'] or none,
        'outcome': 'error' if failed_count else 'warn' if 'warn' in statuses else 'success',
        'is_empty': args['empty'] is true,
        'is_sampled': true if args['sample'] else false,
        'detail': {
            'dbt_version': run['dbt_version'] or none,
            'adapter_type': run['adapter_type'] or none,
            'full_refresh_flag': args['full_refresh'] is true,
            'target_profile_name': run['target']['profile_name'] or none,
            'target_schema': run['target']['schema'] or none,
            'target_threads': run['target']['threads'] if run['target']['threads'] is integer else none,
            'dbt_cloud_project_id': cloud['DBT_CLOUD_PROJECT_ID'] or none,
            'dbt_cloud_job_id': cloud['DBT_CLOUD_JOB_ID'] or none,
            'dbt_cloud_run_id': cloud['DBT_CLOUD_RUN_ID'] or none,
            'dbt_cloud_run_reason_category': cloud['DBT_CLOUD_RUN_REASON_CATEGORY'] or none,
            'dbt_cloud_run_reason': cloud['DBT_CLOUD_RUN_REASON'] or none,
            'env_vars': run['env_vars'] or none,
            'dbt_vars': run['dbt_vars'] or none,
            'invocation_args': args,
            'dbt_custom_envs': run['custom_envs'] or {},
            'invocation_command': command,
            'selection': dbt_artifacts.selection_text(args['select'] or args['models']),
            'exclusion': dbt_artifacts.selection_text(args['exclude']),
            'selector': args['selector'] or args['selector_name'] or none,
            'result_count': executions | rejectattr('resource_type', 'eq', 'operation') | list | length,
            'failed_count': failed_count,
            'orchestrator': job['orchestrator'],
            'job_name': job['job_name'],
            'job_url': job['job_url'],
            'task_id': job['task_id'],
            'attempt': job['attempt'],
            'logical_date': job['logical_date'],
            'git_sha': job['git_sha'],
            'is_retry': (job['attempt'] or 1) > 1 or dbt_artifacts.is_retry_command(command or ''),
            'recorded_by': run['recorded_by'],
            'critical_path': path,
            'critical_path_seconds': path | sum(attribute='seconds'),
        },
    }) %}
{% endmacro %}


{% macro selection_text(selection) %}
    {% do return((selection if selection is string else (selection or []) | join(' ')) or none) %}
{% endmacro %}


{# `dbt retry` reports the original command everywhere but on the command line. #}
{% macro is_retry_command(command) %}
    {% set commands = modules.re.findall('\\s(retry|run|build|test|seed|snapshot|source|run-operation)(?=\\s|$)', command) %}
    {% do return(commands[:1] == ['retry']) %}
{% endmacro %}
