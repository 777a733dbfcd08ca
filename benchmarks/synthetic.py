"""Generates a dbt project of documented models, with two tests each."""

import random
from pathlib import Path

import yaml

MODELS_PER_FOLDER = 50
COLUMNS = ["id", *(f"measure_{number}" for number in range(1, 10))]


def model_name(number: int) -> str:
    return f"model_{number:05}"


def model_sql(parents: list[int]) -> str:
    columns = ",\n".join(f"    {position} as {column}" for position, column in enumerate(COLUMNS, start=1))
    dependencies = "".join(f"-- depends_on: {{{{ ref('{model_name(parent)}') }}}}\n" for parent in parents)
    return f"{dependencies}select\n{columns}\n"


def model_properties(name: str) -> dict[str, object]:
    columns: list[dict[str, object]] = [
        {"name": column, "description": f"The {column} of {name}, as the finance team defines it."}
        for column in COLUMNS
    ]
    columns[0]["data_tests"] = ["unique", "not_null"]
    return {
        "name": name,
        "description": f"One row per entity of {name}, cleaned and ready for reporting.",
        "config": {"tags": ["daily", "finance"], "meta": {"owner": "analytics"}},
        "columns": columns,
    }


def write_project(folder: Path, models: int = 1000) -> None:
    """Write `models` models into the project at `folder`, and a dbt_project.yml named `synthetic` if it has none.

    Each model depends on up to three of those just before it, so the graph is deep and full of diamonds.
    """
    choices = random.Random(1)
    for first in range(0, models, MODELS_PER_FOLDER):
        subfolder = folder / "models" / f"area_{first // MODELS_PER_FOLDER:03}"
        subfolder.mkdir(parents=True, exist_ok=True)
        numbers = range(first, min(first + MODELS_PER_FOLDER, models))
        for number in numbers:
            parents = choices.sample(range(max(0, number - 100), number), min(number, choices.randint(1, 3)))
            (subfolder / f"{model_name(number)}.sql").write_text(model_sql(parents), encoding="utf-8")
        properties = {"version": 2, "models": [model_properties(model_name(number)) for number in numbers]}
        (subfolder / "_models.yml").write_text(yaml.safe_dump(properties, sort_keys=False), encoding="utf-8")

    project_file = folder / "dbt_project.yml"
    if not project_file.exists():
        settings = {"name": "synthetic", "version": "1.0", "config-version": 2, "profile": "synthetic"}
        project_file.write_text(yaml.safe_dump(settings), encoding="utf-8")
