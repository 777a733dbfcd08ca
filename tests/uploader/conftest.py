import shutil

import pytest

from tests.engines import start
from tests.support.project import Project
from tests.uploader.support import SMALL_PROJECT


@pytest.fixture(scope="session")
def saved_build(tmp_path_factory):
    """The manifest.json and run_results.json of a real `dbt build`: two models and a test. Read only."""
    with start("duckdb") as duckdb:
        project = Project(duckdb, tmp_path_factory.mktemp("saved"), SMALL_PROJECT, settings={"on-run-end": []})
        (project.folder / "dbt_packages" / "dbt_artifacts").unlink()
        (project.folder / "packages.yml").unlink()
        project.dbt("build")
    folder = project.data_folder / "build"
    folder.mkdir()
    for name in ["manifest.json", "run_results.json"]:
        shutil.copy(project.folder / "target" / name, folder)
    return folder
