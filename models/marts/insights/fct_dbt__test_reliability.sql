{% set verdicts %}(
    select * from {{ dbt_artifacts.our('stg_dbt__results') }}
    where resource_type = 'test' and outcome not in ('skipped', 'idle') and not is_trial
){% endset %}
{% set window_seconds = 86400 * dbt_artifacts.number_var('reliability_days', 30) %}

-- BigQuery plans a CTE or a view again at each use, and refuses a query that grows large. So few are used twice.
with tests as (
    select
        node_key,
        max(run_started_at) as last_run_at,
        max(case when outcome = 'success' then run_started_at end) as last_passed_at,
        max(case when outcome <> 'success' then run_started_at end) as last_failed_at
    from {{ verdicts }} as verdicts
    group by 1
),

runs as (
    select
        verdicts.*,
        tests.last_run_at,
        tests.last_passed_at,
        {{ dbt_artifacts.expression(
            'seconds_between', 'verdicts.run_started_at', 'tests.last_run_at'
        ) }} <= {{ window_seconds }} as is_recent,
        {{ dbt_artifacts.expression(
            'seconds_between', 'least(tests.last_passed_at, tests.last_failed_at)', 'tests.last_run_at'
        ) }} <= {{ window_seconds }} and tests.last_passed_at is not null and tests.last_failed_at is not null
            as is_mixed
    from {{ verdicts }} as verdicts
    inner join tests on verdicts.node_key = tests.node_key
),

-- Only a test that lately both passed and failed needs its runs put in order. Other runs are added up at once.
steps as (
    select
        node_key,
        case when is_mixed and is_recent then run_started_at end as step_at,
        case when outcome = 'success' then 1 else 0 end as passed,
        max(project_name) as project_name,
        max(target_name) as target_name,
        max(node_id) as node_id,
        max(name) as name,
        max(last_run_at) as last_run_at,
        max(last_passed_at) as last_passed_at,
        max(case when run_started_at = last_run_at then status end) as last_status,
        count(case when is_recent then 1 end) as run_count,
        min(case
            when last_passed_at is null or run_started_at > last_passed_at then run_started_at
        end) as failing_since
    from runs
    where is_recent or outcome <> 'success'
    group by 1, 2, 3
),

neighbours as (
    select
        *,
        lag(passed) over (partition by node_key, step_at is null order by step_at, passed) as passed_before,
        lag(step_at) over (partition by node_key, step_at is null order by step_at, passed) as previous_step_at
    from steps
),

edges as (
    select
        nodes.node_key as test_key,
        nodes.scope_key || {{ dbt_artifacts.expression('element_text', 'elements') }} as parent_key
    from {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes
    {{ dbt_artifacts.expression('join_elements', 'nodes.properties', 'depends_on_nodes', 'elements') }}
    where nodes.resource_type = 'test'
),

history as (
    select
        {{ dbt_artifacts.scope_key('versions') }} || versions.node_id as node_key,
        versions.valid_from,
        versions.change_type = 'removed' as is_removal
    from {{ dbt_artifacts.our('dim_dbt__node_history') }} as versions
    where
        versions.code_changed or versions.config_changed
        or (versions.change_type = 'removed' and versions.valid_to is null)
),

sides as (
    select true as is_own
    union all
    select false as is_own
),

-- When each test was removed, and when it or a node that it reads was edited.
events as (
    select distinct
        case when sides.is_own then history.node_key else edges.test_key end as node_key,
        history.valid_from,
        history.is_removal
    from history
    cross join sides
    left join edges on history.node_key = edges.parent_key
    where sides.is_own or not history.is_removal
),

judged as (
    select
        neighbours.*,
        neighbours.previous_step_at is not null and neighbours.passed <> neighbours.passed_before as is_flip,
        max(case
            when events.valid_from > neighbours.previous_step_at and events.valid_from <= neighbours.step_at then 1
            else 0
        end) over (partition by neighbours.node_key, neighbours.step_at, neighbours.passed) as explained,
        row_number() over (
            partition by neighbours.node_key, neighbours.step_at, neighbours.passed order by events.valid_from
        ) as copy_number,
        max(case when events.is_removal then 1 else 0 end) over (
            partition by neighbours.node_key, neighbours.step_at, neighbours.passed
        ) as removed
    from neighbours
    left join events on neighbours.node_key = events.node_key
),

totals as (
    select
        node_key,
        max(project_name) as project_name,
        max(target_name) as target_name,
        max(node_id) as node_id,
        max(name) as name,
        cast(sum(run_count) as bigint) as run_count,
        cast(sum(run_count * passed) as bigint) as pass_count,
        count(case when is_flip then 1 end) as flip_count,
        count(case when is_flip and explained = 0 then 1 end) as unexplained_flip_count,
        count(distinct case when is_flip and explained = 0 then passed end) as direction_count,
        max(last_status) as last_status,
        max(last_run_at) as last_run_at,
        max(last_passed_at) as last_passed_at,
        min(failing_since) as failing_since
    from judged
    where copy_number <= 1 and removed = 0
    group by 1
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
    totals.flip_count,
    totals.unexplained_flip_count,
    totals.unexplained_flip_count >= {{ dbt_artifacts.number_var('flaky_min_flips', 3) }}
    and totals.direction_count = 2 as is_flaky,
    totals.last_status,
    totals.last_run_at,
    totals.last_passed_at,
    totals.failing_since
from totals
left join {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes on totals.node_key = nodes.node_key
