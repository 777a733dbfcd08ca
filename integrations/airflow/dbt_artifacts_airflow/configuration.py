"""One environment's files, read and checked, with the facts about the dbt project that they point to."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from typing_extensions import NotRequired, TypedDict

from dbt_artifacts_airflow.config.folder import ConfigFolder
from dbt_artifacts_airflow.config.schema import AirflowFile, CosmosFile, DbtFile, ExecutionEnvFile
from dbt_artifacts_airflow.config.setting import Setting
from dbt_artifacts_airflow.config.variables import with_variables

PACKAGE = "dbt_artifacts"
_MODES = {"bash": ("local", "virtualenv", "watcher"), "k8s": ("kubernetes",), "docker": ("docker",)}


class _Metadata(TypedDict, total=False):
    project_name: str | None


class _Node(TypedDict, total=False):
    raw_code: str


class _Dependencies(TypedDict):
    nodes: list[str]


class _UnitTest(TypedDict):
    depends_on: _Dependencies


class _Manifest(TypedDict):
    """Only what is declared here becomes Python objects. All of it would add a seventh to the time of a parse."""

    metadata: NotRequired[_Metadata]
    nodes: dict[str, _Node]
    unit_tests: NotRequired[dict[str, _UnitTest]]
    selectors: NotRequired[dict[str, Any]]


_MANIFEST = TypeAdapter(_Manifest)


class Configuration:
    def __init__(self, folder: ConfigFolder) -> None:
        self.folder = folder
        self.airflow = folder.read("airflow", required=True).parse(AirflowFile)
        # Airflow renders `vars` when a task starts, with the whole of its context.
        self.dbt = with_variables(folder.read("dbt", required=True), keep=["vars"]).parse(DbtFile)
        self.execution = with_variables(folder.read("execution_env"), keep=["image"]).parse(ExecutionEnvFile)
        self.cosmos = folder.read("cosmos").parse(CosmosFile)
        self.runs_on_worker = self.execution.type == "bash"
        self.mode = self._read_mode()
        self.project_dir = self.path(self.dbt.project_dir_path)
        self.manifest_path = folder.dag_path / self.airflow.manifest_file_name

        manifest = self._read_manifest(folder.read("airflow")["manifest_file_name"])
        # Manifests before dbt 1.6 do not name their project.
        name = self.dbt.dbt_project_name or manifest.get("metadata", {}).get("project_name") or self.project_dir.name
        self.project_name = name or "dbt"
        self.selectors = manifest.get("selectors", {})
        self.has_package = any(key.startswith(f"model.{PACKAGE}.") for key in manifest["nodes"])
        hooks = (node.get("raw_code", "") for key, node in manifest["nodes"].items() if key.startswith("operation."))
        has_hook = any(f"{PACKAGE}.upload_results" in hook for hook in hooks)
        self.keeps_history = self.has_package and (has_hook or self.cosmos.dbt_artifacts.upload)
        self.unit_tests: dict[str, list[str]] = {}
        for key, test in manifest.get("unit_tests", {}).items():
            for model in test["depends_on"]["nodes"][:1]:
                self.unit_tests.setdefault(model, []).append(key)

    def _read_mode(self) -> str:
        """Cosmos's name for how a task runs dbt."""
        setting = self.folder.read("cosmos")["execution_config"]["execution_mode"]
        modes = _MODES[self.execution.type]
        mode = setting.validate(str).lower() if setting.value else modes[0]
        if mode not in modes:
            raise setting.error(f"`type: {self.execution.type}` in execution_env.yml allows {', '.join(modes)}.")
        return str(mode)

    def path(self, text: str) -> Path:
        """A path as dbt will see it. In a container it is the image's, and stays as written."""
        if not self.runs_on_worker:
            return Path(text)
        written = Path(text).expanduser()
        beside_dag = self.folder.dag_path / written
        # dbt-airflow-factory starts from the working directory.
        return (written if written.exists() and not beside_dag.exists() else beside_dag).absolute()

    def _read_manifest(self, setting: Setting) -> _Manifest:
        fix = "Run `dbt parse`, then copy target/manifest.json there or point this key at it."
        try:
            return _MANIFEST.validate_json(self.manifest_path.read_bytes())
        except OSError as failure:
            raise setting.error(f"cannot read the manifest {self.manifest_path}: {failure.strerror}. {fix}") from None
        except ValidationError as failure:
            problem = "valid JSON" if failure.errors()[0]["type"] == "json_invalid" else "a dbt manifest"
            raise setting.error(f"{self.manifest_path} is not {problem}. {fix}") from None
