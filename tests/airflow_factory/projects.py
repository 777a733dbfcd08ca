"""Folders with a DAG, its configuration and a dbt project."""

import os
import shutil
import subprocess
import sys
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import duckdb
import yaml

from tests.support import isolated

REPOSITORY = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


class DagFolder:
    def __init__(self, path):
        self.path = path
        self.project = path / "project"
        self.database = path / "warehouse.duckdb"
        self.connection = {"path": str(self.database), "config_options": {"autoinstall_known_extensions": False}}
        (path / "config" / "prod").mkdir(parents=True)

    def write(self, files):
        for name, text in files.items():
            _write(self.path / "config" / (name if "." in name else f"{name}.yml"), text)
        return self

    def with_project(self, files, package, hook=False, **settings):
        settings |= {"name": "shop", "profile": "shop"}
        if hook:
            settings["on-run-end"] = ["{{ dbt_artifacts.upload_results(results) }}"]
        profile = {"shop": {"target": "dev", "outputs": {"dev": {"type": "duckdb", **self.connection}}}}
        files = files | {"dbt_project.yml": yaml.safe_dump(settings), "profiles.yml": yaml.safe_dump(profile)}
        for name, text in files.items():
            _write(self.project / name, text)
        if package:
            installed = self.project / "dbt_packages" / "dbt_artifacts"
            for name in ("macros", "models"):
                shutil.copytree(REPOSITORY / name, installed / name)
            shutil.copy(REPOSITORY / "dbt_project.yml", installed)
        status, output = isolated.call(isolated.run_dbt, dict(os.environ), self.project, ["parse"])
        assert status == 0, output
        shutil.copy(self.project / "target" / "manifest.json", self.path)
        return self

    def dag(self, environment="prod", **options):
        from dbt_artifacts_airflow import DbtAirflowFactory

        with DbtAirflowFactory(dag_path=self.path, environment=environment, **options) as factory:
            return factory.create()

    def airflow_dags_test(self, dag_id, then="", **env):
        _write(
            self.path / "dag.py",
            f"""
            from dbt_artifacts_airflow import DbtAirflowFactory

            with DbtAirflowFactory(dag_id={dag_id!r}, dag_path={str(self.path)!r}, environment="prod") as factory:
                dag = factory.create()
            {then}
            """,
        )
        env = os.environ | {"AIRFLOW__CORE__DAGS_FOLDER": str(self.path)} | env
        if version("apache-airflow").startswith("2."):
            # Cosmos's dataset aliases must be in the database, as the scheduler would have them.
            succeed(run(BIN / "airflow", "dags", "reserialize", env=env))
        return run(BIN / "airflow", "dags", "test", dag_id, "2026-03-01", env=env)

    def query(self, sql):
        return query(self.database, sql)


def query(database, sql):
    with duckdb.connect(database, read_only=True, config={"autoinstall_known_extensions": False}) as connection:
        return connection.sql(sql).fetchall()


def run(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1500, check=False, **options
    )


def succeed(process):
    assert process.returncode == 0, process.stdout[-8000:]
    return process


def rendered(task):
    """The context that Airflow would give the task's second try, with its templates rendered."""
    moment = datetime(2026, 3, 1, tzinfo=timezone.utc)
    instance = SimpleNamespace(
        dag_id=task.dag_id,
        task_id=task.task_id,
        try_number=2,
        map_index=-1,
    )
    context = {
        "dag": task.dag,
        "task": task,
        "ti": instance,
        "task_instance": instance,
        "run_id": "night",
        "dag_run": SimpleNamespace(run_id="night", logical_date=moment),
        "logical_date": moment,
        "ds": "2026-03-01",
    }
    task.render_template_fields(context)
    return context


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
