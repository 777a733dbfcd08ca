{% set results = dbt_artifacts.our('stg_dbt__results') %}

with invocations as (
    select
        *,
        row_number() over (
            partition by job_run_id, project_name, target_name, task_id order by run_started_at desc, upload_id desc
        ) as recency_in_task,
        row_number() over (
            partition by job_run_id, project_name, target_name, task_id, dbt_command, selection, selector
            order by run_started_at desc, upload_id desc
        ) as recency_of_command
    from {{ dbt_artifacts.our('invocations') }}
),

work_done as (
    select
        command_invocation_id,
        count(*) as execution_count,
        sum(total_node_runtime) as total_node_runtime,
        max(query_completed_at) as last_completed_at
    from {{ results }}
    where resource_type <> 'operation'
    group by command_invocation_id
),

-- Only a node that had trouble needs its results put in order, and those are few.
troubled as (
    select distinct
        job_run_id,
        node_key
    from {{ results }}
    where outcome not in ('success', 'idle')
),

troubled_results as (
    select
        results.job_run_id,
        results.outcome,
        -- Being skipped mends nothing.
        row_number() over (
            partition by results.job_run_id, results.node_key
            order by case when results.outcome = 'skipped' then 1 else 0 end, results.run_started_at desc
        ) as recency
    from {{ results }} as results
    inner join troubled on results.job_run_id = troubled.job_run_id and results.node_key = troubled.node_key
    inner join invocations on results.command_invocation_id = invocations.command_invocation_id
    -- A project hook that succeeds leaves no result, so the task's next invocation supersedes its failure.
    where results.resource_type <> 'operation' or invocations.recency_in_task = 1
),

trouble as (
    select
        job_run_id,
        count(case when outcome = 'error' then 1 end) as failed_count,
        count(case when outcome = 'warn' then 1 end) as warned_count,
        count(case when outcome = 'skipped' then 1 end) as skipped_count
    from troubled_results
    where recency <= 1
    group by job_run_id
),

jobs as (
    select
        invocations.job_run_id,
        min(invocations.project_name) as project_name,
        min(invocations.target_name) as target_name,
        min(invocations.orchestrator) as orchestrator,
        min(invocations.job_name) as job_name,
        min(invocations.job_url) as job_url,
        min(invocations.git_sha) as git_sha,
        min(invocations.run_started_at) as run_started_at,
        max(coalesce(invocations.run_completed_at, work_done.last_completed_at)) as run_completed_at,
        count(*) as invocation_count,
        count(case when invocations.is_retry then 1 end) as retry_count,
        -- An invocation that was cut short is an error with no failed node. Only running it again mends that.
        count(case
            when invocations.outcome = 'error' and invocations.failed_count = 0 and invocations.recency_of_command = 1
                then 1
        end) as interrupted_count,
        coalesce(sum(work_done.execution_count), 0) as execution_count,
        sum(work_done.total_node_runtime) as total_node_runtime,
        max({{ dbt_artifacts.field('invocations.detail', 'critical_path_seconds', 'float') }}) as critical_path_seconds
    from invocations
    left join work_done on invocations.command_invocation_id = work_done.command_invocation_id
    group by invocations.job_run_id
)

select
    jobs.job_run_id,
    jobs.project_name,
    jobs.target_name,
    jobs.orchestrator,
    jobs.job_name,
    jobs.job_url,
    jobs.git_sha,
    jobs.run_started_at,
    jobs.run_completed_at,
    {{ dbt_artifacts.expression(
        'seconds_between', 'jobs.run_started_at', 'jobs.run_completed_at'
    ) }} as elapsed_seconds,
    case
        when trouble.failed_count > 0 or jobs.interrupted_count > 0 then 'error'
        when trouble.warned_count > 0 then 'warn'
        else 'success'
    end as outcome,
    jobs.invocation_count,
    jobs.retry_count,
    cast(jobs.execution_count as bigint) as execution_count,
    coalesce(trouble.failed_count, 0) as failed_count,
    coalesce(trouble.warned_count, 0) as warned_count,
    coalesce(trouble.skipped_count, 0) as skipped_count,
    jobs.total_node_runtime,
    jobs.critical_path_seconds
from jobs
left join trouble on jobs.job_run_id = trouble.job_run_id
