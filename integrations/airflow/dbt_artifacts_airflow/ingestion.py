"""Airbyte syncs, which finish before dbt starts."""

from airflow.providers.common.compat.sdk import BaseOperator

from dbt_artifacts_airflow.config.arguments import arguments
from dbt_artifacts_airflow.config.folder import ConfigFolder
from dbt_artifacts_airflow.config.schema import AirbyteFile, IngestionFile
from dbt_artifacts_airflow.config.variables import with_variables


def add_syncs(folder: ConfigFolder, start: BaseOperator) -> list[BaseOperator]:
    """Add the syncs after `start`, and return the tasks that dbt must wait for."""
    ingestion = with_variables(folder.read("ingestion"))
    if not ingestion.parse(IngestionFile).enable:
        return []
    try:
        from airflow.providers.airbyte.operators.airbyte import AirbyteTriggerSyncOperator
        from airflow.providers.airbyte.sensors.airbyte import AirbyteJobSensor
    except ImportError as failure:
        raise ingestion["enable"].error(f"{failure}. Install apache-airflow-providers-airbyte.") from failure

    source = with_variables(folder.read("airbyte", required=True))
    airbyte = source.parse(AirbyteFile)
    last_tasks: list[BaseOperator] = []
    for setting in (source["tasks"][index] for index in range(len(airbyte.tasks))):
        args = arguments(setting, AirbyteTriggerSyncOperator, types={"asyncrounous": bool})
        for key in ("task_id", "connection_id"):
            if key not in args:
                raise setting[key].error("this key is required. Add it.")
        if args["task_id"] in {*start.dag.task_dict, "dbt", "end"}:
            raise setting["task_id"].error("another task has this name. Choose a different one.")
        # dbt-airflow-factory spells it so.
        args.setdefault("asynchronous", args.pop("asyncrounous", False))
        args.setdefault("airbyte_conn_id", airbyte.airbyte_connection_id)
        sync = AirbyteTriggerSyncOperator(**args)
        start >> sync
        if not sync.asynchronous:
            last_tasks.append(sync)
            continue
        # An asynchronous task ends as soon as Airbyte accepts the job.
        wait = AirbyteJobSensor(
            task_id=f"{sync.task_id}_wait",
            airbyte_job_id=sync.output,  # type: ignore[arg-type]
            airbyte_conn_id=sync.airbyte_conn_id,
            api_version=sync.api_version,
            poke_interval=sync.wait_seconds,
            timeout=sync.timeout,
        )
        last_tasks.append(wait)
    return last_tasks
