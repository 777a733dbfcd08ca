{#
    Records what only Airflow knows of a DAG run, each as an invocation of its task:
    - a failed task whose latest record is no failure, as when dbt was killed;
    - a task without dbt, whose failure was recorded, and which has since succeeded;
    - the nodes of the tasks that were held back, as skipped.
#}
{% macro record_task_states(_, progress) %}
    {%- set parts = [] %}
    {%- for number in range(100) %}{% do parts.append(env_var('DBT_ARTIFACTS_TASKS_' ~ number, '')) %}{% endfor %}
    {%- set given, settings = fromjson(parts | join), dbt_artifacts.capture_settings() %}
    {%- set own = dbt_artifacts.capture_run([], settings) %}
    {%- set job = dbt_artifacts.job_context(own) %}
    {%- if dbt_artifacts.why_no_log() or not dbt_artifacts.has_log_table(dbt_artifacts.log_relation('invocations')) %}
        {%- do return({'obstacle': 'the hooks have made no log for this target.'}) %}
    {%- endif %}

    {%- set store = dbt_artifacts.open_log(progress) %}
    {%- set sql %}
        select {{ dbt_artifacts.field('detail', 'task_id') }}, dbt_command, outcome
        from {{ store['relations']['invocations'] }}
        where run_started_at >= {{ dbt_artifacts.time_literal(dbt_artifacts.utc_text(own['started_at'], -8)) }}
            and job_run_id = {{ dbt_artifacts.name_literal(job['job_run_id'], store) }}
        order by run_started_at
    {% endset %}
    {%- set erred = {} %}
    {%- for task_id, command, outcome in dbt_artifacts.read_log(store, ['invocations'], sql) %}
        {%- do erred.update({task_id: command if outcome == 'error' else none}) %}
    {%- endfor %}

    {%- set steps, skipped = [], [] %}
    {%- for task in given['failed'] if not erred[task['task_id']] and not erred[task['reported_by']] %}
        {%- do steps.append([task['task_id'], task['args'], [{
            'unique_id': 'operation.' ~ project_name ~ '.dbt',
            'status': 'error',
            'message': "Airflow's task " ~ task['task_id'] ~ ' failed, and dbt recorded no failure. See its log.',
        }]]) %}
    {%- endfor %}
    {%- set failed_ids = given['failed'] | map(attribute='task_id') | list %}
    {%- for task_id, command in erred.items() if command == 'task' and task_id not in failed_ids %}
        {%- do steps.append([task_id, {'which': 'task'}, []]) %}
    {%- endfor %}
    {%- for node_id in given['held_back'] %}{% do skipped.append({'unique_id': node_id, 'status': 'skipped'}) %}{% endfor %}
    {%- if skipped %}{% do steps.append([job['task_id'], {'which': 'skip'}, skipped]) %}{% endif %}

    {%- set project = steps and dbt_artifacts.capture_project(graph, dbt_artifacts.run_secrets(own, settings), settings) %}
    {%- for task_id, args, results in steps %}
        {%- set obstacle = dbt_artifacts.record_run(store, dict(
            own,
            invocation_id=own['invocation_id'] ~ '-' ~ loop.index,
            args=args,
            custom_envs=dict(own['custom_envs'], JOB_TASK_ID=task_id, JOB_ATTEMPT='1'),
            is_interrupted=false,
            results=results
        ), project, settings) %}
        {%- if obstacle %}{% do return({'obstacle': obstacle}) %}{% endif %}
    {%- endfor %}
    {%- do return({'obstacle': none}) %}
{%- endmacro %}
