{# The orchestrators whose name for a job may cover several schedules, as an SQL list. #}
{% macro broad_orchestrators() %}
    {%- do return("('azure_pipelines', 'circleci', 'dagster', 'github_actions', 'gitlab')") %}
{%- endmacro %}


{# What the var `dbt_artifacts_jobs` states for the row's `job_id` or `job_name`, or null. #}
{% macro stated_for_job(key) %}
    {%- if not execute %}{% do return('') %}{% endif %}
    {%- set jobs, cases = var('dbt_artifacts_jobs', none) or {}, [] %}
    {%- do dbt_artifacts.check_stated_jobs(jobs) %}
    {%- for name, job in (jobs | dictsort if dbt_artifacts.dialect() else []) if key in job %}
        {%- set value = dbt_artifacts.text_literal(job[key]) if key == 'owner' else job[key] | float %}
        {%- do cases.append('when ' ~ dbt_artifacts.text_literal(name) ~ ' in (job_id, job_name) then ' ~ value) %}
    {%- endfor %}
    {%- do return(
        'cast(' ~ ('case ' ~ cases | join(' ') ~ ' end' if cases else 'null') ~ ' as '
        ~ dbt_artifacts.sql_type('text' if key == 'owner' else 'float') ~ ')'
    ) %}
{%- endmacro %}


{% macro check_stated_jobs(jobs) %}
    {%- for job in (jobs.values() if jobs is mapping else [none]) if job is not mapping
        or job | reject('in', ['cadence_hours', 'retired', 'owner']) | list
        or job.get('retired', false) is not boolean
        or not modules.re.match('[0-9]{1,6}(\\.[0-9]+)?$', job.get('cadence_hours', 0) ~ '') %}
        {%- do exceptions.raise_compiler_error(
            'The var dbt_artifacts_jobs must give the names of jobs, each with any of `cadence_hours` (a number), '
            ~ '`retired` (true or false) and `owner`. For example: {nightly: {cadence_hours: 24}}.'
        ) %}
    {%- endfor %}
{%- endmacro %}


{# The columns that each rule gives an incident, as a select list. An argument is a column's SQL, or none for null. #}
{% macro incident_columns() %}
    {%- set columns = [] %}
    {%- for name in [
        'kind', 'subject', 'project_name', 'target_name', 'job_id', 'job_name', 'node_id', 'opened_at',
        'opened_job_run_id', 'last_seen_at', 'last_job_run_id', 'ended_at', 'ended_how', 'likely_cause', 'git_sha',
        'cause_node_id', 'usual_value', 'latest_value',
    ] %}
        {%- set type = dbt_artifacts.sql_type('float' if '_value' in name else 'text') if execute and name in kwargs %}
        {%- do columns.append((kwargs[name] or 'cast(null as ' ~ type ~ ')') ~ ' as ' ~ name
            if name in kwargs else name) %}
    {%- endfor %}
    {%- do return(columns | join(',\n    ')) %}
{%- endmacro %}
