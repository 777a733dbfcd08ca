"""A last task that tells the history what only Airflow knows: the tasks that failed, and those that it held back."""

import json
from functools import partial
from typing import Any

from airflow.providers.common.compat.sdk import AirflowSkipException, TriggerRule

from dbt_artifacts_airflow.configuration import PACKAGE
from dbt_artifacts_airflow.dbt_tasks import DbtTasks
from dbt_artifacts_airflow.links import IS_AIRFLOW_2

# Linux allows an environment variable 128 kB.
PART_LENGTH = 100_000


def add_task(tasks: DbtTasks, results: dict[str, list[str]], end: Any) -> None:
    """`results` are the nodes that each task would give results for."""
    # A task is marked as held back at its first failed parent, while its other parents may still be running.
    # `end` stays a leaf, since the leaves decide how the DAG run ends.
    others = [task for task in tasks.group.dag.tasks if task is not end]
    awaited = {parent for task in others if len(task.upstream_task_ids) == 1 for parent in task.upstream_task_ids}
    last = [task for task in others if task.task_id not in awaited]
    last >> tasks.add_operation(
        f"{PACKAGE}.record_airflow_tasks",
        f"{PACKAGE}_outcome",
        task_group=None,
        trigger_rule=TriggerRule.ALL_DONE,
        interceptors=[*tasks.cosmos["operator_args"]["interceptors"], partial(_pass_states, results)],
    )


def _pass_states(results: dict[str, list[str]], context: Any, operator: Any) -> None:
    states, tasks = _states(context), operator.dag.task_dict
    failed = [_step(tasks[key]) for key, state in states.items() if state == "failed" and key in tasks]
    # After a task is cleared and run again, there may be a failure to take back.
    if not failed and context["ti"].try_number <= 1:
        raise AirflowSkipException("No task failed, so the history already has the outcome.")
    held_back = [node for key, state in states.items() if state == "upstream_failed" for node in results.get(key, [])]
    text = json.dumps({"failed": failed, "held_back": held_back})
    for number, start in enumerate(range(0, len(text), PART_LENGTH)):
        operator.env[f"DBT_ARTIFACTS_TASKS_{number}"] = text[start : start + PART_LENGTH]


def _states(context: Any) -> dict[str, str]:
    if IS_AIRFLOW_2:
        return {instance.task_id: instance.state for instance in context["dag_run"].get_task_instances()}
    instance, run_id = context["ti"], context["run_id"]
    return dict(instance.get_task_states(dag_id=instance.dag_id, run_ids=[run_id])[run_id])


def _step(task: Any) -> dict[str, Any]:
    """With the arguments that dbt itself records, so that a later run of the task takes the place of this one."""
    command = getattr(task, "base_cmd", ["task"])
    args = {name: getattr(task, name, None) for name in ("select", "models", "exclude", "selector")}
    return {
        "task_id": task.task_id,
        # A watcher's task only passes on what another task's dbt reported.
        "reported_by": getattr(task, "producer_task_id", task.task_id),
        "args": {"which": command[-1] if command[0] == "source" else command[0], **args},
    }
