import subprocess
import sys

import pytest

from tests.engines.engine import REPOSITORY
from tests.insights import history
from tests.report import commands, shop


@pytest.fixture(scope="session")
def shop_project(make_project):
    project = make_project(settings={"on-run-end": []})
    project.add_target("prod", project.schema)
    project.write({"profiles.yml": {"shop": {"target": "prod", "outputs": project.targets}}})
    history.record(project, shop.RUNS, shop.GRAPHS)
    return project


@pytest.fixture(scope="session")
def in_shop(shop_project):
    """Runs the command in the project."""
    return lambda *arguments, **options: commands.run(
        shop_project.folder, *arguments, "--as-of", history.at(28).isoformat(), env=shop_project.engine.env, **options
    )


@pytest.fixture(scope="session")
def shop_report(shop_project, in_shop):
    in_shop("report")
    return shop_project.folder / "dbt-report.html"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of a real run of the demo, over what an earlier one left. Its output is in output.txt."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / ".made-by-the-demo").touch()
    (folder / "warehouse.duckdb").write_text("left by a demo that was killed")
    done = subprocess.run([sys.executable, REPOSITORY / "scripts" / "demo", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (folder / "output.txt").write_text(done.stdout)
    return folder
