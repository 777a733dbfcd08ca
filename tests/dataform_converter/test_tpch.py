import re

import pytest

from tests.dataform_converter.running import convert
from tests.engines.engine import REPOSITORY


@pytest.fixture(scope="module")
def tpch(tmp_path_factory):
    return convert(REPOSITORY / "integration_test_project", tmp_path_factory.mktemp("tpch"), "--verify")


def test_every_action_is_converted_and_verified(tpch):
    own = [node for node in tpch.report["nodes"] if node["unique_id"].split(".")[1] == "tpch"]
    actions = [node for node in own if node["resource_type"] in ("model", "seed", "snapshot", "source")]
    assert actions
    assert all(node["verified"] and node["status"].startswith("converted") for node in actions)
    assert {node["resource_type"] for node in own if node["status"] == "to_do"} <= {"exposure", "unit_test"}
    verification = tpch.report["verification"]
    assert (verification["verified"], verification["compile_errors"]) == (verification["actions"], [])


def test_no_jinja_is_left(tpch):
    files = [*tpch.folder.rglob("*.sqlx"), *tpch.folder.rglob("*.js")]
    assert [file.name for file in files if re.search(r"{{|{%|{#", file.read_text(encoding="utf-8"))] == []


def test_dbt_artifacts_and_its_hook_are_listed_and_left_out(tpch):
    ours = [node for node in tpch.report["nodes"] if ".dbt_artifacts." in node["unique_id"]]
    assert ours
    assert {node["status"] for node in [*ours, tpch.node("tpch-on-run-end-0")]} == {"left_out"}
    assert "operations" not in tpch.graph or not tpch.graph["operations"]
