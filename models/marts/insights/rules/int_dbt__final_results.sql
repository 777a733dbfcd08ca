{% set results = dbt_artifacts.our('stg_dbt__results') %}

-- Only a node that had trouble needs its results put in order, and those are few.
with troubled as (
    select distinct
        job_run_id,
        node_key
    from {{ results }}
    where outcome not in ('success', 'idle')
),

placed as (
    select
        results.*,
        {{ dbt_artifacts.place_of('results.detail', 'results.job_run_id, results.node_key') }} as place
    from {{ results }} as results
    inner join troubled on results.job_run_id = troubled.job_run_id and results.node_key = troubled.node_key
),

ranked as (
    select
        placed.*,
        steps.run_key,
        -- Being skipped mends nothing, nor does a trial.
        row_number() over (
            partition by steps.run_key, placed.node_id, placed.place
            order by
                case when placed.outcome = 'skipped' then 2 when placed.is_trial then 1 else 0 end,
                placed.run_started_at desc
        ) as recency
    from placed
    inner join {{ dbt_artifacts.our('int_dbt__steps') }} as steps
        on placed.command_invocation_id = steps.command_invocation_id
    -- A project hook that succeeds leaves no result, so running the step again supersedes its failure.
    where placed.resource_type <> 'operation' or steps.is_last_attempt
)

select
    run_key,
    command_invocation_id,
    node_id,
    resource_type,
    outcome
from ranked
where recency <= 1 and outcome not in ('success', 'idle')
