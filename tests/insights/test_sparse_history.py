"""History as a migration or an old artifact leaves it: no project, target, ancestor lists or details."""

import pytest

from tests.insights.conftest import MARTS
from tests.insights.history import manifest, node, record, result, run

pytestmark = pytest.mark.engines("duckdb")

MODEL, TEST = "model.shop.orders", "test.shop.check"


def graph(code):
    return manifest([node(MODEL, code=code), node(TEST, [MODEL]), node("exposure.shop.board", [MODEL])])


def test_marts_answer_from_what_there_is(make_project):
    project = make_project(settings={"on-run-end": []})
    runs = [
        run(
            f"run_{number}",
            number,
            "edited" if number == 6 else "first",
            [result(MODEL, 20 if number == 6 else 1), result(TEST, status="fail" if number % 2 else "pass")],
            project=None,
            target=None,
        )
        for number in range(7)
    ]
    record(project, runs, {"first": graph("1"), "edited": graph("2")})
    project.execute(
        "delete from @dbt_artifacts_log__node_versions where resource_type = 'exposure_upstream'",
        "update @dbt_artifacts_log__executions set version_hash = null, compiled_sql_hash = null, detail = '{}'",
        "update @dbt_artifacts_log__invocations set detail = '{}', run_completed_at = null, is_empty = null",
    )
    project.build_marts(*MARTS)
    marts = dict(zip(MARTS, project.execute(*(f"select * from @{mart}" for mart in MARTS)), strict=True))

    assert sorted(row["outcome"] for row in marts["fct_dbt__job_runs"]) == ["error"] * 3 + ["success"] * 4
    assert marts["fct_dbt__critical_path"] == []
    assert [(row["ratio"], row["likely_cause"]) for row in marts["fct_dbt__runtime_regressions"]] == [(20, "unknown")]
    assert [(row["flip_count"], row["unexplained_flip_count"]) for row in marts["fct_dbt__test_reliability"]] == [
        (6, 5)
    ]
    assert [(row["health"], row["oldest_node_id"]) for row in marts["fct_dbt__exposure_health"]] == [("healthy", MODEL)]
    assert sum(row["total_node_runtime"] for row in marts["fct_dbt__daily_usage"] if row["node_id"] == MODEL) == 26
