"""Runs the converter, dbt and Dataform the way a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

from dbt.cli.main import dbtRunner

from dbt_artifacts_dataform import toolchain
from tests.engines.engine import REPOSITORY, quiet_environment

DATAFORM_CACHE = REPOSITORY / ".tox" / "dataform-cache"


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


def run_dbt(project, *arguments, env=None):
    """In this process, which spares each call the seconds that dbt-bigquery takes to load."""
    with patch.dict(os.environ, {**quiet_environment(), **(env or {})}):
        done = dbtRunner().invoke([*arguments, "--project-dir", str(project), "--profiles-dir", str(project)])
    assert done.exception is None
    return done.result.results


def convert(source, output, *options, env=None):
    environment = {**os.environ, **quiet_environment(), **(env or {})}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "dbt_artifacts_dataform", source, output, *options]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert (output / "conversion_report.json").exists(), done.stdout + done.stderr
    return Converted(output, done)


def actions_by_name(graph):
    assert not graph["graphErrors"].get("compilationErrors")
    kinds = ("tables", "assertions", "operations", "declarations")
    return {action["target"]["name"]: action for kind in kinds for action in graph.get(kind, [])}


def squeezed(sql):
    return " ".join(sql.split())


@dataclass
class Converted:
    folder: Path
    process: subprocess.CompletedProcess

    @cached_property
    def report(self):
        return json.loads(self.read("conversion_report.json"))

    @cached_property
    def graph(self):
        return toolchain.compile_project(self.folder)

    @cached_property
    def actions(self):
        return actions_by_name(self.graph)

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def node(self, name):
        (found,) = (node for node in self.report["nodes"] if node["unique_id"].split(".")[2] == name)
        return found

    def sqlx(self, name):
        return self.read(self.node(name)["output_file"])

    def reasons(self, name):
        return " | ".join(self.node(name)["reasons"])

    def dependencies(self, name):
        return {target["name"] for target in self.actions[name].get("dependencyTargets", [])}
