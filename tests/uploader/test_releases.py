"""The files of every dbt release from 0.19 to 2.0, for one project."""

import json

import pytest

from tests.uploader import releases
from tests.uploader.support import query, upload

each_release = pytest.mark.parametrize("release", releases.RELEASES)


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """A mart's rows for one saved document."""
    folder = tmp_path_factory.mktemp("releases")
    for release in releases.RELEASES:
        releases.unpack(release, folder / release)
    assert upload(folder, "--duckdb", folder / "history.duckdb", "--json").summary["errors"] == []

    def of(mart, document):
        invocation_id = document["metadata"]["invocation_id"]
        return query(folder / "history.duckdb", f"from {mart} where command_invocation_id = '{invocation_id}'")

    return of


def builds(release):
    return [documents for command, documents in releases.saved(release).items() if command != "source"]


@each_release
def test_each_result_is_stored_as_dbt_reported_it(rows, release):
    for documents in builds(release):
        reported = documents["run_results.json"]
        stored = {row["node_id"]: row for row in rows("fct_dbt__executions", reported)}
        assert {node_id: (row["status"], row["total_node_runtime"]) for node_id, row in stored.items()} == {
            result["unique_id"]: (result["status"], pytest.approx(result["execution_time"]))
            for result in reported["results"]
        }
        (invocation,) = rows("fct_dbt__invocations", reported)
        assert invocation["dbt_version"].startswith(f"{release}.")
        assert (invocation["project_name"], invocation["target_name"]) == ("bakery", "prod")


@each_release
def test_the_broken_model_and_the_failing_test_show(rows, release):
    runs = [documents["run_results.json"] for documents in builds(release)]
    by_name = {row["name"]: row for run in runs for row in rows("fct_dbt__executions", run)}
    expected = {"loaves": "success", "burnt": "error", "unsold": "skipped", "menu_has_no_quince": "fail"}
    assert {name: by_name[name]["status"] for name in expected} == expected
    assert "no_such_column" in by_name["burnt"]["message"]


@each_release
def test_the_definitions_are_stored(rows, release):
    run = builds(release)[-1]["run_results.json"]
    models = {row["name"]: row for row in rows("dim_dbt__models", run)}
    assert set(models) == {"loaves", "burnt", "unsold", "menu"}
    assert (models["loaves"]["materialization"], json.loads(models["loaves"]["tags"])) == ("table", ["daily"])
    assert json.loads(models["menu"]["depends_on_nodes"]) == ["model.bakery.loaves"]
    counts = {kind: len(rows(f"dim_dbt__{kind}", run)) for kind in ("seeds", "tests", "sources", "exposures")}
    assert counts == {"seeds": 1, "tests": 2, "sources": 1, "exposures": 1}


@each_release
def test_the_late_source_shows(rows, release):
    (check,) = rows("fct_dbt__source_freshness_executions", releases.saved(release)["source"]["sources.json"])
    assert (check["node_id"], check["status"]) == ("source.bakery.oven.loaves", "error")
