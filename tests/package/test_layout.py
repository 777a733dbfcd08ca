"""Macros call one way, as CONTRIBUTING.md shows."""

import re

from tests.engines.engine import REPOSITORY

# Each may call itself and those after it.
LAYERS = ["upload_results.sql", "record", "capture", "rows", "graph", "secrets", "log", "sql"]
ENTRY_POINTS = ["marts", "operations"]
FILES = {file: file.relative_to(REPOSITORY / "macros").parts[0] for file in (REPOSITORY / "macros").rglob("*.sql")}
HOMES = {name: folder for file, folder in FILES.items() for name in re.findall(r"{% macro (\w+)", file.read_text())}


def callable_from(folder):
    return [folder, *LAYERS[1:]] if folder in ENTRY_POINTS else LAYERS[LAYERS.index(folder) :]


def test_calls_go_only_down_the_list():
    wrong = {
        (str(file.relative_to(REPOSITORY)), name)
        for file, folder in FILES.items()
        for name in re.findall(r"(?<![\w.])dbt_artifacts\.(\w+)", file.read_text())
        if HOMES.get(name) not in callable_from(folder)
    }
    assert wrong == set()
