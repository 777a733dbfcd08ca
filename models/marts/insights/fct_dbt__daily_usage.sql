{% set costs = [] %}
{% for name, amount in [
    ['price_per_hour', 'total_node_runtime / 3600'],
    ['price_per_tib', 'bytes_billed / 1099511627776'],
    ['price_per_slot_hour', 'slot_ms / 3600000'],
] %}
{% set price = dbt_artifacts.number_var(name) %}
{% if price is not none %}
{% do costs.append('cast(' ~ price ~ ' as ' ~ dbt_artifacts.sql_type('float') ~ ') * ' ~ amount) %}
{% endif %}
{% endfor %}

with owners as (
    select
        version_hash,
        {{ dbt_artifacts.field('properties', 'owner_name') }} as owner_name
    from {{ dbt_artifacts.our('src_dbt__node_versions') }}
),

days as (
    select
        {{ dbt_artifacts.expression('utc_date', 'results.run_started_at') }} as usage_date,
        results.project_name,
        results.target_name,
        results.node_id,
        results.resource_type,
        owners.owner_name,
        max(results.name) as name,
        count(*) as execution_count,
        sum(results.total_node_runtime) as total_node_runtime,
        cast(sum(results.rows_affected) as bigint) as rows_affected,
        cast(sum(results.bytes_processed) as bigint) as bytes_processed,
        cast(sum(results.bytes_billed) as bigint) as bytes_billed,
        cast(sum(results.slot_ms) as bigint) as slot_ms
    from {{ dbt_artifacts.our('stg_dbt__results') }} as results
    left join owners on results.version_hash = owners.version_hash
    where results.outcome not in ('skipped', 'idle')
    group by 1, 2, 3, 4, 5, 6
)

select
    *,
    {% if costs %}
    case when ({{ costs | join(') is not null or (') }}) is not null
        then coalesce({{ costs | join(', 0) + coalesce(') }}, 0)
    end as cost
    {% else %}
    cast(null as {{ dbt_artifacts.sql_type('float') if execute }}) as cost
    {% endif %}
from days
