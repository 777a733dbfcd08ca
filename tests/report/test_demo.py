import json
import re
import subprocess
import sys

from tests.engines.engine import REPOSITORY
from tests.report import commands


def test_it_prints_what_the_marts_say(demo):
    output = (demo / "output.txt").read_text()

    outcomes = re.findall(r"night-\d +(success|warn|error) +2 ", output)
    assert outcomes == ["success", "warn", "success", "warn", "success", "success", "error"]
    assert re.search(r"night-6 +fct_orders +[\d.]+ +[\d.]+ +code", output)
    assert re.search(r"orders_have_line_items +0.71 +4 +True", output)
    assert re.search(r"sales_dashboard +stale", output)


def test_the_status_agrees_with_dbts_own_results(demo):
    results = json.loads((demo / "target" / "run_results.json").read_bytes())["results"]
    status = json.loads(commands.run(demo, "status", "--json", status=1)[0])

    assert {failure["node_id"]: failure["message"] for failure in status["failures"]} == {
        result["unique_id"]: result["message"].strip() for result in results if result["status"] in ("error", "fail")
    }
    assert {node_id for failure in status["failures"] for node_id in failure["blocked"]} == {
        result["unique_id"]
        for result in results
        if result["status"] == "skipped" and not result["unique_id"].startswith("exposure.")
    }
    assert {row["name"]: row["likely_cause"] for row in status["regressions"]}["fct_orders"] == "code"
    assert [row["name"] for row in status["flaky_tests"]] == ["orders_have_line_items"]


def test_it_leaves_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "notes.txt").touch()
    done = subprocess.run(
        [sys.executable, REPOSITORY / "scripts" / "demo.py", tmp_path], capture_output=True, text=True
    )

    assert done.returncode == 1
    assert "did not make" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
