"""Compares the marts with what dbt itself reported."""

import hashlib
import re

import pytest

from tests.support.project import from_json


def timing(project, result, name, edge):
    times = [step[edge] for step in result["timing"] if step["name"] == name]
    return project.shown_time(times[0]) if times else None


def assert_marts_agree(project, run, secret=None):
    stored = project.by_node("fct_dbt__executions", run)
    assert run.results
    assert stored.keys() == run.results.keys()
    for node_id, result in run.results.items():
        # dbt-trino repeats the statement, which is never stored.
        response = {name: value for name, value in result["adapter_response"].items() if name != "query"}
        sql = result.get("compiled_code")
        thread = re.search(r"\d+", result["thread_id"])
        message = result.get("message")
        query_id = response.get("query_id") or response.get("job_id")
        rows = response.get("rows_affected")
        expected = {
            "execution_id": hashlib.md5(f"{run.id}-{node_id}".encode()).hexdigest(),
            "resource_type": node_id.split(".")[0],
            "status": result["status"],
            "message": message.replace(secret, "*****") if secret and message else message,
            "failures": result.get("failures"),
            "thread_id": thread and thread[0],
            "total_node_runtime": pytest.approx(result["execution_time"], rel=1e-9),
            "compile_started_at": timing(project, result, "compile", "started_at"),
            "query_completed_at": timing(project, result, "execute", "completed_at"),
            "rows_affected": rows if rows is not None and rows >= 0 else None,
            "bytes_processed": response.get("bytes_processed", response.get("data_scanned_in_bytes")),
            "bytes_billed": response.get("bytes_billed"),
            "slot_ms": response.get("slot_ms"),
            "query_id": None if query_id == "N/A" else query_id,
            "compiled_sql_hash": hashlib.md5(sql.encode()).hexdigest() if sql else None,
        }
        assert {column: stored[node_id][column] for column in expected} == expected, node_id
        assert from_json(stored[node_id]["adapter_response"]) == response, node_id
