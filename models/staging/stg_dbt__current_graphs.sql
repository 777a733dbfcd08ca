with ranked as (
    select
        project_name,
        target_name,
        command_invocation_id,
        run_started_at,
        graph_id,
        row_number() over (
            partition by project_name, target_name order by run_started_at desc, upload_id desc
        ) as recency
    from {{ dbt_artifacts.our('invocations') }}
    -- Results that were uploaded with no manifest say nothing about the project.
    where graph_id is not null
)

select
    project_name,
    target_name,
    command_invocation_id,
    run_started_at,
    graph_id
from ranked
where recency = 1
