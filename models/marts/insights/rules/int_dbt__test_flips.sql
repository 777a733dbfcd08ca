{% set verdicts %}(
    select * from {{ dbt_artifacts.our('stg_dbt__results') }}
    where resource_type = 'test' and outcome not in ('skipped', 'idle') and not is_trial
){% endset %}
{% set flips_needed = [dbt_artifacts.number_var('flaky_min_flips') | round(0, 'ceil') | int, 2] | max %}
{% set window_seconds = 86400 * dbt_artifacts.number_var('reliability_days') %}
{% set in_order = 'partition by node_key, place order by run_started_at, passed' %}
{% set needed = 'partition by node_key, is_explained order by run_started_at rows between ' ~ (flips_needed - 1)
    ~ ' preceding and current row' %}

-- Only a test that has failed needs its runs put in order.
with troubled as (
    select distinct failures.node_key
    from {{ verdicts }} as failures
    where failures.outcome <> 'success'
),

runs as (
    select
        verdicts.*,
        case when verdicts.outcome = 'success' then 1 when verdicts.outcome <> 'success' then 0 end as passed,
        {{ dbt_artifacts.place_of('verdicts.detail', 'verdicts.node_key') }} as place,
        max(verdicts.run_started_at) over (partition by verdicts.node_key) as last_run_at
    from {{ verdicts }} as verdicts
    inner join troubled on verdicts.node_key = troubled.node_key
),

neighbours as (
    select
        *,
        lag(passed) over ({{ in_order }}) as passed_before,
        lag(run_started_at) over ({{ in_order }}) as previous_run_at
    from runs
),

edges as (
    select
        nodes.node_key as test_key,
        nodes.scope_key || {{ dbt_artifacts.expression('element_text', 'elements') }} as parent_key
    from {{ dbt_artifacts.our('stg_dbt__current_nodes') }} as nodes
    {{ dbt_artifacts.expression('join_elements', 'nodes.properties', 'depends_on_nodes', 'elements') }}
    where nodes.resource_type = 'test'
),

sides as (
    select true as is_own
    union all
    select false as is_own
),

-- When each test, or a node that it reads, was edited.
edits as (
    select
        case
            when sides.is_own then {{ dbt_artifacts.scope_key('versions') }} || versions.node_id else edges.test_key
        end as node_key,
        versions.valid_from
    from {{ dbt_artifacts.our('dim_dbt__node_history') }} as versions
    cross join sides
    left join edges on {{ dbt_artifacts.scope_key('versions') }} || versions.node_id = edges.parent_key
    where versions.code_changed or versions.config_changed
),

flips as (
    select
        neighbours.project_name,
        neighbours.target_name,
        neighbours.node_key,
        neighbours.node_id,
        neighbours.place,
        neighbours.command_invocation_id,
        neighbours.job_run_id,
        neighbours.run_started_at,
        neighbours.previous_run_at,
        neighbours.last_run_at,
        neighbours.passed,
        count(case
            when edits.valid_from > neighbours.previous_run_at and edits.valid_from <= neighbours.run_started_at then 1
        end) > 0 as is_explained
    from neighbours
    left join edits on neighbours.node_key = edits.node_key
    where neighbours.passed <> neighbours.passed_before
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
)

select
    *,
    {{ dbt_artifacts.seconds('previous_run_at', 'last_run_at') }} <= {{ window_seconds }} as is_recent,
    case
        when
            not is_explained
            and count(*) over ({{ needed }}) = {{ flips_needed }}
            and min(passed) over ({{ needed }}) < max(passed) over ({{ needed }})
            and {{ dbt_artifacts.seconds('min(previous_run_at) over (' ~ needed ~ ')', 'run_started_at') }}
            <= {{ window_seconds }}
            then {{ dbt_artifacts.later('min(previous_run_at) over (' ~ needed ~ ')', window_seconds) }}
    end as flaky_until
from flips
