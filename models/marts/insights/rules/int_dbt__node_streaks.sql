{% set results = dbt_artifacts.our('stg_dbt__results') %}
{% set versions = dbt_artifacts.our('src_dbt__node_versions') %}
{% set after_this = 'partition by node_key, place order by run_started_at desc '
    ~ 'rows between unbounded preceding and 1 preceding' %}
{% set among_those_run = "partition by node_key, place, outcome = 'skipped' order by run_started_at" %}
{% set streak = 'partition by node_key, place, outcome, mended_at order by run_started_at' %}

with troubled as (
    select distinct node_key
    from {{ results }}
    where outcome in ('error', 'warn', 'skipped') and resource_type not in ('operation', 'exposure')
),

placed as (
    select
        results.*,
        {{ dbt_artifacts.place_of('results.detail', 'results.node_key') }} as place
    from {{ results }} as results
    inner join troubled on results.node_key = troubled.node_key
    where not results.is_trial
),

-- Only a result on the same relation mends. A warning mends a failure, and any result that ran mends being skipped.
followed as (
    select
        *,
        case outcome
            {% for outcome, unmending in [
                ['warn', "'warn', 'error', 'skipped'"], ['error', "'error', 'skipped'"], ['skipped', "'skipped'"]
            ] %}
            when '{{ outcome }}'
                then min(case when outcome not in ({{ unmending }}) then run_started_at end) over ({{ after_this }})
            {% endfor %}
        end as mended_at,
        lag(version_hash) over ({{ among_those_run }}) as earlier_version_hash,
        -- SQL that differs in every run is no cause.
        lag(compiled_sql_hash) over ({{ among_those_run }}) <> compiled_sql_hash
        and lag(compiled_sql_hash) over ({{ among_those_run }}) = lag(compiled_sql_hash, 2) over ({{ among_those_run }})
            as is_sql_changed
    from placed
),

streaks as (
    select
        *,
        row_number() over ({{ streak }}) as result_number,
        first_value(command_invocation_id) over ({{ streak }} desc) as last_invocation_id,
        first_value(status) over ({{ streak }} desc) as last_status
    from followed
    where outcome in ('error', 'warn', 'skipped')
)

select
    streaks.project_name,
    streaks.target_name,
    streaks.node_key,
    streaks.node_id as node_id,
    streaks.resource_type as resource_type,
    streaks.place,
    streaks.outcome,
    streaks.last_status,
    streaks.run_started_at as opened_at,
    streaks.command_invocation_id as opened_invocation_id,
    streaks.last_invocation_id,
    streaks.mended_at,
    {{ dbt_artifacts.changed_part('later', 'earlier', 'streaks.is_sql_changed') }} as changed_part
from streaks
left join {{ versions }} as later on streaks.version_hash = later.version_hash
left join {{ versions }} as earlier on streaks.earlier_version_hash = earlier.version_hash
where streaks.result_number <= 1
