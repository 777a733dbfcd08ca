"""What a failure blocked, against what real dbt skips for it."""

import json

import pytest

from tests.report import commands


def reads(*names):
    return "select 1 as id " + " ".join(f"/* {{{{ ref('{name}') }}}} */" for name in names)


# Three failures, each with nodes that it holds back (named after it) and nodes that it does not.
FILES = {
    "models/broken.sql": "select missing",
    "models/inlined.sql": "{{ config(materialized='ephemeral') }} " + reads("broken"),
    "models/broken_1.sql": reads("inlined"),
    "models/left_side.sql": reads(),
    "models/right_side.sql": reads(),
    "models/one_side.sql": reads("left_side"),
    "models/both_1.sql": reads("one_side", "right_side"),
    "models/both_2.sql": reads("both_1"),
    "tests/both.sql": reads("left_side", "right_side"),
    "models/unit_1.sql": reads(),
    "models/unit_2.sql": reads("unit_1"),
    "models/unit.yml": {
        "unit_tests": [{"name": "unit", "model": "unit_1", "given": [], "expect": {"rows": [{"id": 2}]}}]
    },
}


@pytest.mark.engines("duckdb")
def test_each_skipped_node_is_put_down_to_its_own_failure(make_project):
    project = make_project(FILES)
    build = project.dbt("build", "--select", "package:shop", status=1)
    status = json.loads(commands.run(project.folder, "status", "--json", status=1)[0])

    skipped = sorted(node_id for node_id, result in build.results.items() if result["status"] == "skipped")
    assert len(skipped) == 5
    assert {failure["name"]: failure["blocked"] for failure in status["failures"]} == {
        name: [node_id for node_id in skipped if f".{name}_" in node_id] for name in ("broken", "both", "unit")
    }
    # dbt colours a unit test's difference.
    assert not any("\x1b" in failure["message"] or "x1b" in failure["message"] for failure in status["failures"])
