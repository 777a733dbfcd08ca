"""The README's set-up as it is written, then the other commands, with this environment's dbt on the oldest Python."""

import json
import os
import re
import subprocess
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomllib
import uv
import yaml

from tests.alerts.services import serving
from tests.engines.engine import REPOSITORY, quiet_environment
from tests.support import isolated

PYPROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OLDEST_PYTHON = PYPROJECT["requires-python"].removeprefix(">=")
OUTPUT = {"type": "duckdb", "path": "shop.duckdb", "config_options": {"autoinstall_known_extensions": False}}
FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "profiles.yml": yaml.safe_dump({"shop": {"target": "prod", "outputs": {"prod": OUTPUT, "ci": OUTPUT}}}),
    "models/orders.sql": "select 1 as id",
    "tests/no_order_is_one.sql": "{{ config(severity='warn') }} select * from {{ ref('orders') }} where id = 1",
}


def run(command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def install_dbt(venv):
    pyenv = [str(folder) for folder in Path.home().glob(".pyenv/versions/*/bin")]
    env = {**os.environ, "PATH": os.pathsep.join([*pyenv, os.environ["PATH"]])}
    if subprocess.run([uv.find_uv_bin(), "venv", "--seed", "--python", OLDEST_PYTHON, venv], env=env).returncode:
        pytest.skip(f"Python {OLDEST_PYTHON} is not installed")
    dbt = [f"dbt-core=={version('dbt-core')}", f"dbt-duckdb<={version('dbt-duckdb')}"]
    if version("dbt-core").startswith("1.12"):
        dbt += ["dbt-core-experimental-parser>=2.0.0a0", "--only-binary=dbt-core-experimental-parser"]
    run([uv.find_uv_bin(), "pip", "install", "--python", venv, *dbt, *PYPROJECT["dependencies"]])


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("readme")
    project, clone = scratch / "shop", scratch / "dbt_artifacts"
    run(["git", "-c", "safe.directory=*", "clone", "--quiet", REPOSITORY.as_uri(), clone])
    run(["git", "checkout", "--quiet", "-B", "main"], cwd=clone)
    install_dbt(scratch / "venv")
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    path = os.pathsep.join([str(scratch / "venv" / "bin"), os.environ["PATH"]])
    env = isolated.environment(quiet_environment(), {"PATH": path, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""})

    def shell(script, status=0, **variables):
        return run(["sh", "-ec", script], status, cwd=project, env=env | variables)

    (section,) = re.findall(r"## Set it up(.*?)\n## ", (clone / "README.md").read_text(encoding="utf-8"), re.S)
    with serving() as services:
        for language, text in re.findall(r"```(\w+)\n(.*?)```", section, re.S):
            if language == "yaml":
                with (project / re.match(r"# (\S+)", text)[1]).open("a", encoding="utf-8") as file:
                    file.write(text.replace("REPOSITORY_URL", clone.as_uri()))
            else:
                shell(text, SLACK_URL=services.hook())
    return SimpleNamespace(folder=project, shell=shell, services=services)


def test_it_gives_a_report_and_an_alert(followed):
    assert "no_order_is_one" in (followed.folder / "report.html").read_text(encoding="utf-8")
    _sample, (_, alert) = followed.services.received
    assert "no_order_is_one" in alert["message"]


def test_the_other_commands_work(followed):
    shell = followed.shell
    shell("dbt-artifacts run -- dbt build --target ci --select orders", DBT_JOB_RUN_ID="pr-1")
    review = json.loads(shell("dbt-artifacts review --job-run-id pr-1 --target ci --against prod --json"))
    assert [warning["verdict"] for warning in review["warnings"]] == ["in_production"]
    assert json.loads(shell("dbt-artifacts advise --json"))["threads"]
    assert len(json.loads(shell("dbt-artifacts upload target/ --duckdb copy.duckdb --json"))["uploaded"]) == 1
    assert "would delete 0 rows" in shell("dbt run-operation prune_dbt_artifacts --args '{older_than_days: 365}'")
    assert "would mask 0 rows" in shell("dbt run-operation redact_dbt_artifacts")
