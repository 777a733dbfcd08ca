{% set results = dbt_artifacts.our('int_dbt__builds') %}
{% set versions = dbt_artifacts.our('src_dbt__node_versions') %}
{% set ratio, min_seconds = dbt_artifacts.regression_thresholds() %}
{% set baseline_runs = 10 %}
{% set run_date = dbt_artifacts.expression('utc_date', 'run_started_at') %}

-- Sorting all of history is slow. Daily extremes show which days can hold a regression, and only those are sorted.
with days as (
    select
        series,
        {{ run_date }} as run_date,
        count(*) as run_count,
        min(total_node_runtime) as fastest,
        max(total_node_runtime) as slowest
    from {{ results }}
    group by 1, 2
),

days_in_order as (
    select
        *,
        sum(run_count) over (
            partition by series order by run_date rows between unbounded preceding and current row
        ) as runs_so_far,
        min(fastest) over (
            partition by series order by run_date rows between {{ baseline_runs }} preceding and current row
        ) as lowest_baseline
    from days
),

days_before_suspects as (
    select
        *,
        min(case
            when slowest >= lowest_baseline * {{ ratio }} and slowest >= lowest_baseline + {{ min_seconds }}
                then runs_so_far - run_count
        end) over (
            partition by series order by run_date desc rows between unbounded preceding and current row
        ) - runs_so_far as runs_until_suspect_day
    from days_in_order
),

runs as (
    select
        results.*,
        days.runs_so_far - days.run_count + row_number() over (
            partition by days.series, days.run_date
            order by results.run_started_at, results.command_invocation_id
        ) as run_number,
        days.lowest_baseline,
        days.runs_until_suspect_day < 0 as is_on_suspect_day
    from (
        select
            series,
            was_full_refresh,
            job_id,
            job_name,
            project_name,
            target_name,
            node_id,
            resource_type,
            name,
            command_invocation_id,
            job_run_id,
            run_started_at,
            total_node_runtime,
            rows_affected,
            compiled_sql_hash,
            version_hash,
            {{ run_date }} as run_date
        from {{ results }}
    ) as results
    inner join days_before_suspects as days
        on results.series = days.series and results.run_date = days.run_date
    where days.runs_until_suspect_day < {{ baseline_runs }}
),

distances as (
    select {{ range(1, baseline_runs + 1) | join(' as distance union all select ') }} as distance
),

suspects as (
    select
        runs.*,
        runs.run_number - distances.distance as earlier_number
    from runs
    cross join distances
    where
        runs.is_on_suspect_day
        and runs.total_node_runtime >= runs.lowest_baseline * {{ ratio }}
        and runs.total_node_runtime >= runs.lowest_baseline + {{ min_seconds }}
),

-- Each suspect beside each run of its baseline.
pairs as (
    select
        suspects.*,
        earlier.command_invocation_id as earlier_invocation_id,
        earlier.total_node_runtime as earlier_runtime,
        earlier.rows_affected as earlier_rows_affected,
        earlier.compiled_sql_hash as earlier_sql_hash,
        earlier.version_hash as earlier_version_hash,
        count(*) over (partition by suspects.command_invocation_id, suspects.node_id) as baseline_run_count,
        row_number() over (
            partition by suspects.command_invocation_id, suspects.node_id order by earlier.total_node_runtime
        ) as speed_rank,
        row_number() over (
            partition by suspects.command_invocation_id, suspects.node_id, earlier.compiled_sql_hash
            order by earlier.run_number
        ) as sql_use_number
    from suspects
    inner join runs as earlier
        on suspects.series = earlier.series and suspects.earlier_number = earlier.run_number
),

baselines as (
    select
        *,
        avg(case when 2 * speed_rank between baseline_run_count and baseline_run_count + 2 then earlier_runtime end)
            over (partition by command_invocation_id, node_id) as baseline_seconds,
        count(case when sql_use_number = 1 then 1 end) over (partition by command_invocation_id, node_id) as sql_count
    from pairs
    where baseline_run_count >= {{ [dbt_artifacts.number_var('regression_min_runs'), baseline_runs] | min }}
),

-- Causes are sought against the last run of usual speed, so that a slowdown keeps its cause while it lasts.
regressions as (
    select
        *,
        row_number() over (partition by command_invocation_id, node_id order by earlier_number desc) as recency
    from baselines
    where
        total_node_runtime >= baseline_seconds * {{ ratio }}
        and total_node_runtime >= baseline_seconds + {{ min_seconds }}
        and earlier_runtime <= (baseline_seconds + least(total_node_runtime, greatest(
            baseline_seconds * {{ ratio }}, baseline_seconds + {{ min_seconds }}
        ))) / 2
)

select
    regressions.command_invocation_id,
    regressions.job_run_id,
    regressions.project_name,
    regressions.target_name,
    regressions.node_id as node_id,
    regressions.resource_type as resource_type,
    regressions.name as name,
    regressions.run_started_at,
    regressions.was_full_refresh,
    regressions.total_node_runtime,
    regressions.baseline_seconds,
    regressions.baseline_run_count,
    regressions.total_node_runtime / nullif(regressions.baseline_seconds, 0) as ratio,
    coalesce(
        {{ dbt_artifacts.changed_part('slow', 'usual', 'regressions.compiled_sql_hash <> regressions.earlier_sql_hash '
            ~ 'and 2 * regressions.sql_count <= regressions.baseline_run_count + 1') }},
        case
            when
                regressions.rows_affected
                > regressions.earlier_rows_affected * {{ dbt_artifacts.number_var('regression_rows_ratio') }}
                then 'rows'
            else 'unknown'
        end
    ) as likely_cause,
    regressions.rows_affected,
    regressions.earlier_rows_affected as usual_rows_affected,
    regressions.earlier_invocation_id as usual_invocation_id,
    regressions.job_id,
    regressions.job_name
from regressions
left join {{ versions }} as slow on regressions.version_hash = slow.version_hash
left join {{ versions }} as usual on regressions.earlier_version_hash = usual.version_hash
where regressions.recency <= 1
