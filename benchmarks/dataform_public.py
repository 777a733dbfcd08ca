"""Counts the enabled SQL models of a project that convert, with a catalog made from its seeds and YAML."""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from dbt_artifacts_dataform import scratch, toolchain
from dbt_artifacts_dataform.catalog import NEEDS_A_CATALOG
from dbt_artifacts_dataform.parsing import parse_project
from dbt_artifacts_dataform.secrets import Secrets
from dbt_artifacts_dataform.settings import Options, choose_settings
from dbt_artifacts_dataform.sql_text import words
from tests.engines.engine import quiet_environment

PASSES_THROUGH = re.compile(r"select \* from (`[^`]+`)(?: as \w+)?", re.IGNORECASE)


def parsed_nodes(source: Path, options: Options, work: Path) -> dict[str, Any]:
    project_file = scratch.read_project_file(source)
    settings = choose_settings(options, source, project_file, os.environ)
    twin = scratch.make_twin(source, project_file, work)
    with parse_project(twin, work, settings, Secrets(os.environ), print) as project:
        return {**project.manifest.nodes, **project.manifest.sources}


def known_columns(nodes: dict[str, Any]) -> dict[str, list[str]]:
    """A seed's header, also for a source of the same name; otherwise the columns in YAML."""
    headers = {}
    for node in nodes.values():
        if node.resource_type == "seed":
            with Path(node.root_path, node.original_file_path).open(encoding="utf-8-sig", newline="") as file:
                headers[node.identifier] = next(csv.reader(file))
    return {
        key: columns
        for key, node in nodes.items()
        if node.resource_type in ("seed", "source", "model", "snapshot")
        and (columns := (node.resource_type != "model" and headers.get(node.identifier)) or list(node.columns))
    }


def convert(source: Path, output: Path, columns: dict[str, list[str]], *arguments: str) -> dict[str, Any]:
    tables = {
        key: {"columns": {name: {"name": name, "type": "STRING", "index": at} for at, name in enumerate(names)}}
        for key, names in columns.items()
    }
    catalog = output.with_suffix(".json")
    catalog.write_text(json.dumps({"nodes": tables, "sources": {}}), encoding="utf-8")
    command = [sys.executable, "-m", "dbt_artifacts_dataform", source, output, "--catalog", catalog, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode == 2:
        sys.exit(done.stderr)
    return dict(json.loads((output / "conversion_report.json").read_bytes()))


def passed_through(output: Path, nodes: dict[str, Any], columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """A model that is `select *` from one table has that table's columns."""
    keys = {f"`{node.database}.{node.schema}.{node.identifier}`": key for key, node in nodes.items()}
    found = {}
    for table in toolchain.compile_project(output)["tables"]:
        whole = PASSES_THROUGH.fullmatch(" ".join(word for _, word in words(table["query"])))
        key = keys.get("`{database}.{schema}.{name}`".format(**table["target"]))
        if whole and key and key not in columns and keys.get(whole[1]) in columns:
            found[key] = columns[keys[whole[1]]]
    return found


def outcome(entry: dict[str, Any]) -> str:
    if entry["status"] != "to_do":
        return "converted and verified" if entry["verified"] else "not verified"
    return "needs a catalog" if NEEDS_A_CATALOG in entry["reasons"][0] else "left to do"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a dbt project with its packages installed")
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--target", default="prod")
    parser.add_argument("--vars", default="{}")
    given = parser.parse_args()
    os.environ.update(quiet_environment())
    source, arguments = given.source.resolve(), ["--target", given.target, "--vars", given.vars]

    with tempfile.TemporaryDirectory() as folder:
        nodes = parsed_nodes(source, Options(target=given.target, variables=yaml.safe_load(given.vars)), Path(folder))
        columns, first = known_columns(nodes), Path(folder, "first")
        convert(source, first, columns, *arguments)
        columns |= passed_through(first, nodes, columns)
        report = convert(source, given.output.resolve(), columns, *arguments, "--verify")

    models = [
        entry
        for entry in report["nodes"]
        if entry["resource_type"] == "model" and entry["status"] != "left_out" and entry["source_file"].endswith(".sql")
    ]
    print(f"{len(models)} enabled SQL models:", dict(Counter(map(outcome, models))))
    print("with a difference:", sum(entry["status"] == "converted_with_difference" for entry in models))
    print("all actions:", report["verification"])
    reasons = Counter(entry["reasons"][0] for entry in models if outcome(entry) == "left to do")
    for reason, count in reasons.most_common():
        print(f"{count:>5}  {reason}")


if __name__ == "__main__":
    main()
