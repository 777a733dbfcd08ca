{% set kinds = ['last_full_refresh_run', 'last_run', 'last_incremental_run'] %}

with models as (
    select
        graphs.command_invocation_id,
        graphs.run_started_at,
        graphs.project_name,
        graphs.target_name,
        versions.node_id,
        versions.database,
        versions.schema,
        versions.name,
        versions.depends_on_nodes,
        versions.package_name,
        versions.path,
        versions.checksum,
        versions.materialization,
        versions.tags,
        versions.meta,
        versions.alias
    from {{ dbt_artifacts.our('stg_dbt__current_graphs') }} as graphs
    inner join {{ dbt_artifacts.our('src_dbt__graph_members') }} as members on graphs.graph_id = members.graph_id
    inner join {{ dbt_artifacts.our('src_dbt__node_versions') }} as versions
        on members.version_hash = versions.version_hash
    where versions.resource_type = 'model'
),

successes as (
    select
        node_id,
        coalesce(project_name, '') as project_key,
        coalesce(target_name, '') as target_key,
        coalesce(was_full_refresh, false) as was_full_refresh,
        query_completed_at,
        total_node_runtime,
        rows_affected,
        bytes_processed,
        row_number() over (
            partition by
                node_id, coalesce(project_name, ''), coalesce(target_name, ''), coalesce(was_full_refresh, false)
            order by coalesce(query_completed_at, run_started_at) desc
        ) as recency,
        coalesce(query_completed_at, run_started_at) as finished_at
    from {{ dbt_artifacts.our('src_dbt__executions') }}
    where resource_type = 'model' and status = 'success'
),

latest_of_each_kind as (
    select
        *,
        was_full_refresh as is_last_full_refresh_run,
        not was_full_refresh as is_last_incremental_run,
        row_number() over (partition by node_id, project_key, target_key order by finished_at desc) = 1 as is_last_run
    from successes
    where recency = 1
),

last_runs as (
    select
        {% for kind in kinds %}
        max(case when is_{{ kind }} then query_completed_at end) as {{ kind }}_completed_at,
        max(case when is_{{ kind }} then total_node_runtime end) as {{ kind }}_total_runtime,
        max(case when is_{{ kind }} then rows_affected end) as {{ kind }}_rows_affected,
        max(case when is_{{ kind }} then bytes_processed end) as {{ kind }}_bytes_processed,
        {% endfor %}
        node_id as run_node_id,
        project_key,
        target_key
    from latest_of_each_kind
    group by node_id, project_key, target_key
)

select
    {{ dbt_artifacts.execution_id() }} as model_execution_id,
    models.command_invocation_id,
    models.node_id,
    models.run_started_at,
    models.database,
    models.schema,
    models.name,
    models.depends_on_nodes,
    models.package_name,
    models.path,
    models.checksum,
    models.materialization,
    models.tags,
    models.meta,
    models.alias,
    {% for kind in kinds %}
    last_runs.{{ kind }}_completed_at,
    last_runs.{{ kind }}_total_runtime,
    last_runs.{{ kind }}_rows_affected,
    {% if dbt_artifacts.has_inline_bytes() %}last_runs.{{ kind }}_bytes_processed,{% endif %}
    {% endfor %}
    {% for kind in kinds if not dbt_artifacts.has_inline_bytes() %}
    last_runs.{{ kind }}_bytes_processed,
    {% endfor %}
    models.project_name,
    models.target_name
from models
left join last_runs
    on
        models.node_id = last_runs.run_node_id
        and coalesce(models.project_name, '') = last_runs.project_key
        and coalesce(models.target_name, '') = last_runs.target_key
