{% set streak = 'streaks.node_key, streaks.place, streaks.outcome, streaks.opened_at' %}

with steps as (
    select
        command_invocation_id,
        job_run_id,
        git_sha,
        job_id,
        job_name,
        run_started_at,
        job_started_at,
        command,
        leg,
        case when outcome <> 'started' then graph_id end as graph_id
    from {{ dbt_artifacts.our('int_dbt__steps') }}
),

streaks as (
    select
        streaks.*,
        opening.job_run_id as opened_job_run_id,
        opening.git_sha as git_sha,
        closing.job_id as job_id,
        closing.job_name as job_name,
        closing.job_run_id as last_job_run_id,
        closing.run_started_at as last_seen_at,
        closing.command as command,
        closing.leg as leg
    from {{ dbt_artifacts.our('int_dbt__node_streaks') }} as streaks
    inner join steps as opening on streaks.opened_invocation_id = opening.command_invocation_id
    inner join steps as closing on streaks.last_invocation_id = closing.command_invocation_id
),

-- What each run of a job covered. Its last run may still be going, so there only the same step counts.
later_runs as (
    select
        job_id as later_job_id,
        job_run_id,
        graph_id,
        leg as later_leg,
        case when job_started_at = max(job_started_at) over (partition by job_id) then command end as only_command,
        job_started_at
    from steps
    where graph_id is not null
),

distinct_runs as (
    select distinct * from later_runs
),

members as (
    select
        members.graph_id,
        versions.node_id as member_id
    from {{ dbt_artifacts.our('src_dbt__graph_members') }} as members
    inner join {{ dbt_artifacts.our('src_dbt__node_versions') }} as versions
        on members.version_hash = versions.version_hash
),

-- A relation is gone once its job runs without its node, or in other schemas only. No graph has unit tests.
judged as (
    select
        streaks.*,
        later.job_started_at,
        max(case
            when streaks.leg <> later.later_leg and streaks.leg <> '' and later.later_leg <> '' then 0
            when members.member_id is not null then 1
            when streaks.resource_type = 'unit_test' and later.only_command is not null then 1
            else 0
        end) over (partition by {{ streak }}, later.job_run_id) as is_kept,
        max(case when coalesce(later.only_command, streaks.command) = streaks.command then 1 else 0 end) over (
            partition by {{ streak }}, later.job_run_id
        ) as is_telling
    from streaks
    left join distinct_runs as later
        on
            streaks.job_id = later.later_job_id and streaks.last_seen_at < later.job_started_at
            and streaks.mended_at is null
    left join members on later.graph_id = members.graph_id and streaks.node_id = members.member_id
),

ranked as (
    select
        streaks.*,
        min(case when streaks.is_kept = 0 and streaks.is_telling = 1 then streaks.job_started_at end) over (
            partition by {{ streak }}
        ) as dropped_at,
        row_number() over (partition by {{ streak }} order by streaks.job_started_at) as copy_number
    from judged as streaks
),

retired_jobs as (
    select
        job_id,
        retired_at
    from {{ dbt_artifacts.our('int_dbt__job_lives') }}
    where retired_at is not null
)

select
    ranked.project_name,
    ranked.target_name,
    ranked.node_key,
    ranked.node_id,
    ranked.resource_type,
    ranked.place,
    ranked.outcome,
    ranked.last_status,
    ranked.job_id,
    ranked.job_name,
    ranked.opened_at,
    ranked.opened_job_run_id,
    ranked.last_seen_at,
    ranked.last_job_run_id,
    coalesce(ranked.mended_at, ranked.dropped_at, case
        when retired_jobs.retired_at is not null then greatest(retired_jobs.retired_at, ranked.last_seen_at)
    end) as ended_at,
    case when ranked.mended_at is null then 'retired' else 'resolved' end as ended_how,
    ranked.changed_part,
    ranked.git_sha
from ranked
left join retired_jobs on ranked.job_id = retired_jobs.job_id
where ranked.copy_number <= 1
