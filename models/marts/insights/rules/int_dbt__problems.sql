{% set by_test = 'partition by node_key order by run_started_at' %}
{% set spell = 'partition by node_key, spell_number' %}

with flips as (
    select
        *,
        case when lag(flaky_until) over ({{ by_test }}) >= run_started_at then 0 else 1 end as opens
    from {{ dbt_artifacts.our('int_dbt__test_flips') }}
    where flaky_until is not null
),

numbered_flips as (
    select
        *,
        sum(opens) over ({{ by_test }} rows between unbounded preceding and current row) as spell_number
    from flips
),

flaky_spells as (
    select
        flips.*,
        steps.job_id,
        steps.job_name
    from (
        select
            *,
            max(flaky_until) over ({{ spell }}) as spell_until,
            max(run_started_at) over ({{ spell }}) as last_seen_at,
            first_value(job_run_id) over ({{ spell }} order by run_started_at desc) as last_job_run_id
        from numbered_flips
    ) as flips
    inner join {{ dbt_artifacts.our('int_dbt__steps') }} as steps
        on flips.command_invocation_id = steps.command_invocation_id
    where flips.opens = 1
)

select
    {{ dbt_artifacts.incident_columns(
        kind="case outcome when 'error' then 'node_failed' when 'warn' then 'node_warned' else 'node_skipped' end",
        subject="node_key || '|' || place", likely_cause='changed_part', cause_node_id=none, usual_value=none,
        latest_value=none
    ) }}
from {{ dbt_artifacts.our('int_dbt__node_problems') }}
union all
select
    {{ dbt_artifacts.incident_columns(
        kind="'job_overdue'", subject='job_id || job_run_id', node_id=none, opened_at='due_at', opened_job_run_id=none,
        last_seen_at='coalesce(next_started_at, ' ~ dbt_artifacts.present() ~ ')',
        last_job_run_id='job_run_id', ended_at='next_started_at', ended_how="'resolved'", likely_cause=none,
        git_sha=none, cause_node_id=none, usual_value='cadence_seconds', latest_value=none
    ) }}
from {{ dbt_artifacts.our('int_dbt__job_lives') }}
where is_late and retired_at is null
union all
select
    {{ dbt_artifacts.incident_columns(
        kind="'test_flaky'", subject='node_key', opened_at='run_started_at', opened_job_run_id='job_run_id',
        ended_at='case when spell_until < last_run_at then spell_until end', ended_how="'resolved'", likely_cause=none,
        git_sha=none, cause_node_id=none, usual_value=none, latest_value=none
    ) }}
from flaky_spells
{% for rule in ['job_problems', 'shifts', 'exposure_problems'] %}
union all
select * from {{ dbt_artifacts.our('int_dbt__' ~ rule) }}
{% endfor %}
