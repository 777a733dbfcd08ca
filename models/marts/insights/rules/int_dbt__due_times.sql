{% set cadences = dbt_artifacts.our('int_dbt__cadences') %}
{% set day, week = 86400, 604800 %}

-- Only a job's last run, and a run that was followed by a long gap, matter here.
with waits as (
    select
        *,
        started + cadence + grace as deadline,
        case when started + cadence + grace - first_started < {{ week }} then {{ day }} else {{ week }} end as period
    from {{ cadences }}
    where next_started is null or next_started > started + cadence + grace
),

rests as (
    select
        job_id,
        started as rested,
        next_started as resumed
    from {{ cadences }}
    where next_started - started between greatest(1.2 * coalesce(cadence, 0), 900) and {{ 6 * day }}
),

-- A job rests if it did at this time in earlier weeks or, in its first week, on an earlier day.
{% set shift = 'ceil((waits.deadline - rests.resumed) / waits.period) * waits.period' %}
compared as (
    select
        waits.*,
        count(rests.job_id) over (partition by waits.job_id, waits.job_run_id) as rest_count,
        rests.resumed + {{ shift }} as resumes,
        row_number() over (partition by waits.job_id, waits.job_run_id order by rests.resumed + {{ shift }})
            as copy_number
    from waits
    left join rests
        on
            waits.job_id = rests.job_id
            and waits.started >= rests.resumed
            and waits.deadline - rests.resumed <= {{ 3 * week }}
            and rests.resumed - rests.rested > waits.cadence + waits.grace
            and rests.resumed - rests.rested < waits.period
            and waits.deadline - {{ shift }} > rests.rested
),

expected as (
    select
        *,
        case
            when rest_count >= case when deadline - first_started >= {{ 2 * week + day }} then 2 else 1 end
                then resumes
            -- Its first night is yet to show whether it rests.
            when deadline - first_started < {{ day }} and not is_stated then first_started + {{ day }}
        end as rest_ends
    from compared
    where copy_number <= 1
)

-- The same goes for its first weekend.
{% set weekday = dbt_artifacts.weekday('coalesce(rest_ends, started + cadence)') %}
{% set due %}
coalesce(rest_ends, started + cadence) + case
    when period = {{ day }} and not works_weekends and not is_stated and {{ weekday }} >= 5
        then (7 - {{ weekday }}) * {{ day }}
    else 0
end
{% endset %}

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
    is_stated,
    cadence,
    {{ due }} as due,
    -- The clocks may have changed since the last rest.
    {{ due }} + grace + case when rest_ends is null then 0 else 3600 end as overdue
from expected
