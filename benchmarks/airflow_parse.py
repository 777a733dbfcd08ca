"""Time to build a DAG of 1,000 models with the factory, against the same DAG written directly for Cosmos.

Each sample is a new process that has imported Airflow, as in Airflow's DAG processor. The two sides take turns.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import synthetic

REPOSITORY = Path(__file__).resolve().parents[1]

SAMPLE = """
import json, sys, time
from pathlib import Path
from airflow.sdk import DAG
folder = Path(sys.argv[1])
wall, cpu = time.perf_counter(), time.process_time()
{build}
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, len(dag.tasks)]))
"""
FACTORY = """
from dbt_artifacts_airflow import DbtAirflowFactory
dag = DbtAirflowFactory(dag_path=folder, environment="base").create()
"""
COSMOS = """
from airflow.providers.standard.operators.empty import EmptyOperator
from cosmos import DbtTaskGroup, ExecutionConfig, LoadMode, ProfileConfig, ProjectConfig, RenderConfig
with DAG("large", schedule="@daily", default_args={"retries": 1}) as dag:
    group = DbtTaskGroup(
        group_id="dbt",
        project_config=ProjectConfig(manifest_path=folder / "manifest.json", project_name="large"),
        profile_config=ProfileConfig("large", "dev", profiles_yml_filepath=folder / "project" / "profiles.yml"),
        execution_config=ExecutionConfig(dbt_project_path=folder / "project"),
        render_config=RenderConfig(load_method=LoadMode.DBT_MANIFEST, exclude=["package:dbt_artifacts"]),
    )
    EmptyOperator(task_id="start") >> group >> EmptyOperator(task_id="end")
"""


def write_project(folder: Path, models: int, env: dict[str, str]) -> None:
    files = {
        "project/dbt_project.yml": "name: large\nprofile: large",
        "project/profiles.yml": "large: {target: dev, outputs: {dev: {type: duckdb}}}",
        "config/base/airflow.yml": "dag: {dag_id: large, schedule_interval: '@daily'}\ndefault_args: {retries: 1}",
        "config/base/dbt.yml": "target: dev\nproject_dir_path: project\nprofile_dir_path: project",
        "config/base/execution_env.yml": "type: bash",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    synthetic.write_project(folder / "project", models)
    package = folder / "project" / "dbt_packages" / "dbt_artifacts"
    for name in ("macros", "models"):
        shutil.copytree(REPOSITORY / name, package / name)
    shutil.copy(REPOSITORY / "dbt_project.yml", package)
    dbt = Path(sys.executable).with_name("dbt")
    subprocess.run([dbt, "--quiet", "parse"], cwd=folder / "project", env=env, check=True)
    shutil.move(folder / "project" / "target" / "manifest.json", folder)


def sample(build: str, folder: Path, env: dict[str, str]) -> list[float]:
    command = [sys.executable, "-c", SAMPLE.format(build=build), str(folder)]
    output = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    return list(json.loads(output.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = dict(line.split("=", 1) for line in (REPOSITORY / "scripts" / "quiet.env").read_text().split())
        env = {**os.environ, **env, "AIRFLOW_HOME": name, "AIRFLOW__COSMOS__CACHE_DIR": f"{name}/cache"}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        write_project(folder, options.models, env)
        # The first round warms the caches.
        rounds = [[sample(build, folder, env) for build in (COSMOS, FACTORY)] for _ in range(options.rounds + 1)][1:]
    print(f"{options.models:,} models; tasks: Cosmos {rounds[0][0][2]:,}, factory {rounds[0][1][2]:,}")
    for index, clock in enumerate(("wall", "CPU")):
        cosmos, factory = (statistics.median(pair[side][index] for pair in rounds) for side in (0, 1))
        ratio = statistics.median(pair[1][index] / pair[0][index] for pair in rounds)
        print(f"{clock:>4}: Cosmos {cosmos:.2f} s, factory {factory:.2f} s, median of the rounds' ratios {ratio:.3f}")


if __name__ == "__main__":
    main()
