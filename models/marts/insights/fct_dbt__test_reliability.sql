{% set window_seconds = 86400 * dbt_artifacts.number_var('reliability_days') %}

with runs as (
    select
        *,
        max(run_started_at) over (partition by node_key) as last_run_at,
        max(case when outcome = 'success' then run_started_at end) over (partition by node_key) as last_passed_at
    from {{ dbt_artifacts.our('stg_dbt__results') }}
    where resource_type = 'test' and outcome not in ('skipped', 'idle') and not is_trial
),

{% set is_recent = dbt_artifacts.seconds('run_started_at', 'last_run_at') ~ ' <= ' ~ window_seconds %}
totals as (
    select
        node_key,
        {% for name in ['project_name', 'target_name', 'node_id', 'name', 'last_run_at', 'last_passed_at'] %}
        max({{ name }}) as {{ name }},
        {% endfor %}
        count(case when {{ is_recent }} then 1 end) as run_count,
        count(case when {{ is_recent }} and outcome = 'success' then 1 end) as pass_count,
        count(version_hash) as defined_count,
        max(case when run_started_at = last_run_at then status end) as last_status,
        min(case when last_passed_at is null or run_started_at > last_passed_at then run_started_at end)
            as failing_since
    from runs
    group by node_key
),

flips as (
    select
        node_key,
        count(case when is_recent then 1 end) as flip_count,
        count(case when is_recent and not is_explained then 1 end) as unexplained_flip_count,
        max(flaky_until) as flaky_until
    from {{ dbt_artifacts.our('int_dbt__test_flips') }}
    group by node_key
)

select
    totals.project_name as project_name,
    totals.target_name as target_name,
    totals.node_id as node_id,
    totals.name as name,
    {{ dbt_artifacts.field('nodes.properties', 'tested_node_id') }} as tested_node_id,
    {{ dbt_artifacts.field('nodes.properties', 'column_name') }} as column_name,
    totals.run_count,
    totals.pass_count,
    cast(totals.pass_count as {{ dbt_artifacts.sql_type('float') if execute }}) / totals.run_count as pass_rate,
    coalesce(flips.flip_count, 0) as flip_count,
    coalesce(flips.unexplained_flip_count, 0) as unexplained_flip_count,
    coalesce(flips.flaky_until >= totals.last_run_at, false) as is_flaky,
    totals.last_status,
    totals.last_run_at,
    totals.last_passed_at,
    totals.failing_since
from totals
left join flips on totals.node_key = flips.node_key
left join {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes on totals.node_key = nodes.node_key
-- A test that no graph ever had cannot be known to be removed.
where nodes.node_key is not null or totals.defined_count = 0
