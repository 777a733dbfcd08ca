{% set ratio, min_seconds = dbt_artifacts.regression_thresholds() %}
{% set in_order = 'partition by series order by started' %}
{% set same_slot = 'partition by series, slot order by started' %}
{% set daily = 'partition by series, is_first_of_day order by started' %}
{% set by_day = 'partition by series, is_first_of_day order by day_number range between' %}
{% set last_week = by_day ~ ' 6 preceding and current row' %}
{% set older_weeks = by_day ~ ' 34 preceding and 14 preceding' %}
{% set earlier_weeks = by_day ~ ' 34 preceding and 7 preceding' %}

with builds as (
    select
        builds.series,
        builds.project_name,
        builds.target_name,
        builds.job_id,
        builds.job_name,
        builds.node_id,
        builds.job_run_id,
        builds.git_sha,
        builds.run_started_at,
        builds.version_hash,
        cast(floor({{ dbt_artifacts.epoch('builds.run_started_at') }}) as bigint) as started,
        builds.total_node_runtime as seconds,
        ln(builds.total_node_runtime + 0.001) as log_seconds,
        cast(builds.rows_affected as {{ dbt_artifacts.sql_type('float') if execute }}) as row_count,
        regressions.baseline_seconds,
        regressions.likely_cause
    from {{ dbt_artifacts.our('int_dbt__builds') }} as builds
    left join {{ dbt_artifacts.our('int_dbt__regressions') }} as regressions
        on builds.command_invocation_id = regressions.command_invocation_id and builds.node_id = regressions.node_id
),

neighbours as (
    select
        *,
        cast(floor(started / 86400.0) as bigint) as day_number,
        lead(seconds) over ({{ in_order }}) as next_seconds,
        lead(seconds, 2) over ({{ in_order }}) as third_seconds,
        lead(row_count) over ({{ in_order }}) as next_row_count,
        lag(version_hash) over ({{ in_order }}) as earlier_version_hash,
        abs(log_seconds - lag(log_seconds) over ({{ in_order }})) as jitter,
        avg(log_seconds) over ({{ in_order }} range between 72000 preceding and current row) as log_level,
        case
            when
                lag(row_count, 3) over ({{ in_order }}) is not null
                and started - min(started) over (partition by series) >= 86400
                then min(row_count) over ({{ in_order }} rows between unbounded preceding and 1 preceding)
        end as fewest_rows,
        floor(started / 86400.0) > coalesce(floor(lag(started) over ({{ in_order }}) / 86400.0), 0) as is_first_of_day,
        max(seconds) over (partition by series) as most_seconds,
        max(row_count) over (partition by series) as most_rows,
        count(*) over (partition by series) * 28800
        > 86400 + max(started) over (partition by series) - min(started) over (partition by series) as is_frequent
    from builds
),

-- A build is compared with the same day of earlier weeks, and the same hour if there are several a day.
slotted as (
    select
        *,
        mod(day_number, 7) + case
            when is_frequent then 7 * mod(cast(floor(started / 3600.0) as bigint), 24) else 0
        end as slot
    from neighbours
    where most_seconds >= {{ [min_seconds, 2] | min }} or most_rows >= 20
),

rhythms as (
    select
        *,
        {% for name in ['seconds', 'row_count'] %}
        {% set three = ' over (' ~ same_slot ~ ' rows between 3 preceding and 1 preceding)' %}
        -- The median of three, or else the one that leaves more room.
        case
            when count({{ name }}){{ three }} = 3
                then sum({{ name }}){{ three }} - min({{ name }}){{ three }} - max({{ name }}){{ three }}
            else {{ 'max' if name == 'seconds' else 'min' }}({{ name }}){{ three }}
        end as slot_{{ name }},
        {% endfor %}
        log_level - lag(log_level) over (partition by series, is_first_of_day, mod(day_number, 7) order by started)
            as growth,
        exp(3 * coalesce(avg(case when jitter > 0.7 then 0.7 else jitter end) over (
            {{ in_order }} rows between 30 preceding and 1 preceding
        ), 0)) as noise_ratio,
        least(seconds, coalesce(next_seconds, 0)) as held_seconds
    from slotted
),

