import pytest

from tests.package.shop import run_shop
from tests.support.fixtures import *  # noqa: F403


@pytest.fixture(scope="session")
def shop(make_project):
    return run_shop(make_project)
