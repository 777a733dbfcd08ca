{% set in_order = "partition by exposure_key order by since, harm, node_id" %}
{% set for_ever = dbt_artifacts.fixed_time('9999-01-01T00:00:00') %}
{% set spell = 'partition by exposure_key, spell_number' %}

with sides as (
    select true as is_age
    union all
    select false as is_age
),

harms as (
    select
        upstream.*,
        case when sides.is_age then upstream.stale_at else upstream.opened_at end as since,
        case when sides.is_age then {{ for_ever }} else coalesce(upstream.ended_at, {{ for_ever }}) end as until,
        sides.is_age
    from {{ dbt_artifacts.our('int_dbt__exposure_upstream') }} as upstream
    cross join sides
    where
        (sides.is_age and upstream.stale_at < {{ dbt_artifacts.present() }})
        or (not sides.is_age and upstream.harm is not null)
),

-- Harms that overlap are one spell.
linked as (
    select
        *,
        case
            when max(until) over ({{ in_order }} rows between unbounded preceding and 1 preceding) >= since then 0
            else 1
        end as opens
    from harms
),

numbered as (
    select
        *,
        sum(opens) over ({{ in_order }}, opens desc rows between unbounded preceding and current row) as spell_number
    from linked
),

spells as (
    select
        *,
        node_id as harming_id,
        max(until) over ({{ spell }}) as spell_until,
        nullif(first_value(coalesce(ended_how, '')) over ({{ spell }} order by until desc), '') as spell_ended_how,
        max(case when is_age then since else last_seen_at end) over ({{ spell }}) as spell_seen_at,
        first_value(last_job_run_id) over ({{ spell }} order by coalesce(last_seen_at, since) desc) as spell_job_run_id
    from numbered
)

select
    {{ dbt_artifacts.incident_columns(
        kind="'exposure_unhealthy'", subject='exposure_key', node_id='exposure_id', opened_at='since',
        opened_job_run_id='case when not is_age then opened_job_run_id end',
        last_seen_at='spell_seen_at', last_job_run_id='spell_job_run_id',
        ended_at='nullif(spell_until, ' ~ for_ever ~ ')', ended_how='spell_ended_how',
        likely_cause="case when is_age then 'stale' else harm end", git_sha=none, cause_node_id='harming_id',
        usual_value=none, latest_value=none
    ) }}
from spells
where opens = 1
