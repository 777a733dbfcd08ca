"""Two changes to the tasks that Cosmos made: ephemeral models hidden, and this package's models as one task."""

# mypy: disable-error-code=import-untyped
from typing import Any

from airflow.providers.common.compat.sdk import TaskGroup, TriggerRule
from cosmos.airflow.task_group import DbtTaskGroup
from cosmos.constants import TestBehavior

from dbt_artifacts_airflow.configuration import PACKAGE
from dbt_artifacts_airflow.dbt_tasks import DbtTasks


def hide_ephemeral_models(group: DbtTaskGroup) -> None:
    """Cosmos can exclude them, but would then drop their tests and break the chain of dependencies."""
    hidden = set()
    for node_id, node in group.dbt_graph.filtered_nodes.items():
        if node.has_ephemeral_materialization:
            made = group.tasks_map[node_id]
            for task in list(made) if isinstance(made, TaskGroup) else [made]:
                if task.inherits_from_empty_operator:
                    _bypass(task)
                    hidden.add(task.task_id)
    for inner_group in group.get_task_group_dict().values():
        inner_group.upstream_task_ids -= hidden
        inner_group.downstream_task_ids -= hidden


def _bypass(task: Any) -> None:
    children = task.downstream_list
    for parent in task.upstream_list:
        parent.downstream_task_ids.remove(task.task_id)
        parent >> children
    for child in children:
        child.upstream_task_ids.remove(task.task_id)
    del task.dag.task_dict[task.task_id]
    del task.task_group.children[task.task_id]


def add_package_task(tasks: DbtTasks) -> Any:
    """It runs last, even after a failure, except that the project's own models may be built on it."""
    group, others = tasks.group, list(tasks.group)
    # `build` also runs the project's tests of these models, which no other task selects.
    command = "Run" if tasks.cosmos["render_config"].test_behavior == TestBehavior.NONE else "Build"
    task = tasks.add(command, PACKAGE, select=f"package:{PACKAGE}", trigger_rule=TriggerRule.ALL_DONE)
    for node_id, node in group.dbt_graph.filtered_nodes.items():
        if node_id in group.tasks_map and any(parent.startswith(f"model.{PACKAGE}.") for parent in node.depends_on):
            task >> group.tasks_map[node_id]
    later = task.get_flat_relative_ids(upstream=False)
    task << [other for other in others if other.task_id not in later and other.downstream_task_ids <= later]
    return task
