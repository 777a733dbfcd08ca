select
    executions.project_name,
    executions.target_name,
    {{ dbt_artifacts.scope_key('executions') }} || executions.node_id as node_key,
    executions.node_id,
    executions.resource_type,
    executions.name,
    executions.command_invocation_id,
    executions.job_run_id,
    executions.run_started_at,
    executions.query_completed_at,
    executions.status,
    case
        when executions.status in {{ dbt_artifacts.status_list(dbt_artifacts.failed_statuses()) }} then 'error'
        when executions.status in ('warn', 'skipped') then executions.status
        when executions.status in {{ dbt_artifacts.status_list(dbt_artifacts.idle_statuses()) }} then 'idle'
        else 'success'
    end as outcome,
    coalesce(executions.is_empty or executions.is_sampled, false) as is_trial,
    coalesce(executions.was_full_refresh, false) as was_full_refresh,
    executions.total_node_runtime,
    executions.rows_written as rows_affected,
    executions.bytes_processed,
    executions.bytes_billed,
    executions.slot_ms,
    executions.compiled_sql_hash,
    executions.materialization,
    executions.message,
    executions.adapter_type,
    executions.invocation_command,
    executions.version_hash,
    executions.detail
from {{ dbt_artifacts.our('src_dbt__executions') }} as executions
where {{ dbt_artifacts.is_not_ours() }}
