"""The whole DAG: start, Airbyte's syncs, dbt's tasks, end."""

# mypy: disable-error-code=import-untyped
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from cosmos.airflow.task_group import DbtTaskGroup

from dbt_artifacts_airflow import ingestion, task_graph
from dbt_artifacts_airflow.config.folder import ConfigFolder
from dbt_artifacts_airflow.configuration import Configuration
from dbt_artifacts_airflow.dag_arguments import dag_arguments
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
        cosmos = translate(config)
        with self._empty_dag() as dag:
            start = EmptyOperator(task_id="start")
            before_dbt = ingestion.add_syncs(config.folder, start) or [start]
            group = DbtTaskGroup(group_id="dbt", **cosmos)
            if not group.children:
                self._report_no_tasks(cosmos)
            # The package's task runs after failures too, so it alone must not decide how the run ends.
            last_tasks = list(group.get_leaves()) or before_dbt
            end = EmptyOperator(task_id="end")
            if config.has_package and config.cosmos.dbt_artifacts.build_models:
                task_graph.add_package_task(config, cosmos, group) >> end
            before_dbt >> group
            last_tasks >> end
            if not config.airflow.show_ephemeral_models:
                task_graph.hide_ephemeral_models(group)
        self._warn_of_unused_settings()
        return dag

    def _empty_dag(self) -> DAG:
        args = dag_arguments(self._config, self._dag_id)
        try:
            return DAG(**args)
        except (ValueError, TypeError) as failure:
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
