{% set now = dbt_artifacts.epoch(dbt_artifacts.present()) %}
{% set by_name = "partition by scope_key, given_name, next_started is null order by first_started, job_id" %}

with waits as (
    select
        *,
        lead(first_started) over ({{ by_name }}) as heir_started,
        lead(cadence) over ({{ by_name }}) as heir_cadence
    from {{ dbt_artifacts.our('int_dbt__due_times') }}
),

ends as (
    select
        *,
        case
            when next_started is not null then null
            when {{ dbt_artifacts.stated_for_job('retired') }} = 1 then started
            -- Its first command was edited: a new job took its next turn, under its name or on its schedule.
            when
                heir_started > started and heir_started between due - cadence / 4 and overdue
                and (given_name is not null or abs(heir_cadence - cadence) <= cadence / 10)
                then heir_started
            when cadence is null and given_name is null and started + {{ dbt_artifacts.fortnight() }} < {{ now }}
                then started + {{ dbt_artifacts.fortnight() }}
        end as retired
    from waits
)

select
    project_name,
    target_name,
    job_id,
    job_name,
    job_run_id,
    run_started_at,
    next_started is null as is_last_run,
    cadence is null and given_name is null as is_by_hand,
    is_stated,
    cadence as cadence_seconds,
    {{ dbt_artifacts.from_epoch('round(due)') }} as due_at,
    coalesce(overdue < coalesce(next_started, {{ now }}), false) as is_late,
    {{ dbt_artifacts.from_epoch('next_started') }} as next_started_at,
    {{ dbt_artifacts.from_epoch('retired') }} as retired_at,
    {{ dbt_artifacts.stated_for_job('owner') }} as owner_name
from ends
