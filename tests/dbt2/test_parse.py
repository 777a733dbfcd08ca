"""The dbt 2 engine downloads its drivers when it connects, so on a closed network it can only parse."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PROJECT = """
name: shop
profile: shop
on-run-end: ["{{ dbt_artifacts.upload_results(results) }}"]
"""
PROFILES = "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}"


def test_dbt_2_parses_the_package_with_no_warning(tmp_path):
    package, project = tmp_path / "package", tmp_path / "shop"
    for folder in ("macros", "models"):
        shutil.copytree(REPOSITORY / folder, package / folder)
    shutil.copy(REPOSITORY / "dbt_project.yml", package)
    project.mkdir()
    (project / "dbt_project.yml").write_text(PROJECT)
    (project / "profiles.yml").write_text(PROFILES)
    (project / "packages.yml").write_text("packages: [{local: ../package}]")

    command = [Path(sys.executable).with_name("dbt"), "parse", "--no-version-check"]
    env = {**os.environ, "DBT_DISABLE_VERSION_CHECK": "1"}
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, encoding="utf-8", check=False)
    output = done.stdout + done.stderr
    assert done.returncode == 0, output
    assert "warning" not in output.lower(), output

    nodes = json.loads((project / "target" / "manifest.json").read_bytes())["nodes"]
    models = {node["name"]: node for node in nodes.values() if node["resource_type"] == "model"}
    assert models.keys() == {file.stem for file in (package / "models").rglob("*.sql")}
    assert models["stg_dbt__models"]["depends_on"]["nodes"] == ["model.dbt_artifacts.models"]
