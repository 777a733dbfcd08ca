"""The whole DAG: start, Airbyte's syncs, dbt's tasks, end."""

# mypy: disable-error-code=import-untyped
from pathlib import Path

from airflow.providers.common.compat.sdk import DAG, AirflowException
from airflow.providers.standard.operators.empty import EmptyOperator
from cosmos.airflow.task_group import DbtTaskGroup

from dbt_artifacts_airflow import ingestion, outcome, task_graph
from dbt_artifacts_airflow.build_order import BuildOrder
from dbt_artifacts_airflow.config.folder import ConfigFolder
from dbt_artifacts_airflow.configuration import Configuration
from dbt_artifacts_airflow.dag_arguments import dag_arguments
from dbt_artifacts_airflow.dbt_tasks import DbtTasks
from dbt_artifacts_airflow.translate import CosmosConfigs, translate


class DbtAirflowFactory:
    """Builds a DAG from `config/base` and `config/<environment>` under `dag_path`.

    `dag_id` wins over the one in airflow.yml. `file_names` reads a file under another name, as in
    `{"airflow": "hourly.yml"}`, so that several DAGs can share a folder.
    """

    def __init__(
        self,
        dag_id: str | None = None,
        *,
        dag_path: str | Path,
        environment: str,
        file_names: dict[str, str] | None = None,
    ) -> None:
        self._dag_id = dag_id
        self._config = Configuration(ConfigFolder(dag_path, environment, file_names))

    def __enter__(self) -> "DbtAirflowFactory":
        return self

    def __exit__(self, *_: object) -> None:
        """The factory holds nothing open."""

    def create(self) -> DAG:
        config = self._config
        with self._empty_dag() as dag:
            start = EmptyOperator(task_id="start")
            before_dbt = ingestion.add_syncs(config.folder, start) or [start]
            tasks, results = self._add_nodes()
            for macro in config.cosmos.run_operations.before:
                before_dbt = [before_dbt >> tasks.add_operation(macro, f"before_{macro}", task_group=None)]
            # The package's task runs after failures too, so it alone must not decide how the run ends.
            last_tasks = list(tasks.group.get_leaves()) or before_dbt
            for macro in config.cosmos.run_operations.after:
                last_tasks = [last_tasks >> tasks.add_operation(macro, f"after_{macro}", task_group=None)]
            end = EmptyOperator(task_id="end")
            if config.has_package and config.cosmos.dbt_artifacts.build_models:
                task_graph.add_package_task(tasks) >> end
            before_dbt >> tasks.group
            last_tasks >> end
            if not config.airflow.show_ephemeral_models:
                task_graph.hide_ephemeral_models(tasks.group)
            if config.keeps_history:
                outcome.add_task(tasks, results, end)
        self._warn_of_unused_settings()
        return dag

    def task_group(self, group_id: str = "dbt") -> DbtTaskGroup:
        """The tasks of the project's nodes alone, for use inside a DAG of your own."""
        group = self._add_nodes(group_id)[0].group
        if not self._config.airflow.show_ephemeral_models:
            task_graph.hide_ephemeral_models(group)
        return group

    def _add_nodes(self, group_id: str = "dbt") -> tuple[DbtTasks, dict[str, list[str]]]:
        cosmos = translate(self._config)
        tasks = DbtTasks(self._config, cosmos, DbtTaskGroup(group_id=group_id, **cosmos))
        order = BuildOrder(tasks)
        # In watcher mode one `dbt build` does the work, in its own order.
        if self._config.mode != "watcher":
            order.apply()
        if not tasks.group.children:
            self._report_no_tasks(cosmos)
        return tasks, order.results

    def _empty_dag(self) -> DAG:
        args = dag_arguments(self._config, self._dag_id)
        try:
            return DAG(**args)
        except (ValueError, TypeError, AirflowException) as failure:
            raise self._config.folder.read("airflow")["dag"].error(str(failure)) from failure

    def _report_no_tasks(self, cosmos: CosmosConfigs) -> None:
        folder = self._config.folder
        if cosmos["render_config"].select:
            raise folder.read("cosmos")["render_config"]["select"].error("matches nothing in the manifest. Correct it.")
        folder.read("airflow")["manifest_file_name"].warn(f"{self._config.manifest_path} has nothing to run.")

    def _warn_of_unused_settings(self) -> None:
        airflow, source = self._config.airflow, self._config.folder.read("airflow")
        for key, is_set, reason in (
            ("use_task_group", not airflow.use_task_group, "Cosmos always groups a model with its tests"),
            ("save_points", airflow.save_points, "Cosmos orders tasks by dbt's dependencies alone"),
            ("enable_project_dependencies", airflow.enable_project_dependencies, "Cosmos makes no sensors"),
            ("dags_path", airflow.dags_path, "it is for deployment tools"),
        ):
            if is_set:
                source[key].warn(f"has no effect: {reason}.")
        self._config.folder.warn_of_unread_files()


class AirflowDagFactory(DbtAirflowFactory):
    """Takes dbt-airflow-factory's arguments, and reads the folder as it does.

    An environment's top-level key replaces that of `base` whole, and an environment needs no folder.
    """

    def __init__(
        self,
        dag_path: str | Path,
        env: str,
        dbt_config_file_name: str = "dbt.yml",
        execution_env_config_file_name: str = "execution_env.yml",
        airflow_config_file_name: str = "airflow.yml",
        airbyte_config_file_name: str = "airbyte.yml",
        ingestion_config_file_name: str = "ingestion.yml",
    ) -> None:
        file_names = {
            "dbt": dbt_config_file_name,
            "execution_env": execution_env_config_file_name,
            "airflow": airflow_config_file_name,
            "airbyte": airbyte_config_file_name,
            "ingestion": ingestion_config_file_name,
        }
        self._dag_id = None
        self._config = Configuration(ConfigFolder(dag_path, env, file_names, is_of_dbt_airflow_factory=True))
