import pytest

from tests.package.shop import run_shop


@pytest.fixture(scope="session")
def shop(make_project):
    return run_shop(make_project)
