{% set results = dbt_artifacts.our('stg_dbt__results') %}
{% set stale_after_hours = dbt_artifacts.number_var('stale_after_hours') %}
{% set now = dbt_artifacts.expression('utc_now') %}

with nodes as (
    select * from {{ dbt_artifacts.our('stg_dbt__current_nodes') }}
),

-- The writer lists each exposure's ancestors. Migrated graphs have only its parents.
ancestors as (
    select distinct
        nodes.node_key as exposure_key,
        nodes.scope_key || {{ dbt_artifacts.expression('element_text', 'elements') }} as node_key
    from nodes
    {{ dbt_artifacts.expression('join_elements', 'nodes.properties', 'depends_on_nodes', 'elements') }}
    where nodes.resource_type in ('exposure', 'exposure_upstream')
),

builds as (
    select
        node_key,
        max(
            case when outcome in ('success', 'warn') then coalesce(query_completed_at, run_started_at) end
        ) as updated_at,
        max(case when outcome in ('success', 'warn', 'idle') then run_started_at end) as succeeded_at,
        max(case when outcome = 'error' then run_started_at end) as failed_at,
        max(case when outcome = 'skipped' then run_started_at end) as skipped_at
    from {{ results }}
    where resource_type in ('model', 'seed', 'snapshot') and not is_trial
    group by node_key
),

checks as (
    select
        node_key,
        status,
        detail,
        row_number() over (partition by node_key order by run_started_at desc) as recency
    from {{ results }}
    where resource_type = 'source' and outcome <> 'skipped'
),

states as (
    select
        node_key,
        updated_at,
        case
            when failed_at >= coalesce(succeeded_at, failed_at) then 'failed'
            when skipped_at >= coalesce(succeeded_at, skipped_at) then 'stale'
            else 'healthy'
        end as health
    from builds
    union all
    select
        node_key,
        {{ dbt_artifacts.field('detail', 'max_loaded_at', 'timestamp') }} as updated_at,
        case
            when status = 'runtime error' then 'failed'
            when status in ('warn', 'error') then 'stale'
            else 'healthy'
        end as health
    from checks
    where recency <= 1
),

upstream as (
    select
        ancestors.exposure_key,
        nodes.node_id,
        states.updated_at,
        case
        {% if stale_after_hours is not none %}
            -- Views and seeds do not age.
            when
                states.health = 'healthy'
                and coalesce(nodes.materialization, '') not in ('view', 'seed')
                and {{ dbt_artifacts.expression(
                    'seconds_between', 'states.updated_at', now
                ) }} > 3600 * {{ stale_after_hours }}
                then 'stale'
            {% endif %}
            when states.health is not null then states.health
            when nodes.resource_type <> 'source' then 'unknown'
        end as health,
        min(states.updated_at) over (partition by ancestors.exposure_key) as oldest_updated_at
    from ancestors
    inner join nodes on ancestors.node_key = nodes.node_key
    left join states on ancestors.node_key = states.node_key
    where
        nodes.resource_type in ('model', 'seed', 'snapshot', 'source')
        and coalesce(nodes.materialization, '') <> 'ephemeral'
),

summaries as (
    select
        exposure_key,
        count(*) as upstream_count,
        count(case when health = 'healthy' then 1 end) as healthy_count,
        count(case when health = 'failed' then 1 end) as failed_count,
        count(case when health = 'stale' then 1 end) as stale_count,
        count(case when health = 'unknown' then 1 end) as never_built_count,
        min(case when health = 'failed' then node_id end) as failed_node_id,
        -- A stale source is a cause, and a skipped model only an effect.
        coalesce(
            min(case when health = 'stale' and node_id like 'source.%' then node_id end),
            min(case when health = 'stale' then node_id end)
        ) as stale_node_id,
        min(case when updated_at = oldest_updated_at then node_id end) as oldest_node_id,
        min(updated_at) as oldest_updated_at
    from upstream
    group by exposure_key
)

select
    nodes.project_name,
    nodes.target_name,
    nodes.node_id,
    nodes.name,
    {{ dbt_artifacts.field('nodes.properties', 'type') }} as type,
    {{ dbt_artifacts.field('nodes.properties', 'owner_name') }} as owner_name,
    {{ dbt_artifacts.field('nodes.properties', 'url') }} as url,
    case
        when summaries.failed_count > 0 then 'failed'
        when summaries.stale_count > 0 then 'stale'
        when summaries.never_built_count = 0 and summaries.healthy_count > 0 then 'healthy'
        else 'unknown'
    end as health,
    coalesce(summaries.upstream_count, 0) as upstream_count,
    coalesce(summaries.failed_count, 0) as failed_count,
    coalesce(summaries.stale_count, 0) as stale_count,
    coalesce(summaries.never_built_count, 0) as never_built_count,
    summaries.failed_node_id,
    summaries.stale_node_id,
    summaries.oldest_node_id,
    summaries.oldest_updated_at
from nodes
left join summaries on nodes.node_key = summaries.exposure_key
where nodes.resource_type = 'exposure'
