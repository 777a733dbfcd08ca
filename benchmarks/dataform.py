"""Times `dbt-to-dataform` against `dbt compile` on one generated project: python -m benchmarks.dataform"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks.synthetic import model_name, model_properties
from tests.engines.engine import quiet_environment

TARGET_RATIO = 3
MACROS = "{% macro dollars(column, places=2) %}round({{ column }} / 100, {{ places }}){% endmacro %}"
MODEL = """
{{ config(materialized='MATERIALIZATION', unique_key='id') }}
select
    id,
    {% for number in range(1, 10) %}
    {{ dollars('measure_' ~ number) }} as measure_{{ number }},
    {% endfor %}
    {{ dbt.date_trunc('day', 'created_at') }} as created_at
from PARENT
where created_at >= '{{ var("start") }}'
"""
INCREMENTAL = "{% if is_incremental() %}and created_at > (select max(created_at) from {{ this }}){% endif %}\n"


def write_project(folder: Path, models: int, *, with_tests: bool) -> None:
    """Every model calls a macro in a loop and reads a variable, and every fifth is incremental."""
    output = {"type": "bigquery", "method": "oauth-secrets", "token": "dummy", "project": "p", "dataset": "d"}
    files = {
        "dbt_project.yml": yaml.safe_dump({"name": "bench", "profile": "bench", "vars": {"start": "2020-01-01"}}),
        "profiles.yml": yaml.safe_dump({"bench": {"target": "prod", "outputs": {"prod": output}}}),
        "macros/money.sql": MACROS,
    }
    for number in range(models):
        name = model_name(number)
        parent = f"{{{{ ref('{model_name(number // 2)}') }}}}" if number else "raw.events"
        sql = MODEL.replace("PARENT", parent).replace("MATERIALIZATION", "table" if number % 5 else "incremental")
        files[f"models/area_{number // 50}/{name}.sql"] = sql if number % 5 else sql + INCREMENTAL
        if with_tests:
            files[f"models/area_{number // 50}/{name}.yml"] = yaml.safe_dump({"models": [model_properties(name)]})
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def timed(*arguments: str | Path, folder: Path) -> tuple[float, float]:
    """Seconds of wall time, and of CPU time with all child processes."""
    environment = {**os.environ, **quiet_environment(), "DBT_PROFILES_DIR": str(folder)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--with-tests", action="store_true", help="add documentation and two tests to each model")
    options = parser.parse_args()

    times: dict[str, list[tuple[float, float]]] = {"dbt compile": [], "dbt-to-dataform": []}
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "dbt")
        write_project(project, options.models, with_tests=options.with_tests)
        offline = project / "macros" / "offline.sql"
        for number in range(options.rounds):
            # dbt's own is_incremental() connects to the warehouse.
            offline.write_text("{% macro is_incremental() %}{{ return(false) }}{% endmacro %}", encoding="utf-8")
            flags = ("--no-introspect", "--no-populate-cache", "--no-partial-parse")
            times["dbt compile"].append(timed("dbt.cli.main", "compile", *flags, folder=project))
            offline.unlink()
            output = Path(scratch, f"dataform_{number}")
            times["dbt-to-dataform"].append(timed("dbt_artifacts_dataform", project, output, folder=project))
            counts = json.loads((output / "conversion_report.json").read_bytes())["counts"]
            if counts["converted"] != sum(counts.values()):
                sys.exit(f"Not every node was converted in full: {counts}")

    medians = {name: [statistics.median(column) for column in zip(*runs, strict=True)] for name, runs in times.items()}
    ratios = [ours / dbt for dbt, ours in zip(*medians.values(), strict=True)]
    print(f"{options.models} models, median of {options.rounds}\n{'':<18}{'wall':>8}{'CPU':>8}")
    for name, (wall, cpu) in medians.items():
        print(f"{name:<18}{wall:>7.1f}s{cpu:>7.1f}s")
    print(f"{'ratio':<18}{ratios[0]:>8.2f}{ratios[1]:>8.2f}   (target: at most {TARGET_RATIO})")
    sys.exit(max(ratios) > TARGET_RATIO)


if __name__ == "__main__":
    main()
