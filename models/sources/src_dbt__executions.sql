-- An adapter may send an insert twice. A filter on any of the partition's columns is applied before the numbering.
with copies as (
    select
        *,
        row_number() over (
            partition by
                run_started_at, compile_started_at, node_id, upload_id, command_invocation_id, resource_type, name,
                status
            order by upload_id
        ) as copy_number
    from {{ dbt_artifacts.log_table('executions') }} as stored -- noqa: AL05
)

select
    executions.command_invocation_id,
    executions.node_id,
    executions.run_started_at,
    executions.resource_type,
    executions.name,
    executions.was_full_refresh,
    executions.thread_id,
    executions.status,
    executions.compile_started_at,
    executions.query_completed_at,
    executions.total_node_runtime,
    executions.rows_affected,
    executions.failures,
    executions.materialization,
    {{ dbt_artifacts.field('executions.detail', 'schema') }} as schema,
    {{ dbt_artifacts.field('executions.detail', 'alias') }} as alias,
    executions.message,
    {{ dbt_artifacts.field('executions.detail', 'adapter_response', 'object') }} as adapter_response,
    executions.bytes_processed,
    executions.bytes_billed,
    executions.slot_ms,
    {{ dbt_artifacts.field('executions.detail', 'query_id') }} as query_id,
    executions.compiled_sql_hash,
    {{ dbt_artifacts.field('executions.detail', 'compiled_sql') }} as compiled_sql,
    invocations.project_name,
    invocations.target_name,
    invocations.job_run_id,
    invocations.is_empty,
    invocations.is_sampled,
    {{ dbt_artifacts.rows_written('executions', 'invocations') }} as rows_written,
    invocations.adapter_type,
    invocations.invocation_command,
    executions.version_hash,
    executions.detail,
    {{ dbt_artifacts.field('executions.detail', 'failures_table') }} as failures_table
from copies as executions
-- The join hides uploads that were cut short or repeated.
inner join {{ dbt_artifacts.our('invocations') }} as invocations on executions.upload_id = invocations.upload_id
-- An invocation with no results stores one row with no node.
where executions.node_id is not null and executions.copy_number <= 1
