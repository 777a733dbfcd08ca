"""The keys of each file. Mappings typed `PassedThrough` are checked by `arguments`, against the real classes."""

# mypy: disable-error-code=import-untyped
from string import Formatter
from typing import Annotated, Any, Literal

from cosmos.constants import LoadMode
from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from dbt_artifacts_airflow.config.values import Envs, Lowercase, OneOrMany

PassedThrough = dict[str, Any]
NOTICE_FIELDS = ("task", "dag", "execution_time", "url", "node", "message")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


class FailureHandler(Section):
    type: Annotated[Literal["slack", "email", "teams", "google_chat"], Lowercase]
    connection_id: str | None = None
    message_template: str = "Task {task} of DAG {dag} failed.\nRun: {execution_time}\nLog: {url}"
    webserver_url: str | None = None
    to: OneOrMany = []

    @field_validator("message_template")
    @classmethod
    def _uses_known_fields(cls, template: str) -> str:
        advice = f"Use {', '.join('{' + name + '}' for name in NOTICE_FIELDS)}"
        try:
            fields = [field for _, field, _, _ in Formatter().parse(template) if field is not None]
            if unknown := [field for field in fields if field not in NOTICE_FIELDS]:
                raise ValueError(f"unknown field {{{unknown[0]}}}")
            template.format(**dict.fromkeys(NOTICE_FIELDS, ""))
        except (ValueError, LookupError) as failure:
            raise ValueError(f"{failure}. {advice}") from None
        return template


class AirflowFile(Section):
    default_args: PassedThrough = {}
    dag: PassedThrough = {}
    manifest_file_name: str = "manifest.json"
    failure_handlers: list[FailureHandler] = []
    seed_task: bool = True
    show_ephemeral_models: bool = True
    use_task_group: bool = True
    dags_path: str | None = None
    save_points: list[str] = []
    enable_project_dependencies: bool = False


class DbtFile(Section):
    target: str = "local"
    target_type: str | None = None
    profile_name: str | None = None
    project_dir_path: str = "/dbt"
    profile_dir_path: str | None = None
    dbt_project_name: str | None = None
    vars: dict[str, Any] = {}
    connection_id: str | None = None
    profile_mapping: str | None = None
    profile_args: dict[str, Any] = {}


class Image(Section):
    repository: str
    tag: str = "latest"


class ExecutionEnvFile(Section):
    type: Annotated[Literal["bash", "k8s", "docker"], Lowercase] = "k8s"
    image: Image | str | None = None
    execution_script: str | None = None


class DatahubServer(Section):
    model_config = ConfigDict(extra="allow")
    server: str


class DatahubSink(Section):
    type: str | None = None
    config: DatahubServer


class DatahubFile(Section):
    datahub_gms_url: str | None = None
    datahub_env_vars: Envs = {}
    # The file may also be a DataHub recipe, which DataHub's own command reads.
    sink: DatahubSink | None = None
    source: Any = None
    transformers: Any = None
    pipeline_name: Any = None


class History(Section):
    build_models: bool = True
    upload: bool = False


class Operations(Section):
    before: OneOrMany = []
    after: OneOrMany = []


class CosmosFile(Section):
    load_mode: Annotated[LoadMode, Lowercase] = LoadMode.DBT_MANIFEST
    operator_args: PassedThrough = {}
    execution_config: PassedThrough = {}
    render_config: PassedThrough = {}
    run_operations: Operations = Operations()
    dbt_artifacts: History = History()


class IngestionFile(Section):
    enable: bool = False
    engine: Annotated[Literal["airbyte"], Lowercase] = "airbyte"


class AirbyteFile(Section):
    airbyte_connection_id: str
    tasks: list[PassedThrough]
