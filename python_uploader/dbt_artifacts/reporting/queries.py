"""What the report and the status ask the marts, in SQL that every warehouse takes."""

MAX_MESSAGE_LENGTH = 4000

# Goes before each query. The values that loading.py gives them are SQL, already quoted.
PRELUDE = """
{%- set is_failure = 'status in ' ~ dbt_artifacts.status_list(dbt_artifacts.failed_statuses()) -%}
{%- set is_idle = 'status in ' ~ dbt_artifacts.status_list(dbt_artifacts.idle_statuses()) -%}
{%- set is_problem = '(' ~ is_failure ~ " or status = 'warn')" -%}
{%- set is_trial = 'coalesce(is_empty or is_sampled, false)' -%}
"""

_JOB_RUNS = """
select
    job_run_id, job_name, project_name, target_name, orchestrator, job_url, git_sha, outcome, run_started_at,
    run_completed_at, elapsed_seconds, invocation_count, retry_count, execution_count, failed_count, warned_count,
    skipped_count, critical_path_seconds
from {{ ref('fct_dbt__job_runs') }}
{# A job run that built nothing but this package's models is no news. #}
where (execution_count > 0 or outcome = 'error')
"""

_LATEST = """
{% if matches %}and job_run_id in (select job_run_id from {{ ref('fct_dbt__invocations') }} where {{ matches }})
{% endif %}
order by run_started_at desc, job_run_id desc
limit 1
"""

LATEST_JOB_RUN = _JOB_RUNS + _LATEST

JOB_RUNS = _JOB_RUNS + "and run_started_at >= {{ since }}"

INVOCATIONS = """
select
    command_invocation_id, job_run_id, project_name, target_name, run_started_at, dbt_command, selection, task_id,
    is_retry, {{ is_trial }} as is_trial
from {{ ref('fct_dbt__invocations') }}
where run_started_at >= {{ since }}
"""

# The times of the latest results tell what is still failing or still slow, with no need to fetch every result.
NODES_THAT_RAN = """
select
    project_name,
    target_name,
    node_id,
    max(name) as name,
    max(resource_type) as resource_type,
    max(case when status <> 'skipped' and not {{ is_trial }} then run_started_at end) as last_result_at,
    max(case when {{ is_problem }} and not {{ is_trial }} then run_started_at end) as last_problem_at,
    max(case when not ({{ is_failure }} or {{ is_idle }} or {{ is_trial }}) then run_started_at end) as last_built_at
from {{ ref('fct_dbt__executions') }}
where {{ in_scopes }} and run_started_at >= {{ since }} and {{ dbt_artifacts.is_not_ours() }}
group by project_name, target_name, node_id
"""

NODE_HISTORY = """
select
    project_name, target_name, node_id, name, resource_type, path, materialization, owner_name, change_type, valid_from,
    git_sha, code_changed, config_changed, columns_changed, docs_changed, dependencies_changed, properties_changed
from {{ ref('dim_dbt__node_history') }}
where {{ in_scopes }} and (valid_from >= {{ since }} or valid_to is null)
"""

RESULTS = """
select
    command_invocation_id,
    node_id,
    status,
    case
        when {{ is_failure }} then 'error'
        when status in ('warn', 'skipped') then status
        when {{ is_idle }} then 'idle'
        else 'success'
    end as outcome,
    thread_id,
    compile_started_at,
    total_node_runtime,
    coalesce(failures, rows_written) as row_count,
    case when {{ is_problem }} then left(message, {{ max_message_length }}) end as message
from {{ ref('fct_dbt__executions') }}
where {{ in_scopes }} and run_started_at >= {{ since }} and {{ dbt_artifacts.is_not_ours() }} and (
    job_run_id in ({{ job_run_ids }}){% if all_since %} or run_started_at >= {{ all_since }}{% endif %}
)
"""

LATE_SOURCES = """
select project_name, target_name, command_invocation_id, node_id, max_loaded_at
from {{ ref('fct_dbt__source_freshness_executions') }}
where {{ in_scopes }} and run_started_at >= {{ since }} and status in ('warn', 'error') and max_loaded_at is not null
"""

# The graph that dbt gives a hook has no unit tests, so their edges come from their results.
LINEAGE = """
select project_name, target_name, parent_node_id, child_node_id
from {{ ref('dim_dbt__lineage') }}
where {{ in_scopes }}
union distinct
select project_name, target_name, tested_node_id, node_id
from {{ ref('fct_dbt__unit_test_executions') }}
where {{ in_scopes }} and run_started_at >= {{ since }} and tested_node_id is not null
"""

REGRESSIONS = """
select
    project_name, target_name, node_id, name, job_run_id, command_invocation_id, run_started_at, total_node_runtime,
    baseline_seconds, ratio, likely_cause, rows_affected, usual_rows_affected
from {{ ref('fct_dbt__runtime_regressions') }}
where {{ in_scopes }} and run_started_at >= {{ since }}
"""

UNRELIABLE_TESTS = """
select project_name, target_name, node_id, name, run_count, pass_count, flip_count, is_flaky, failing_since
from {{ ref('fct_dbt__test_reliability') }}
where {{ in_scopes }} and last_run_at >= {{ since }} and pass_count < run_count
"""

EXPOSURES = """
select
    project_name, target_name, node_id, name, type, owner_name, url, health, failed_node_id, stale_node_id,
    oldest_node_id, oldest_updated_at
from {{ ref('fct_dbt__exposure_health') }}
where {{ in_scopes }}
"""

CRITICAL_PATHS = """
select job_run_id, step, node_id, seconds
from {{ ref('fct_dbt__critical_path') }}
where run_started_at >= {{ since }}
"""
