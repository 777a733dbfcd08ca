{% if dbt_artifacts.can_build() %}

{% set verdicts %}(
    select * from {{ dbt_artifacts.our('stg_dbt__results') }}
    where resource_type = 'test' and outcome in ('success', 'warn', 'error') and not is_trial
){% endset %}
{% set age = dbt_artifacts.expression('seconds_between', 'verdicts.run_started_at', 'tests.last_run_at') %}
{% set is_recent = age ~ ' <= 86400 * ' ~ dbt_artifacts.number_var('reliability_days', 30) %}

with tests as (
    select
        project_key,
        target_key,
        node_id,
        max(run_started_at) as last_run_at,
        max(case when outcome = 'success' then run_started_at end) as last_passed_at
    from {{ verdicts }} as verdicts
    group by project_key, target_key, node_id
),

totals as (
    select
        tests.project_key,
        tests.target_key,
        tests.node_id,
        tests.last_run_at,
        tests.last_passed_at,
        max(verdicts.name) as name,
        max(case when verdicts.run_started_at = tests.last_run_at then verdicts.status end) as last_status,
        count(case when {{ is_recent }} then 1 end) as run_count,
        count(case when {{ is_recent }} and verdicts.outcome = 'success' then 1 end) as pass_count,
        min(case
            when tests.last_passed_at is null or verdicts.run_started_at > tests.last_passed_at then verdicts.run_started_at
        end) as failing_since
    from {{ verdicts }} as verdicts
    inner join tests
        on verdicts.project_key = tests.project_key and verdicts.target_key = tests.target_key and verdicts.node_id = tests.node_id
    where {{ is_recent }} or verdicts.outcome <> 'success'
    group by tests.project_key, tests.target_key, tests.node_id, tests.last_run_at, tests.last_passed_at
),

-- Only a test that both passed and failed needs its results put in order.
mixed_results as (
    select
        tests.project_key,
        tests.target_key,
        tests.node_id,
        verdicts.run_started_at,
        verdicts.compiled_sql_hash,
        case when verdicts.outcome = 'success' then 1 else 0 end as passed
    from {{ verdicts }} as verdicts
    inner join totals as tests
        on verdicts.project_key = tests.project_key and verdicts.target_key = tests.target_key and verdicts.node_id = tests.node_id
    where tests.pass_count > 0 and tests.pass_count < tests.run_count and {{ is_recent }}
),

neighbours as (
    select
        *,
        lag(passed) over (partition by project_key, target_key, node_id order by run_started_at) as passed_before,
        lag(run_started_at) over (partition by project_key, target_key, node_id order by run_started_at) as previous_run_at,
        lag(compiled_sql_hash) over (partition by project_key, target_key, node_id order by run_started_at) as previous_sql_hash,
        count(*) over (partition by project_key, target_key, node_id, compiled_sql_hash) as sql_use_count
    from mixed_results
),

history as (
    select
        coalesce(project_name, '') as project_key,
        coalesce(target_name, '') as target_key,
        node_id,
        change_type,
        valid_from,
        valid_to,
        code_changed or config_changed as is_edit
    from {{ dbt_artifacts.our('dim_dbt__node_history') }}
),

-- When each test, or a node that it reads, was edited.
edits as (
    select project_key, target_key, node_id, valid_from
    from history
    where is_edit
    union all
    select history.project_key, history.target_key, edges.child_node_id, history.valid_from
    from history
    inner join {{ dbt_artifacts.our('dim_dbt__lineage') }} as edges
        on
            history.project_key = coalesce(edges.project_name, '')
            and history.target_key = coalesce(edges.target_name, '')
            and history.node_id = edges.parent_node_id
    where history.is_edit
),

flips as (
    select
        neighbours.project_key,
        neighbours.target_key,
        neighbours.node_id,
        neighbours.passed,
        max(case
            when edits.valid_from > neighbours.previous_run_at and edits.valid_from <= neighbours.run_started_at then 1
            -- SQL that differs at every run explains nothing.
            when neighbours.compiled_sql_hash <> neighbours.previous_sql_hash and neighbours.sql_use_count > 1 then 1
            else 0
        end) as explained
    from neighbours
    left join edits
        on neighbours.project_key = edits.project_key and neighbours.target_key = edits.target_key and neighbours.node_id = edits.node_id
    where neighbours.passed <> neighbours.passed_before
    group by neighbours.project_key, neighbours.target_key, neighbours.node_id, neighbours.passed, neighbours.run_started_at
),

flip_counts as (
    select
        project_key,
        target_key,
        node_id,
        count(*) as flip_count,
        count(case when explained = 0 then 1 end) as unexplained_flip_count,
        count(distinct case when explained = 0 then passed end) as direction_count
    from flips
    group by project_key, target_key, node_id
)

select
    nullif(totals.project_key, '') as project_name,
    nullif(totals.target_key, '') as target_name,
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
left join flip_counts
    on totals.project_key = flip_counts.project_key and totals.target_key = flip_counts.target_key and totals.node_id = flip_counts.node_id
left join {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes
    on totals.project_key = nodes.project_key and totals.target_key = nodes.target_key and totals.node_id = nodes.node_id
left join (select * from history where change_type = 'removed' and valid_to is null) as removals
    on totals.project_key = removals.project_key and totals.target_key = removals.target_key and totals.node_id = removals.node_id
where removals.node_id is null

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
