from pathlib import Path

import pytest

from tests.engines.engine import REPOSITORY
from tests.insights import history, recorded, shop

MARTS = sorted(path.stem for path in Path(REPOSITORY, "models", "marts", "insights").glob("*.sql"))


@pytest.fixture(scope="session")
def project(make_project):
    """The marts, with default settings, over the history in shop.py."""
    project = make_project(settings={"on-run-end": [], "vars": {"dbt_artifacts_as_of": history.at(300).isoformat()}})
    recorded.store(project, shop)
    assert "refused" not in project.build_marts(*MARTS, "fct_dbt__invocations").output
    return project


@pytest.fixture(scope="session")
def marts(project):
    """The rows of each mart."""
    answers = project.execute(*(f"select * from @{mart}" for mart in MARTS))
    # Spark's driver gives a date as text.
    for row in answers[MARTS.index("fct_dbt__daily_usage")]:
        row["usage_date"] = str(row["usage_date"])
    return dict(zip(MARTS, answers, strict=True))
