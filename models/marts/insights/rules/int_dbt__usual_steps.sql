{% set fortnight = 'order by started range between ' ~ dbt_artifacts.fortnight() ~ ' preceding and current row' %}
{% set in_order = 'partition by job_id order by started, run_key' %}

with attempts as (
    select
        *,
        first_value(outcome) over (partition by run_key order by run_started_at desc) as last_outcome
    from {{ dbt_artifacts.our('int_dbt__steps') }}
),

-- A run that stopped at a failure says nothing of the steps after it.
steps as (
    select
        job_id,
        run_key,
        command,
        cast(floor(min({{ dbt_artifacts.epoch('job_started_at') }})) as bigint) as started,
        min(orchestrator) as orchestrator,
        min(graph_id) as graph_id,
        case when row_number() over (partition by run_key order by command) = 1 then 1 else 0 end as run_count
    from attempts
    where last_outcome not in ('error', 'started')
    group by job_id, run_key, command
),

habits as (
    select
        *,
        count(*) over (partition by job_id, command {{ fortnight }}) as times_run,
        sum(run_count) over (partition by job_id {{ fortnight }}) as job_times_run,
        lag(started) over (partition by job_id, command order by started) is null as is_new,
        coalesce(lead(started) over (partition by job_id, command order by started), 9000000000) as next_started
    from steps
),

{% set is_usual = 'times_run >= 3 and times_run >= 0.9 * job_times_run' %}
runs as (
    select
        job_id,
        run_key,
        min(started) as started,
        min(orchestrator) as orchestrator,
        min(graph_id) as graph_id,
        count(case when is_new then 1 end) as new_count,
        count(case when {{ is_usual }} then 1 end) as usual_step_count,
        {{ dbt_artifacts.expression('join_sorted', 'case when ' ~ is_usual ~ ' then command end') }} as usual_steps,
        -- The usual step that stays away longest, after the eleven digits that say until when.
        max(case
            when {{ is_usual }} then cast(10000000000 + next_started as {{ dbt_artifacts.text_type() }}) || command
        end) as absence
    from habits
    group by job_id, run_key
),

-- A step that goes as a new one comes was edited. In Airflow, one that goes with a change of the project was a node's.
absences as (
    select
        *,
        case
            when lead(new_count) over ({{ in_order }}) > 0 then null
            when orchestrator = 'airflow' and lead(graph_id) over ({{ in_order }}) <> graph_id then null
            else cast(least(
                cast(substr(absence, 1, 11) as bigint),
                10000000000 + coalesce(lead(started) over ({{ in_order }}), 0) + {{ dbt_artifacts.fortnight() }}
            ) as {{ dbt_artifacts.text_type() }}) || substr(absence, 12)
        end as missed
    from runs
),

carried as (
    select
        *,
        max(missed) over ({{ in_order }} rows between unbounded preceding and 1 preceding) as longest
    from absences
)

select
    run_key,
    usual_steps,
    usual_step_count,
    case when cast(substr(longest, 1, 11) as bigint) > 10000000000 + started then substr(longest, 12) end
        as missing_step
from carried
