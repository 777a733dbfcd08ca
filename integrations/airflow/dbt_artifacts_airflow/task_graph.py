"""Two changes to the tasks that Cosmos made: ephemeral models hidden, and this package's models as one task."""

# mypy: disable-error-code=import-untyped
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import BaseOperator, TaskGroup, TriggerRule
from cosmos.airflow.task_group import DbtTaskGroup
from cosmos.constants import TestBehavior

from dbt_artifacts_airflow.configuration import PACKAGE, Configuration
from dbt_artifacts_airflow.operator_args import operator_class
from dbt_artifacts_airflow.translate import CosmosConfigs


def hide_ephemeral_models(group: DbtTaskGroup) -> None:
    """Cosmos can exclude them, but would then drop their tests and break the chain of dependencies."""
    hidden = set()
    for node_id, node in group.dbt_graph.filtered_nodes.items():
        if node.has_ephemeral_materialization:
            made = group.tasks_map[node_id]
            for task in list(made) if isinstance(made, TaskGroup) else [made]:
                if isinstance(task, EmptyOperator):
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


def add_package_task(config: Configuration, cosmos: CosmosConfigs, group: DbtTaskGroup) -> BaseOperator:
    """It runs last, even after a failure, except that the project's own models may be built on it."""
    project, execution = cosmos["project_config"], cosmos["execution_config"]
    others = list(group)
    # `build` also runs the project's tests of these models, which no other task selects.
    command = "Run" if cosmos["render_config"].test_behavior == TestBehavior.NONE else "Build"
    task: BaseOperator = operator_class(config, command)(
        **cosmos["operator_args"]
        | {
            "task_id": PACKAGE,
            "task_group": group,
            "select": f"package:{PACKAGE}",
            "trigger_rule": TriggerRule.ALL_DONE,
            "emit_datasets": False,
            "project_dir": execution.project_path,
            "profile_config": cosmos["profile_config"],
            "env": project.env_vars,
            "vars": project.dbt_vars,
            "partial_parse": project.partial_parse,
            "dbt_executable_path": execution.dbt_executable_path,
            "invocation_mode": execution.invocation_mode,
            "install_deps": execution.install_dbt_deps,
            "cache_dir": group.dbt_graph.cache_dir,
        }
    )
    for node_id, node in group.dbt_graph.filtered_nodes.items():
        if node_id in group.tasks_map and any(parent.startswith(f"model.{PACKAGE}.") for parent in node.depends_on):
            task >> group.tasks_map[node_id]
    later = task.get_flat_relative_ids(upstream=False)
    task << [other for other in others if other.task_id not in later and other.downstream_task_ids <= later]
    return task
