{% set stale_after_hours = dbt_artifacts.number_var('stale_after_hours') %}

with nodes as (
    select * from {{ dbt_artifacts.our('stg_dbt__current_nodes') }}
),

edges as (
    select distinct
        nodes.node_key as child_key,
        nodes.node_id as child_id,
        nodes.resource_type,
        nodes.scope_key || {{ dbt_artifacts.field('nodes.properties', 'tested_node_id') }} as tested_key,
        nodes.scope_key || {{ dbt_artifacts.expression('element_text', 'elements') }} as parent_key
    from nodes
    {{ dbt_artifacts.expression('join_elements', 'nodes.properties', 'depends_on_nodes', 'elements') }}
    where nodes.resource_type in ('exposure', 'exposure_upstream', 'test')
),

sides as (
    select true as is_test
    union all
    select false as is_test
),

-- The writer lists each exposure's ancestors. Migrated graphs have only its parents.
upstream as (
    select distinct
        ancestors.child_key as exposure_key,
        ancestors.child_id as exposure_id,
        case when sides.is_test then tests.child_key else ancestors.parent_key end as node_key
    from edges as ancestors
    cross join sides
    left join edges as tests
        on
            sides.is_test and tests.resource_type = 'test'
            and ancestors.parent_key = coalesce(tests.tested_key, tests.parent_key)
    where ancestors.resource_type <> 'test'
),

updates as (
    select
        node_key,
        max(case
            when resource_type = 'source' then {{ dbt_artifacts.field('detail', 'max_loaded_at', 'timestamp') }}
            when outcome in ('success', 'warn') then coalesce(query_completed_at, run_started_at)
        end) as updated_at
    from {{ dbt_artifacts.our('stg_dbt__results') }}
    where resource_type in ('model', 'seed', 'snapshot', 'source') and not is_trial
    group by node_key
)

select
    nodes.project_name as project_name,
    nodes.target_name as target_name,
    upstream.exposure_key,
    upstream.exposure_id,
    nodes.node_id as node_id,
    nodes.resource_type as resource_type,
    updates.node_key is not null as has_run,
    updates.updated_at,
    case
        -- Views and seeds do not age.
        when
            {{ (stale_after_hours is not none) | lower }}
            and coalesce(nodes.materialization, '') not in ('view', 'seed')
            then {{ dbt_artifacts.later('updates.updated_at', 3600 * (stale_after_hours or 0)) }}
    end as stale_at,
    case
        when nodes.resource_type = 'source'
            then case
                when problems.last_status = 'runtime error' then 'failed'
                when problems.outcome <> 'skipped' then 'stale'
            end
        when problems.outcome = 'error' then 'failed'
        when problems.outcome = 'skipped' and nodes.resource_type <> 'test' then 'stale'
    end as harm,
    problems.job_id,
    problems.job_name,
    problems.opened_at,
    problems.opened_job_run_id,
    problems.last_seen_at,
    problems.last_job_run_id,
    problems.ended_at,
    problems.ended_how
from upstream
inner join nodes on upstream.node_key = nodes.node_key
left join updates on upstream.node_key = updates.node_key
left join {{ dbt_artifacts.our('int_dbt__node_problems') }} as problems on upstream.node_key = problems.node_key
where
    nodes.resource_type in ('model', 'seed', 'snapshot', 'source', 'test')
    and coalesce(nodes.materialization, '') <> 'ephemeral'
