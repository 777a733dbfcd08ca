"""A small project that every dbt release can build, and the files that each wrote for it.

`python -m tests.uploader.releases [RELEASE ...]` installs those releases and rewrites their files in fixtures/.
It needs Python 3.8 and 3.11 where uv can find them, and micromamba.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.dbt2.driver import install_driver
from tests.engines import start
from tests.support import isolated

FIXTURES = Path(__file__).parent / "fixtures"
# What the oldest releases need of libraries that have moved on since.
OLD_LIBRARIES = ["markupsafe==2.0.1", "pytz", "setuptools<70"]
RELEASES = {
    **{f"0.{minor}": ("3.8", [f"dbt-postgres==0.{minor}.*", *OLD_LIBRARIES]) for minor in (19, 20, 21)},
    **{f"1.{minor}": ("3.8", [f"dbt-postgres==1.{minor}.*", *OLD_LIBRARIES]) for minor in range(4)},
    **{f"1.{minor}": ("3.11", [f"dbt-postgres==1.{minor}.*", "protobuf<5", "setuptools<70"]) for minor in range(4, 8)},
    **{f"1.{minor}": ("3.11", [f"dbt-core==1.{minor}.*", "dbt-postgres"]) for minor in range(8, 12)},
    "1.12": (
        "3.11",
        [
            *("dbt-core==1.12.*", "dbt-postgres", "dbt-core-experimental-parser>=2.0.0a0"),
            "--only-binary=dbt-core-experimental-parser",
        ],
    ),
    "2.0": ("3.11", ["dbt==2.0.0rc196"]),
}
PROJECT = {
    "dbt_project.yml": {
        "name": "bakery",
        "version": "1.0.0",
        "config-version": 2,
        "profile": "bakery",
        "test-paths": ["tests"],
    },
    "data/flavours.csv": "id,flavour\n1,plum\n1,quince\n",
    "models/loaves.sql": "{{ config(materialized='table', tags=['daily']) }}\n"
    "select id, flavour, cast('2020-01-01' as timestamp) as baked_at from {{ ref('flavours') }}",
    "models/burnt.sql": "select no_such_column from {{ ref('loaves') }}",
    "models/unsold.sql": "select * from {{ ref('burnt') }}",
    "models/menu.sql": "select * from {{ ref('loaves') }}",
    "tests/menu_has_no_quince.sql": "select * from {{ ref('menu') }} where flavour = 'quince'",
}


def properties(schema, is_modern):
    freshness = {"loaded_at_field": "baked_at", "freshness": {"error_after": {"count": 1, "period": "day"}}}
    table = {"name": "loaves", **({"config": freshness} if is_modern else freshness)}
    return {
        "version": 2,
        "models": [{"name": "loaves", "description": "Café", "columns": [{"name": "id", "tests": ["not_null"]}]}],
        "sources": [{"name": "oven", "schema": schema, "tables": [table]}],
        "exposures": [
            {"name": "till", "type": "dashboard", "owner": {"email": "till@example.com"}, "depends_on": ["ref('menu')"]}
        ],
    }


def commands(release):
    if release in ("0.19", "0.20"):
        return [["seed"], ["run"], ["test"], ["source", "snapshot-freshness"]]
    return [["build"], ["source", "freshness"]]


def saved(release):
    """For each command, the documents that it wrote, by file name."""
    return json.loads(gzip.decompress((FIXTURES / f"dbt_{release}.json.gz").read_bytes()))


def unpack(release, folder):
    for command, documents in saved(release).items():
        (folder / command).mkdir(parents=True)
        for name, document in documents.items():
            (folder / command / name).write_text(json.dumps(document), encoding="utf-8")


def install(release, folder):
    python, requirements = RELEASES[release]
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", python, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *requirements], check=True)
    return folder / "bin" / "dbt"


def without_dbts_own_code(document):
    return {key: {} if key in ("macros", "docs") else value for key, value in document.items()}


def record(release, engine, scratch):
    dbt, project, schema = install(release, scratch / "dbt"), scratch / "bakery", "r" + release.replace(".", "_")
    files = PROJECT | {
        "models/schema.yml": properties(schema, is_modern=release in ("1.10", "1.11", "1.12", "2.0")),
        "profiles.yml": {"bakery": {"target": "prod", "outputs": {"prod": engine.target(schema, project)}}},
    }
    if release.startswith("0."):
        # These releases do not look for this switch in the environment.
        files["profiles.yml"]["config"] = {"send_anonymous_usage_stats": False}
    for name, content in files.items():
        file = project / (name if release.startswith("0.") else name.replace("data/", "seeds/"))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding="utf-8")

    env = isolated.environment(engine.env, install_driver(scratch / "driver") if release == "2.0" else {})
    written = {}
    for command in commands(release):
        for file in project.glob("target/*.json"):
            file.unlink()
        arguments = [dbt, *command, "--profiles-dir", ".", "--target", "prod"]
        done = subprocess.run(arguments, cwd=project, env=env, capture_output=True)
        names = ["manifest.json", "sources.json" if command[0] == "source" else "run_results.json"]
        assert (project / "target" / names[1]).exists(), done.stdout + done.stderr
        written[command[0]] = {
            file.name: without_dbts_own_code(json.loads(file.read_bytes()))
            for file in (project / "target" / name for name in names)
            if file.exists()
        }
    text = json.dumps(written).replace(str(scratch), "")
    (FIXTURES / f"dbt_{release}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    with start("postgres") as postgres, start("duckdb") as duckdb:
        for name in sys.argv[1:] or RELEASES:
            with tempfile.TemporaryDirectory() as folder:
                record(name, duckdb if name == "2.0" else postgres, Path(folder))
