"""What needs attention. These rows are the status's JSON, and the page shows the same."""

from collections.abc import Collection
from operator import itemgetter

from dbt_artifacts.reporting.blocking import Blocking
from dbt_artifacts.reporting.history import PROBLEMS, JobRun, Row, Scope

KINDS = ("failures", "warnings", "regressions", "flaky_tests", "stale_exposures")


def needs_attention(scope: Scope, job_run: JobRun) -> dict[str, list[Row]]:
    """The problems of one job run, and whatever else is wrong with its project and target now."""
    found = problems(scope, job_run)
    listed = {problem["node_id"] for problem in found}
    elsewhere: dict[str, set[str]] = {}
    for node_id, other in scope.unmended().items():
        if node_id not in listed:
            elsewhere.setdefault(other.id, set()).add(node_id)
    for other in reversed(scope.job_runs.values()):
        if other.id in elsewhere:
            found += problems(scope, other, elsewhere[other.id])
    return {
        "failures": [problem for problem in found if problem["outcome"] == "error"],
        "warnings": [problem for problem in found if problem["outcome"] == "warn"],
        "regressions": _still_slow(scope),
        "flaky_tests": [test for test in scope.unreliable_tests.values() if test["is_flaky"]],
        "stale_exposures": sorted(
            (exposure for exposure in scope.exposures if exposure["health"] in ("failed", "stale")),
            key=itemgetter("health"),
        ),
    }


def problems(scope: Scope, job_run: JobRun, only: Collection[str] | None = None) -> list[Row]:
    """The failures and warnings that a job run ended with; those that blocked most come first."""
    final = job_run.final_results()
    blocking = Blocking(scope, job_run, final)
    found = [
        {
            "project_name": scope.key[0],
            "target_name": scope.key[1],
            "node_id": node_id,
            "name": scope.name_of(node_id),
            "resource_type": node_id.split(".")[0],
            "job_run_id": job_run.id,
            "run_started_at": result["invocation"]["run_started_at"],
            "outcome": result["outcome"],
            "status": result["status"],
            "message": result["message"],
            "blocked": blocking.blocked_by(node_id) if result["outcome"] == "error" else [],
            "exposures": blocking.exposures_behind(node_id) if result["outcome"] == "error" else [],
        }
        for node_id, result in final.items()
        if result["outcome"] in PROBLEMS and (only is None or node_id in only)
    ]
    return sorted(found, key=lambda problem: (-len(problem["blocked"]), problem["node_id"]))


def _still_slow(scope: Scope) -> list[Row]:
    """The regressions that are their node's latest build; those that lose most time come first."""
    slow = [
        regression
        for regression in scope.regressions
        if regression["run_started_at"] == scope.nodes.get(regression["node_id"], {}).get("last_built_at")
        and not scope.is_removed(regression["node_id"])
    ]
    return sorted(slow, key=lambda regression: regression["baseline_seconds"] - regression["total_node_runtime"])
