"""The TPC-H pipeline as a daily Airflow DAG."""

import os
from pathlib import Path

from dbt_artifacts_airflow import DbtAirflowFactory

environment = os.environ.get("TPCH_ENVIRONMENT", "duckdb")

with DbtAirflowFactory(dag_id="tpch", dag_path=Path(__file__).parent, environment=environment) as factory:
    dag = factory.create()
