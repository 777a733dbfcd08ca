with runs as (
    select
        *,
        row_number() over (partition by job_id order by run_started_at desc, job_run_id desc) as recency,
        row_number() over (
            partition by job_id, outcome in ('success', 'warn') order by run_started_at desc, job_run_id desc
        ) as recency_of_its_like
    from {{ dbt_artifacts.our('fct_dbt__job_run_outcomes') }}
),

{% set is_good = "outcome in ('success', 'warn')" %}
jobs as (
    select
        job_id,
        {% for name in ['first_command', 'orchestrator', 'job_run_id', 'run_started_at', 'outcome', 'unended_step'] %}
        max(case when recency = 1 then {{ name }} end) as {{ name }},
        {% endfor %}
        max(case when {{ is_good }} then run_started_at end) as last_success_at,
        max(case when {{ is_good }} and recency_of_its_like = 1 then usual_steps end) as usual_steps,
        max(case when {{ is_good }} and recency_of_its_like = 1 then usual_step_count end) as usual_step_count,
        avg(case when {{ is_good }} and recency_of_its_like <= 10 then running_seconds end) as usual_seconds
    from runs
    group by job_id
)

select
    jobs.job_id,
    lives.project_name,
    lives.target_name,
    lives.job_name,
    jobs.first_command,
    jobs.orchestrator,
    lives.owner_name,
    jobs.usual_steps,
    jobs.usual_step_count,
    jobs.usual_seconds,
    lives.cadence_seconds,
    lives.is_stated as is_cadence_stated,
    jobs.job_run_id as latest_job_run_id,
    jobs.run_started_at as latest_run_at,
    jobs.outcome as latest_outcome,
    jobs.unended_step,
    jobs.last_success_at,
    case when lives.retired_at is null then lives.due_at end as next_due_at,
    lives.is_late and lives.retired_at is null as is_overdue,
    lives.retired_at is not null as is_retired
from jobs
inner join {{ dbt_artifacts.our('int_dbt__job_lives') }} as lives on jobs.job_id = lives.job_id
where lives.is_last_run
