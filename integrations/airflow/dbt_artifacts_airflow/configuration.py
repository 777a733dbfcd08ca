"""One environment's files, read and checked, with the facts about the dbt project that they point to."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from typing_extensions import NotRequired, TypedDict

from dbt_artifacts_airflow.config.folder import ConfigFolder
from dbt_artifacts_airflow.config.schema import AirflowFile, CosmosFile, DbtFile, ExecutionEnvFile
from dbt_artifacts_airflow.config.setting import Setting
from dbt_artifacts_airflow.config.variables import with_variables

PACKAGE = "dbt_artifacts"


class _Metadata(TypedDict, total=False):
    project_name: str | None


class _Node(TypedDict):
    pass


class _Manifest(TypedDict):
    """Only what is declared here becomes Python objects. All of it would add a seventh to the time of a parse."""

    metadata: NotRequired[_Metadata]
    nodes: dict[str, _Node]


_MANIFEST = TypeAdapter(_Manifest)


class Configuration:
    def __init__(self, folder: ConfigFolder) -> None:
        self.folder = folder
        self.airflow = folder.read("airflow", required=True).parse(AirflowFile)
        # Airflow renders `vars` when a task starts, with the whole of its context.
        self.dbt = with_variables(folder.read("dbt", required=True), keep=["vars"]).parse(DbtFile)
        self.execution = with_variables(folder.read("execution_env", required=True), keep=["image"]).parse(
            ExecutionEnvFile
        )
        self.cosmos = folder.read("cosmos").parse(CosmosFile)
        self.runs_on_worker = self.execution.type == "bash"
        self.project_dir = self.path(self.dbt.project_dir_path)
        self.manifest_path = folder.dag_path / self.airflow.manifest_file_name
        self.project_name, self.has_package = self._read_manifest(folder.read("airflow")["manifest_file_name"])

    def path(self, text: str) -> Path:
        """A path as dbt will see it. In a container it is the image's, and stays as written."""
        if not self.runs_on_worker:
            return Path(text)
        written = Path(text).expanduser()
        beside_dag = self.folder.dag_path / written
        # dbt-airflow-factory starts from the working directory.
        return (written if written.exists() and not beside_dag.exists() else beside_dag).absolute()

    def _read_manifest(self, setting: Setting) -> tuple[str, bool]:
        fix = "Run `dbt parse`, then copy target/manifest.json there or point this key at it."
        try:
            manifest = _MANIFEST.validate_json(self.manifest_path.read_bytes())
        except OSError as failure:
            raise setting.error(f"cannot read the manifest {self.manifest_path}: {failure.strerror}. {fix}") from None
        except ValidationError as failure:
            problem = "valid JSON" if failure.errors()[0]["type"] == "json_invalid" else "a dbt manifest"
            raise setting.error(f"{self.manifest_path} is not {problem}. {fix}") from None
        # Manifests before dbt 1.6 do not name their project.
        name = self.dbt.dbt_project_name or manifest.get("metadata", {}).get("project_name") or self.project_dir.name
        return name or "dbt", any(node.startswith(f"model.{PACKAGE}.") for node in manifest["nodes"])
