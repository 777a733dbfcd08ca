"""Files that dbt 0.19 to 2.0 really wrote."""

import gzip
import json
import shutil
from collections import Counter
from datetime import datetime

import pytest

from tests.engines.engine import REPOSITORY
from tests.uploader.support import query, upload

ARTIFACTS = REPOSITORY.parent / "shared" / "artifacts"
if not ARTIFACTS.is_dir():
    pytest.skip("../shared/artifacts is absent", allow_module_level=True)

CASES = json.loads((ARTIFACTS / "index.json").read_bytes())["cases"]
BY_NAME = {case["name"]: case for case in CASES}
RUNS = [case for case in CASES if case["command"] != "generate"]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


def document(name, kind):
    return json.loads(gzip.decompress((ARTIFACTS / name / f"{kind}.json.gz").read_bytes()))


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    database = tmp_path_factory.mktemp("real") / "new folder" / "bob's {{ history }}.v1.duckdb"
    outcome = upload(ARTIFACTS, "--duckdb", database)
    # The marts must not depend on the file's name.
    return shutil.move(database, database.with_name("renamed.duckdb")), outcome


@pytest.fixture(scope="module")
def rows(loaded):
    tables = {}

    def of(relation, case, kind="run_results"):
        if relation not in tables:
            tables[relation] = query(loaded[0], f"from main.{relation}")
        return [row for row in tables[relation] if row["command_invocation_id"] == case["invocation_ids"][kind]]

    return of


@each(RUNS)
def test_results_match_the_index(rows, case):
    executions, expected = rows("fct_dbt__executions", case), case["expected"]
    assert Counter((row["resource_type"], row["status"]) for row in executions) == {
        (kind, status): count
        for kind, statuses in expected["results_by_type_and_status"].items()
        for status, count in statuses.items()
    }
    assert sum(row["total_node_runtime"] for row in executions) == pytest.approx(
        expected["execution_time_sum"], abs=1e-5
    )
    (invocation,) = rows("fct_dbt__invocations", case)
    assert (invocation["dbt_command"], invocation["adapter_type"]) == (case["command"], case["adapter"])
    assert invocation["project_name"]
    failed = any(row["status"] in ("error", "fail") for row in executions)
    assert (invocation["outcome"] == "error") == failed


def has_own_manifest(case):
    return case["invocation_ids"]["manifest"] == case["invocation_ids"]["run_results"]


@each([case for case in RUNS if not has_own_manifest(case)])
def test_a_manifest_of_another_day_gives_no_definitions(rows, case):
    assert rows("dim_dbt__models", case) == []


@each([case for case in RUNS if has_own_manifest(case)])
def test_definitions_match_the_index(rows, case):
    expected = case["expected"]
    nodes = document(case["name"], "manifest")["nodes"].values()
    disabled = Counter(node["resource_type"] for node in nodes if node.get("config", {}).get("enabled") is False)
    for kind in ["model", "seed", "snapshot", "test"]:
        assert len(rows(f"dim_dbt__{kind}s", case)) == expected["manifest_nodes_by_type"].get(kind, 0) - disabled[kind]
    assert len(rows("dim_dbt__sources", case)) == expected["sources"]
    assert len({row["node_id"] for row in rows("dim_dbt__exposures", case)}) == expected["exposures"]


@each([case for case in CASES if "sources" in case["invocation_ids"]])
def test_freshness_matches_the_index(rows, case):
    checks = rows("fct_dbt__source_freshness_executions", case, "sources")
    assert Counter(row["status"] for row in checks) == case["expected"]["freshness_results_by_status"]
    assert all("does not exist" in row["message"] for row in checks if row["status"] == "runtime error")


def test_docs_results_are_skipped_and_the_summary_says_so(loaded, rows):
    docs = [case for case in CASES if case not in RUNS]
    assert [rows("fct_dbt__invocations", case) for case in docs] == [[]] * 4
    assert "Skipped 4 files: results of `dbt docs generate`" in loaded[1].stdout


@pytest.mark.parametrize(
    ("name", "started_at"),
    [
        ("1.3-postgres-run", "2022-12-14T21:28:16.816434"),  # generated_at less elapsed_time
        ("1.11-postgres-retry", "2026-12-31T12:02:31.036248"),  # not the manifest's stale time
        ("2.0b2-duckdb-build", "2026-08-20T13:47:11.789990"),  # only in the manifest
    ],
)
def test_start_time(rows, name, started_at):
    assert rows("fct_dbt__invocations", BY_NAME[name])[0]["run_started_at"] == datetime.fromisoformat(started_at)


def test_old_files_give_project_vars_and_compiled_sql(rows):
    case = BY_NAME["1.1-postgres-build-failures"]
    (invocation,) = rows("fct_dbt__invocations", case)
    assert invocation["project_name"] == "shop"
    assert json.loads(invocation["invocation_args"])["vars"] == {"a": "*****"}
    models = [row for row in rows("src_dbt__executions", case) if row["resource_type"] == "model"]
    assert all(row["compiled_sql_hash"] for row in models if row["status"] == "success")


def test_compiled_sql_is_not_taken_from_another_invocation(rows):
    assert {row["compiled_sql_hash"] for row in rows("src_dbt__executions", BY_NAME["0.19-bigquery-run"])} == {None}


def test_no_project_has_its_current_models_twice(loaded):
    models = query(loaded[0], "select node_id from dim_dbt__current_models")
    assert max(Counter(row["node_id"] for row in models).values()) == 1
