import shutil

import pytest

from tests import engines
from tests.dataform_converter import awkward_project
from tests.dataform_converter.running import DATAFORM_CACHE, convert, write_files
from tests.engines.processes import install_debian_package


@pytest.fixture(scope="session", autouse=True)
def node():
    if not shutil.which("npm"):
        install_debian_package("npm")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(DATAFORM_CACHE))
        # An empty profiles.yml ends the search before it reaches the developer's own.
        patch.setenv("DBT_PROFILES_DIR", str(write_files(tmp_path_factory.mktemp("profiles"), {"profiles.yml": ""})))
        yield


@pytest.fixture(scope="session")
def awkward_source(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("awkward"), awkward_project.FILES) / "project"


@pytest.fixture(scope="session")
def awkward(awkward_source, tmp_path_factory):
    options = ["--verify", "--verbose", "--default-project", "acme", "--default-dataset", "main"]
    options += ["--vars", "{from_command_line: 5, passed_on: [s3cret-password]}"]
    return convert(awkward_source, tmp_path_factory.mktemp("converted"), *options, env=awkward_project.ENVIRONMENT)


@pytest.fixture(scope="session")
def bigquery():
    with engines.start("bigquery") as engine:
        yield engine