marks as (
    select
        *,
        -- One slow build is noise, unless the node was edited. Among frequent builds so are two, unless far slower.
        case
            when baseline_seconds is null or seconds < coalesce(slot_seconds, 0) * {{ 0.75 * ratio }} then 0
            when likely_cause in ('code', 'config', 'compiled_sql') and seconds >= baseline_seconds * noise_ratio
                then 1
            when held_seconds < {{ 0.9 * ratio }} * greatest(baseline_seconds, coalesce(slot_seconds, 0) * 0.9) then 0
            when held_seconds < baseline_seconds * noise_ratio then 0
            when not is_frequent or held_seconds >= baseline_seconds * {{ 2 * ratio }} then 1
            when third_seconds >= baseline_seconds * case
                when slot_seconds is null then {{ 1.5 * ratio }} else {{ 0.8 * ratio }}
            end then 1
            else 0
        end as is_slow,
        coalesce(slot_row_count, fewest_rows) as usual_rows,
        -- In a first week, it takes two in a row, and a weekend does not count.
        case
            when coalesce(slot_row_count, fewest_rows, 0) < 20 or row_count is null then 0
            when slot_row_count is not null then case when row_count <= 0.2 * slot_row_count then 1 else 0 end
            when
                row_count <= 0.2 * fewest_rows and next_row_count <= 0.2 * fewest_rows
                and {{ dbt_artifacts.weekday('started') }} < 5
                then 1
            else 0
        end as is_low,
        -- Whole weeks are compared, so that a weekly rhythm cancels. Each day's first build stands for it.
        avg(log_level) over ({{ last_week }}) as recent_level,
        min(log_level) over ({{ daily }} rows between 2 preceding and current row) as least_recent_level,
        case
            when count(*) over ({{ older_weeks }}) >= 5 then avg(log_level) over ({{ older_weeks }})
            when count(*) over ({{ earlier_weeks }}) >= 4 then avg(log_level) over ({{ earlier_weeks }})
        end as usual_level,
        case
            when count(growth) over ({{ last_week }}) >= 4 then
                (sum(growth) over ({{ last_week }}) - max(growth) over ({{ last_week }}))
                / (count(growth) over ({{ last_week }}) - 1)
        end as steady_growth,
        abs(growth - lag(growth) over ({{ daily }})) as growth_jitter
    from rhythms
),

onsets as (
    select
        *,
        is_slow > coalesce(lag(is_slow) over ({{ in_order }}), 0) as starts_slow,
        case when is_low > coalesce(lag(is_low) over ({{ in_order }}), 0) then 1 else 0 end as starts_low,
        avg(case when growth_jitter > 0.8 then 0.8 else growth_jitter end)
            over ({{ by_day }} 26 preceding and current row) as noise,
        count(growth_jitter) over ({{ by_day }} 26 preceding and current row) as noise_count
    from marks
)

select
    series,
    project_name,
    target_name,
    job_id,
    job_name,
    node_id,
    job_run_id,
    git_sha,
    run_started_at,
    version_hash,
    earlier_version_hash,
    seconds,
    next_seconds,
    row_count,
    likely_cause,
    case when starts_slow then baseline_seconds end as node_slower,
    -- A load that is often empty has not dropped.
    case
        when
            starts_low = 1 and sum(starts_low) over ({{ in_order }} rows between 60 preceding and current row)
            <= case when slot_row_count is null then 1 else 2 end
            then usual_rows
    end as rows_dropped,
    -- Little history makes the noise uncertain, so the bar is higher.
    case
        when
            is_first_of_day and steady_growth >= 0.15 and least_recent_level - usual_level >= 0.3
            and recent_level - usual_level >= greatest(0.3, noise * (1.0 + 7.0 / nullif(noise_count, 0)))
            and exp(recent_level) - exp(usual_level) >= {{ min_seconds / 5 }}
            then exp(usual_level)
    end as node_creeping
from onsets
