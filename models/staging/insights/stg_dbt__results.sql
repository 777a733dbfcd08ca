{% if dbt_artifacts.can_build() %}

select
    project_name,
    target_name,
    {{ dbt_artifacts.scope_key('executions') }} || node_id as node_key,
    node_id,
    resource_type,
    name,
    command_invocation_id,
    job_run_id,
    run_started_at,
    query_completed_at,
    status,
    case
        when status in {{ dbt_artifacts.status_list(dbt_artifacts.failed_statuses()) }} then 'error'
        when status in ('warn', 'skipped') then status
        when status in {{ dbt_artifacts.status_list(dbt_artifacts.idle_statuses()) }} then 'idle'
        else 'success'
    end as outcome,
    coalesce(is_empty or is_sampled, false) as is_trial,
    coalesce(was_full_refresh, false) as was_full_refresh,
    total_node_runtime,
    rows_affected,
    bytes_processed,
    bytes_billed,
    slot_ms,
    compiled_sql_hash,
    version_hash,
    detail
from {{ dbt_artifacts.our('src_dbt__executions') }} as executions
where {{ dbt_artifacts.is_not_ours() }}

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
