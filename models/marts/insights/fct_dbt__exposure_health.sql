with states as (
    select
        exposure_key,
        node_id,
        resource_type,
        max(updated_at) as updated_at,
        min(max(updated_at)) over (partition by exposure_key) as oldest_updated_at,
        coalesce(
            min(case when ended_at is null then harm end),
            max(case when stale_at < {{ dbt_artifacts.present() }} then 'stale' end),
            max(case when has_run then 'healthy' when resource_type not in ('source', 'test') then 'unknown' end)
        ) as health
    from {{ dbt_artifacts.our('int_dbt__exposure_upstream') }}
    group by exposure_key, node_id, resource_type
),

summaries as (
    select
        exposure_key,
        count(case when resource_type <> 'test' then 1 end) as upstream_count,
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
    from states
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
from {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes
left join summaries on nodes.node_key = summaries.exposure_key
where nodes.resource_type = 'exposure'
