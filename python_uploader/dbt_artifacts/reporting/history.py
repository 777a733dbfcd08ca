"""The recent history of each project and target, as the marts give it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

Row = dict[str, Any]
ScopeKey = tuple[str | None, str | None]
PROBLEMS = ("error", "warn")


def scope_of(row: Row) -> ScopeKey:
    return row["project_name"], row["target_name"]


@dataclass
class JobRun:
    """The part of a job run that belongs to one project and target. Lists are in order of time."""

    summary: Row
    invocations: list[Row] = field(default_factory=list)
    results: list[Row] = field(default_factory=list)
    critical_path: list[Row] = field(default_factory=list)
    has_results: bool = False
    """False if they were not fetched."""
    previous: "JobRun | None" = None
    """The last run before it of the same job that did not fail."""

    @property
    def id(self) -> str:
        return str(self.summary["job_run_id"])

    def final_results(self) -> dict[str, Row]:
        """Each node's result that decides the outcome, by the rules of `fct_dbt__job_runs`."""
        last_of_task = {invocation["task_id"]: invocation for invocation in self.invocations}
        final: dict[str, Row] = {}
        for result in self.results:
            node_id, invocation = result["node_id"], result["invocation"]
            is_superseded = node_id.startswith("operation.") and last_of_task[invocation["task_id"]] is not invocation
            if not is_superseded and (result["outcome"] != "skipped" or node_id not in final):
                final[node_id] = result
        return final


@dataclass
class Scope:
    """One project and target. Lists are in order of time."""

    key: ScopeKey
    job_runs: dict[str, JobRun] = field(default_factory=dict)
    nodes: dict[str, Row] = field(default_factory=dict)
    changes: list[Row] = field(default_factory=list)
    parents: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    children: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    regressions: list[Row] = field(default_factory=list)
    unreliable_tests: dict[str, Row] = field(default_factory=dict)
    exposures: list[Row] = field(default_factory=list)

    @property
    def latest(self) -> JobRun:
        return next(reversed(self.job_runs.values()))

    def name_of(self, node_id: str) -> str:
        name = str(self.nodes.get(node_id, {}).get("name") or node_id)
        # Only the id tells a source from another's table of that name, and one version of a model from the next.
        qualified = node_id.split(".", 2)[-1]
        return (
            qualified if node_id.startswith("source.") or re.fullmatch(rf"{re.escape(name)}\.v.+", qualified) else name
        )

    def is_removed(self, node_id: str) -> bool:
        return self.nodes.get(node_id, {}).get("change_type") == "removed"

    def unmended(self) -> dict[str, JobRun]:
        """The nodes whose latest result is a failure or a warning, each with the job run of that result."""
        started = {
            invocation["run_started_at"]: job_run
            for job_run in self.job_runs.values()
            for invocation in job_run.invocations
        }
        return {
            node_id: started[node["last_problem_at"]]
            for node_id, node in self.nodes.items()
            if node.get("last_problem_at") in started
            and node["last_problem_at"] == node["last_result_at"]
            and not self.is_removed(node_id)
            # A project hook that succeeds leaves no result, so it would seem to fail for ever.
            and node["resource_type"] != "operation"
        }


@dataclass
class History:
    latest: Row
    """The job run that was asked for."""
    since: datetime
    scopes: list[Scope]
