{% set verdicts %}(
    select * from {{ dbt_artifacts.our('stg_dbt__results') }}
    where resource_type = 'test' and outcome not in ('skipped', 'idle') and not is_trial
){% endset %}
{% set age = dbt_artifacts.expression('seconds_between', 'verdicts.run_started_at', 'tests.last_run_at') %}
{% set is_recent = age ~ ' <= 86400 * ' ~ dbt_artifacts.number_var('reliability_days', 30) %}

with tests as (
    select
        node_key,
        max(run_started_at) as last_run_at,
        max(case when outcome = 'success' then run_started_at end) as last_passed_at
    from {{ verdicts }} as verdicts
    group by node_key
),

totals as (
    select
        tests.node_key,
        tests.last_run_at,
        tests.last_passed_at,
        max(verdicts.project_name) as project_name,
        max(verdicts.target_name) as target_name,
        max(verdicts.node_id) as node_id,
        max(verdicts.name) as name,
        max(case when verdicts.run_started_at = tests.last_run_at then verdicts.status end) as last_status,
        count(case when {{ is_recent }} then 1 end) as run_count,
        count(case when {{ is_recent }} and verdicts.outcome = 'success' then 1 end) as pass_count,
        min(case
            when tests.last_passed_at is null or verdicts.run_started_at > tests.last_passed_at
                then verdicts.run_started_at
        end) as failing_since
    from {{ verdicts }} as verdicts
    inner join tests on verdicts.node_key = tests.node_key
    where {{ is_recent }} or verdicts.outcome <> 'success'
    group by tests.node_key, tests.last_run_at, tests.last_passed_at
),

-- Only a test that both passed and failed needs its results put in order.
mixed_results as (
    select
        tests.node_key,
        verdicts.run_started_at,
        case when verdicts.outcome = 'success' then 1 else 0 end as passed
    from {{ verdicts }} as verdicts
    inner join totals as tests on verdicts.node_key = tests.node_key
    where tests.pass_count > 0 and tests.pass_count < tests.run_count and {{ is_recent }}
),

neighbours as (
    select
        *,
        lag(passed) over (partition by node_key order by run_started_at) as passed_before,
        lag(run_started_at) over (partition by node_key order by run_started_at) as previous_run_at
    from mixed_results
),

history as (
    select
        {{ dbt_artifacts.scope_key('versions') }} || versions.node_id as node_key,
        versions.change_type,
        versions.valid_from,
        versions.valid_to,
        versions.code_changed or versions.config_changed as is_edit
    from {{ dbt_artifacts.our('dim_dbt__node_history') }} as versions
),

-- When each test, or a node that it reads, was edited.
edits as (
    select
        node_key,
        valid_from
    from history
    where is_edit
    union all
    select
        {{ dbt_artifacts.scope_key('edges') }} || edges.child_node_id,
        history.valid_from
    from history
    inner join {{ dbt_artifacts.our('dim_dbt__lineage') }} as edges
        on history.node_key = {{ dbt_artifacts.scope_key('edges') }} || edges.parent_node_id
    where history.is_edit
),

flips as (
    select
        neighbours.node_key,
        neighbours.passed,
        max(case
            when edits.valid_from > neighbours.previous_run_at and edits.valid_from <= neighbours.run_started_at then 1
            else 0
        end) as explained
    from neighbours
    left join edits on neighbours.node_key = edits.node_key
    where neighbours.passed <> neighbours.passed_before
    group by neighbours.node_key, neighbours.passed, neighbours.run_started_at
),

flip_counts as (
    select
        node_key,
        count(*) as flip_count,
        count(case when explained = 0 then 1 end) as unexplained_flip_count,
        count(distinct case when explained = 0 then passed end) as direction_count
    from flips
    group by node_key
),

removals as (
    select node_key from history
    where change_type = 'removed' and valid_to is null
)

select
    totals.project_name,
    totals.target_name,
    totals.node_id,
    totals.name,
    {{ dbt_artifacts.field('nodes.properties', 'tested_node_id') }} as tested_node_id,
    {{ dbt_artifacts.field('nodes.properties', 'column_name') }} as column_name,
    totals.run_count,
    totals.pass_count,
    cast(totals.pass_count as {{ dbt_artifacts.sql_type('float') if execute }}) / totals.run_count as pass_rate,
    coalesce(flip_counts.flip_count, 0) as flip_count,
    coalesce(flip_counts.unexplained_flip_count, 0) as unexplained_flip_count,
    coalesce(
        flip_counts.unexplained_flip_count >= {{ dbt_artifacts.number_var('flaky_min_flips', 3) }}
        and flip_counts.direction_count = 2,
        false
    ) as is_flaky,
    totals.last_status,
    totals.last_run_at,
    totals.last_passed_at,
    totals.failing_since
from totals
left join flip_counts on totals.node_key = flip_counts.node_key
left join {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes on totals.node_key = nodes.node_key
left join removals on totals.node_key = removals.node_key
where removals.node_key is null
