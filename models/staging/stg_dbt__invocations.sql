{% if dbt_artifacts.can_build() %}

select
    command_invocation_id,
    dbt_version,
    project_name,
    run_started_at,
    dbt_command,
    full_refresh_flag,
    target_profile_name,
    target_name,
    target_schema,
    target_threads,
    dbt_cloud_project_id,
    dbt_cloud_job_id,
    dbt_cloud_run_id,
    dbt_cloud_run_reason_category,
    dbt_cloud_run_reason,
    env_vars,
    dbt_vars,
    invocation_args,
    dbt_custom_envs,
    run_completed_at,
    elapsed_seconds,
    outcome,
    result_count,
    failed_count,
    invocation_command,
    selection,
    exclusion,
    selector,
    is_empty,
    is_sampled,
    is_retry,
    job_run_id,
    orchestrator,
    job_name,
    job_url,
    task_id,
    attempt,
    logical_date,
    git_sha,
    adapter_type,
    recorded_by
from {{ dbt_artifacts.our('invocations') }}

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
