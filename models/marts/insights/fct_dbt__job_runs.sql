select
    job_run_id,
    min(project_name) as project_name,
    min(target_name) as target_name,
    min(orchestrator) as orchestrator,
    min(case when is_named then job_name end) as job_name,
    min(job_url) as job_url,
    min(git_sha) as git_sha,
    min(run_started_at) as run_started_at,
    max(run_completed_at) as run_completed_at,
    {{ dbt_artifacts.seconds('min(run_started_at)', 'max(run_completed_at)') }} as elapsed_seconds,
    case
        {% for outcome in ['error', 'unfinished', 'incomplete', 'running', 'warn'] %}
        when count(case when outcome = '{{ outcome }}' then 1 end) > 0 then '{{ outcome }}'
        {% endfor %}
        else 'success'
    end as outcome,
    {% for name in ['invocation', 'retry', 'execution', 'failed', 'warned', 'skipped'] %}
    cast(sum({{ name }}_count) as bigint) as {{ name }}_count,
    {% endfor %}
    sum(total_node_runtime) as total_node_runtime,
    max(critical_path_seconds) as critical_path_seconds,
    -- The parts of a run may have overlapped.
    least(sum(running_seconds), {{ dbt_artifacts.seconds('min(run_started_at)', 'max(run_completed_at)') }})
        as running_seconds
from {{ dbt_artifacts.our('fct_dbt__job_run_outcomes') }}
group by job_run_id
