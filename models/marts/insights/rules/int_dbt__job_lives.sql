{% set now = dbt_artifacts.epoch(dbt_artifacts.present()) %}

with sides as (
    select true as is_birth
    union all
    select false as is_birth
),

-- Each job stands at its first run, and again just before its next turn, to meet the first job that is born after that.
moments as (
    select
        waits.*,
        sides.is_birth,
        least(coalesce(waits.cadence, 0) / 4, 3600) as leeway,
        coalesce(waits.given_name, cast(round(ln(waits.cadence)) as {{ dbt_artifacts.text_type() }})) as family
    from {{ dbt_artifacts.our('int_dbt__due_times') }} as waits
    cross join sides
    where waits.next_started is null or not sides.is_birth
),

waits as (
    select
        *,
        min(case when is_birth then first_started end) over (
            partition by scope_key, family
            order by case when is_birth then first_started else coalesce(due - leeway, 0) end desc
            rows between unbounded preceding and 1 preceding
        ) as heir_started
    from moments
)

{% set retired %}
case
    when next_started is not null then null
    when {{ dbt_artifacts.stated_for_job('retired') }} = 1 then started
    -- Its first command was edited: a new job took its next turn, under its name or on its schedule.
    when heir_started > started and heir_started <= due + leeway then heir_started
    when cadence is null and given_name is null and started + {{ dbt_artifacts.fortnight() }} < {{ now }}
        then started + {{ dbt_artifacts.fortnight() }}
end
{% endset %}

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
    {{ dbt_artifacts.from_epoch(retired) }} as retired_at,
    {{ dbt_artifacts.stated_for_job('owner') }} as owner_name
from waits
where not is_birth
