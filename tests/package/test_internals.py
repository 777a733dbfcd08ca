"""dbt may rename what it does not document. The run is then still recorded, and no secret is."""

import re

import pytest

from tests.engines.engine import REPOSITORY
from tests.package.leaky_project import BUILD, ENV, leaks, make_leaky
from tests.support.project import copy_package

pytestmark = pytest.mark.engines("duckdb")

FILE = "macros/capture/internals.sql"
SOURCE = (REPOSITORY / FILE).read_text()
PATHS = re.findall(r"builtins\.ref((?:\.\w+)+)", SOURCE)
ATTRIBUTES = {name for path in PATHS for name in path.split(".")[1:]} - {"values"}
ATTRIBUTES |= set(re.findall(r"attribute='(\w+)'", SOURCE))


def test_no_other_file_reads_an_internal():
    readers = [
        str(file.relative_to(REPOSITORY))
        for folder in ["macros", "models"]
        for file in (REPOSITORY / folder).rglob("*.sql")
        if re.search(r"builtins\.\w+\s*[.[]", file.read_text())
    ]
    assert readers == [FILE]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return copy_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def project(make_project, package):
    return make_leaky(make_project, package=package)


@pytest.mark.parametrize("attribute", sorted(ATTRIBUTES))
def test_without_one_the_run_is_recorded_with_less_text(project, package, attribute):
    (package / FILE).write_text(re.sub(rf"(?<=[.']){attribute}\b(?!':)", "renamed", SOURCE))
    run = project.dbt(*BUILD, env=ENV, status=1)

    assert run.output.count("what is recorded lacks the text that may hold a secret") == 1
    assert [row["outcome"] for row in project.rows("dbt_artifacts_log__invocations", run)] == ["error"]
    assert len(project.rows("dbt_artifacts_log__executions", run)) == len(run.results)
    assert leaks(project.log_text()) == []


def test_the_whole_definitions_follow_once_they_can_be_searched(project, package):
    (package / FILE).write_text(SOURCE)
    assert "what is recorded lacks" not in project.dbt(*BUILD, env=ENV, status=1).output
    assert "host=h user=u password=*****" in project.log_text()
