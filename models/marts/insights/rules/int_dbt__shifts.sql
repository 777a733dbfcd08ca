{% set kinds = ['node_slower', 'node_creeping', 'rows_dropped'] %}
{% set in_order = 'partition by series, kind order by run_started_at' %}
{% set so_far = in_order ~ ' rows between unbounded preceding and current row' %}
{% set shift = 'partition by series, kind, shift_number' %}
{% set versions = dbt_artifacts.our('src_dbt__node_versions') %}

with signals as (
    select
        *,
        count(coalesce({{ kinds | join(', ') }})) over (partition by series) as signal_count
    from {{ dbt_artifacts.our('int_dbt__build_signals') }}
),

kinds as (
    {% for kind in kinds %}
    select '{{ kind }}' as kind
    {{ 'union all' if not loop.last }}
    {% endfor %}
),

marked as (
    select
        signals.*,
        kinds.kind,
        case kinds.kind
            {% for kind in kinds %}
            when '{{ kind }}' then signals.{{ kind }}
            {% endfor %}
        end as usual_here,
        case when kinds.kind = 'rows_dropped' then signals.row_count else signals.seconds end as measure
    from signals
    cross join kinds
    where signals.signal_count > 0
),

numbered as (
    select
        *,
        count(usual_here) over ({{ so_far }}) as signal_number
    from marked
),

-- Each build is held against what was usual before the last signal.
compared as (
    select
        *,
        max(usual_here) over (partition by series, kind, signal_number) as usual,
        min(run_started_at) over (partition by series, kind, signal_number) as signalled_at
    from numbered
    where signal_number > 0
),

judged as (
    select
        *,
        case
            when run_started_at = signalled_at then null
            when run_started_at > {{ dbt_artifacts.later('signalled_at', dbt_artifacts.fortnight()) }} then null
            when kind = 'rows_dropped' then case when row_count >= 0.5 * usual then run_started_at end
            when seconds <= usual * 1.3 and version_hash <> earlier_version_hash then run_started_at
            when kind = 'node_slower' and seconds <= usual * 1.1 then run_started_at
            when seconds <= usual * 1.3 and next_seconds <= usual * 1.3 and kind = 'node_slower' then run_started_at
            when seconds <= usual * 1.1 and next_seconds <= usual * 1.1 then run_started_at
        end as recovered_at
    from compared
),

stretches as (
    select
        *,
        min(recovered_at) over (partition by series, kind, signal_number) as first_recovered_at,
        {{ dbt_artifacts.later('signalled_at', dbt_artifacts.fortnight()) }} as normal_at
    from judged
),

-- A signal that comes before the last has ended belongs to the same shift.
linked as (
    select
        *,
        case
            when usual_here is null then 0
            when lag(coalesce(first_recovered_at, normal_at)) over ({{ in_order }}) > run_started_at then 0
            else 1
        end as opens
    from stretches
    where run_started_at < coalesce(first_recovered_at, normal_at)
),

shifts as (
    select
        *,
        sum(opens) over ({{ so_far }}) as shift_number
    from linked
),

whole as (
    select
        *,
        max(first_recovered_at) over ({{ shift }}) as resolved_at,
        case
            when kind = 'rows_dropped' then min(normal_at) over ({{ shift }})
            else max(normal_at) over ({{ shift }})
        end as new_normal_at,
        max(run_started_at) over ({{ shift }}) as last_seen_at,
        first_value(job_run_id) over ({{ shift }} order by run_started_at desc) as last_job_run_id,
        first_value(measure) over ({{ shift }} order by run_started_at desc) as last_measure
    from shifts
),

explained as (
    select
        whole.*,
        whole.node_id as shifted_node_id,
        case
            when whole.kind = 'node_slower' then whole.likely_cause
            when whole.kind = 'rows_dropped' then {{ dbt_artifacts.changed_part('later', 'earlier', 'false') }}
        end as cause,
        whole.resolved_at <= whole.new_normal_at as is_resolved
    from whole
    left join {{ versions }} as later on whole.version_hash = later.version_hash
    left join {{ versions }} as earlier on whole.earlier_version_hash = earlier.version_hash
    where whole.opens = 1
)

select
    {{ dbt_artifacts.incident_columns(
        subject='series', node_id='shifted_node_id', opened_at='run_started_at', opened_job_run_id='job_run_id',
        ended_at='case when is_resolved then resolved_at when new_normal_at <= ' ~ dbt_artifacts.present()
            ~ ' then new_normal_at end',
        ended_how="case when is_resolved then 'resolved' else 'new_normal' end",
        likely_cause='cause', cause_node_id=none, usual_value='usual', latest_value='last_measure'
    ) }}
from explained
