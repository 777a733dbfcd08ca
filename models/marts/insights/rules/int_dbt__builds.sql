select
    results.*,
    steps.job_id,
    steps.job_name,
    steps.git_sha,
    steps.job_id || results.node_id || case when results.was_full_refresh then '|full' else '' end as series
from {{ dbt_artifacts.our('stg_dbt__results') }} as results
inner join {{ dbt_artifacts.our('int_dbt__steps') }} as steps
    on results.command_invocation_id = steps.command_invocation_id
where
    results.outcome in ('success', 'warn') and not results.is_trial and results.total_node_runtime is not null
    and results.resource_type <> 'operation'
