"""The three ways to install, each from the committed tree and used outside the checkout."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import uv

from tests.engines.engine import REPOSITORY, quiet_environment
from tests.uploader.support import SMALL_PROJECT, query


def run(*command, cwd):
    env = {**os.environ, **quiet_environment(), "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("git") / "dbt_artifacts"
    run("git", "-c", "safe.directory=*", "clone", "--quiet", REPOSITORY.as_uri(), folder, cwd=folder.parent)
    run("git", "checkout", "--quiet", "-B", "release", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(uv.find_uv_bin(), "venv", "--python", sys.executable, folder, cwd=folder.parent)
    return folder


def install_and_upload(source, venv, saved_build, folder):
    pip = [uv.find_uv_bin(), "pip"]
    run(*pip, "uninstall", "--python", venv, "dbt-artifacts", cwd=folder)
    # The same DuckDB as here, so that this process can read the file.
    run(
        *pip,
        "install",
        "--python",
        venv,
        f"dbt-artifacts[standalone] @ {source}",
        f"duckdb=={version('duckdb')}",
        cwd=folder,
    )
    run(venv / "bin" / "dbt-artifacts", "upload", saved_build, "--duckdb", "history.duckdb", cwd=folder)
    return sorted(row["name"] for row in query(folder / "history.duckdb", "from dim_dbt__current_models"))


def test_upload_works_from_the_wheel(clone, venv, saved_build, tmp_path):
    run(uv.find_uv_bin(), "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, clone, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert install_and_upload(wheel.as_uri(), venv, saved_build, tmp_path) == ["orders", "totals"]


def test_upload_works_from_a_git_url(clone, venv, saved_build, tmp_path):
    assert install_and_upload(f"git+{clone.as_uri()}@release", venv, saved_build, tmp_path) == ["orders", "totals"]


@pytest.mark.engines("duckdb")
def test_dbt_deps_works_from_a_git_url(clone, make_project):
    project = make_project(SMALL_PROJECT)
    (project.folder / "dbt_packages" / "dbt_artifacts").unlink()
    project.write({"packages.yml": {"packages": [{"git": clone.as_uri(), "revision": "release"}]}})

    project.dbt("deps")
    recorded = project.dbt("run", "--select", "orders")

    assert list(project.by_node("dbt_artifacts_log__executions", recorded)) == ["model.shop.orders"]
