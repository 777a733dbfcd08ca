"""Addresses in Airflow's web interface, which Airflow 3 moved."""

from typing import Any
from urllib.parse import quote, urlencode

from airflow import __version__
from airflow.providers.common.compat.sdk import conf

IS_AIRFLOW_2 = __version__.startswith("2.")


def of_run(context: Any, base: str | None = None) -> str:
    base = base or conf.get("webserver" if IS_AIRFLOW_2 else "api", "base_url", fallback="") or "http://localhost:8080"
    dag, run = f"{base.rstrip('/')}/dags/{context['ti'].dag_id}", quote(context["run_id"], safe="")
    return f"{dag}/grid?dag_run_id={run}" if IS_AIRFLOW_2 else f"{dag}/runs/{run}"


def of_log(context: Any, base: str | None = None) -> str:
    run, task = of_run(context, base), context["ti"]
    if IS_AIRFLOW_2:
        return f"{run}&{urlencode({'task_id': task.task_id, 'tab': 'logs'})}"
    return f"{run}/tasks/{quote(task.task_id)}?try_number={task.try_number}"
