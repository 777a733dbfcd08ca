{% set in_order = 'partition by job_id order by started, job_run_id' %}
{% set so_far = in_order ~ ' rows between unbounded preceding and current row' %}
{% set lately = in_order ~ ' rows between 19 preceding and current row' %}

with runs as (
    select
        job_id,
        job_run_id,
        {% for name in ['project_name', 'target_name', 'scope_key', 'job_name', 'given_name'] %}
        min({{ name }}) as {{ name }},
        {% endfor %}
        min(run_started_at) as run_started_at,
        min({{ dbt_artifacts.epoch('run_started_at') }}) as started,
        -- Without the start hook, that is how long a run stays unseen.
        {{ dbt_artifacts.seconds('min(run_started_at)', 'min(run_completed_at)') }} as first_step_seconds
    from {{ dbt_artifacts.our('int_dbt__steps') }}
    group by job_id, job_run_id
),

gaps as (
    select
        *,
        started - lag(started) over ({{ in_order }}) as gap,
        {% for back in [1, 2] %}
        abs(
            started - lag(started) over ({{ in_order }})
            - lag(started, {{ back }}) over ({{ in_order }}) + lag(started, {{ back + 1 }}) over ({{ in_order }})
        ) as change_{{ back }},
        {% endfor %}
        lead(started) over ({{ in_order }}) as next_started,
        min(started) over ({{ so_far }}) as first_started,
        max({{ dbt_artifacts.weekday('started') }}) over ({{ so_far }}) >= 5 as works_weekends
    from runs
),

-- A gap that repeats one of the two before it is evidence of a schedule, and more so if it does to the minute.
evidence as (
    select
        *,
        case
            when change_1 is null then null
            when gap < 240 then 0
            when least(change_1, coalesce(change_2, change_1)) <= 0.02 * gap + least(60, 0.03 * gap) then 3
            when least(change_1, coalesce(change_2, change_1)) <= least(0.25 * gap, 0.1 * gap + 600) then 1
            else 0
        end as points,
        3600 * {{ dbt_artifacts.stated_for_job('cadence_hours') }} as stated_cadence
    from gaps
),

learnt as (
    select
        *,
        nullif(coalesce(stated_cadence, case
            when
                sum(points) over ({{ lately }}) >= 6
                and count(nullif(points, 0)) over ({{ lately }}) >= 0.5 * count(points) over ({{ lately }})
                and started - first_started >= 7200
                then avg(case when points > 0 then gap end) over ({{ lately }})
        end), 0) as cadence,
        coalesce(avg(first_step_seconds) over ({{ lately }}), 0) as unseen_seconds
    from evidence
)

select
    project_name,
    target_name,
    scope_key,
    job_id,
    job_name,
    given_name,
    job_run_id,
    run_started_at,
    started,
    next_started,
    first_started,
    works_weekends,
    stated_cadence is not null as is_stated,
    cadence,
    case when cadence is not null then greatest(least(cadence, 10800), 900, cadence / 8) + unseen_seconds end as grace
from learnt
