"""Tasks of our own among Cosmos's, which run dbt in the same way."""

# mypy: disable-error-code=import-untyped
from dataclasses import dataclass
from typing import Any

from airflow.providers.common.compat.sdk import TaskGroup
from cosmos.airflow.task_group import DbtTaskGroup

from dbt_artifacts_airflow.configuration import Configuration
from dbt_artifacts_airflow.operator_args import operator_class
from dbt_artifacts_airflow.translate import CosmosConfigs


@dataclass
class DbtTasks:
    config: Configuration
    cosmos: CosmosConfigs
    group: DbtTaskGroup

    def add(self, command: str, task_id: str, **arguments: Any) -> Any:
        project, execution = self.cosmos["project_config"], self.cosmos["execution_config"]
        shared = {
            "task_id": task_id,
            "task_group": self.group,
            "emit_datasets": False,
            "project_dir": execution.project_path,
            "profile_config": self.cosmos["profile_config"],
            "env": project.env_vars,
            "vars": project.dbt_vars,
            "partial_parse": project.partial_parse,
            "dbt_executable_path": execution.dbt_executable_path,
            "invocation_mode": execution.invocation_mode,
            "install_deps": execution.install_dbt_deps,
            "cache_dir": self.group.dbt_graph.cache_dir,
        }
        if execution.virtualenv_dir:
            shared["virtualenv_dir"] = execution.virtualenv_dir
        return operator_class(self.config, command)(**self.cosmos["operator_args"] | shared | arguments)

    def add_operation(self, macro: str, task_id: str, **arguments: Any) -> Any:
        """Flags such as --full-refresh, which the project gives every task, would make `run-operation` fail."""
        flags = self.cosmos["operator_args"].get("dbt_cmd_flags", [])
        places = [flags[at : at + 2] for at, flag in enumerate(flags) if flag in _WHERE_TO_RUN]
        own = {"dbt_cmd_flags": [word for pair in places for word in pair], "exclude": None, "callback": None}
        return self.add("RunOperation", task_id, macro_name=macro, **own | arguments)

    def of_node(self, node_id: str) -> list[Any]:
        """In the order in which they run."""
        made = self.group.tasks_map.get(node_id)
        return list(made.children.values()) if isinstance(made, TaskGroup) else [made] if made else []


_WHERE_TO_RUN = ("--profile", "--target", "--project-dir", "--profiles-dir")
