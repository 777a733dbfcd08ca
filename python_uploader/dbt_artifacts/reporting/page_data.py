"""The data that the page embeds. assets/scripts/data.js unpacks it."""

from datetime import datetime, timezone
from typing import Any

from dbt_artifacts.reporting.attention import needs_attention, problems
from dbt_artifacts.reporting.history import History, JobRun, Row, Scope
from dbt_artifacts.reporting.wording import CAUSES, INTERRUPTED, VERDICTS, describe_incident

NODE_FIELDS = ("path", "materialization", "owner_name")
CHANGE_KINDS = ("code", "config", "columns", "docs", "dependencies", "properties")
# The other kinds are among the lists of what needs attention.
OTHERWISE_UNSEEN = ("job_failed", "job_incomplete", "job_overdue", "rows_dropped", "node_creeping")
# A thousand failures can each block a thousand nodes.
MAX_BLOCKED_NAMES = 40


def page_data(history: History | None) -> Row:
    scopes = history.scopes if history else []
    asked_for = history.latest["job_run_id"] if history else None
    # The page opens on the first.
    scopes = sorted(scopes, key=lambda scope: (asked_for not in scope.job_runs, str(scope.key)))
    return {
        "written_at": datetime.now(timezone.utc),
        "causes": CAUSES,
        "verdicts": VERDICTS,
        "interrupted": INTERRUPTED,
        "scopes": [_Packer(scope).pack() for scope in scopes],
    }


class _Numbering(dict[Any, int]):
    """Numbers values as they are first looked up, so that each is embedded once."""

    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, len(self))


class _Packer:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._nodes, self._statuses, self._messages = _Numbering(), _Numbering(), _Numbering()

    def pack(self) -> Row:
        scope = self._scope
        attention = needs_attention(scope, scope.latest)
        for kind in ("failures", "warnings"):
            attention[kind] = [self._problem(problem) for problem in attention[kind]]
        job_runs = [self._job_run(job_run) for job_run in scope.job_runs.values()]
        edges = [
            [self._nodes[parent], self._nodes[child]] for child in scope.parents for parent in scope.parents[child]
        ]
        current = [node_id for node_id in scope.nodes if not scope.is_removed(node_id)]
        for node_id in current + [row["node_id"] for row in scope.regressions + scope.exposures]:
            self._nodes.setdefault(node_id, len(self._nodes))
        return {
            "project": scope.key[0],
            "target": scope.key[1],
            "attention": attention,
            "incidents": [
                {**incident, "text": describe_incident(incident, str)}
                for incident in scope.incidents
                if incident["kind"] in OTHERWISE_UNSEEN
            ],
            "job_runs": job_runs,
            "nodes": [self._node(node_id) for node_id in self._nodes],
            "edges": edges,
            "statuses": list(self._statuses),
            "messages": list(self._messages),
            "changes": [
                {
                    **{name: change[name] for name in ("node_id", "valid_from", "git_sha")},
                    "kinds": [kind for kind in CHANGE_KINDS if change[f"{kind}_changed"]],
                }
                for change in scope.changes
            ],
            "regressions": scope.regressions,
            "unreliable_tests": list(scope.unreliable_tests.values()),
            "exposures": scope.exposures,
        }

    def _node(self, node_id: str) -> Row:
        node = self._scope.nodes.get(node_id, {})
        known = {name: node[name] for name in NODE_FIELDS if node.get(name)}
        if self._scope.is_removed(node_id):
            known["is_removed"] = True
        return {"id": node_id, "name": self._scope.name_of(node_id), **known}

    def _job_run(self, job_run: JobRun) -> Row:
        places = {row["command_invocation_id"]: place for place, row in enumerate(job_run.invocations)}
        return {
            **job_run.summary,
            "job_name": job_run.summary["job_name"] if job_run.summary["is_named"] else None,
            "has_results": job_run.has_results,
            "invocations": [
                [
                    *(row[name] for name in ("command_invocation_id", "run_started_at", "dbt_command", "selection")),
                    *(row[name] for name in ("task_id", "is_retry", "is_trial")),
                ]
                for row in job_run.invocations
            ],
            "results": [self._result(result, places[result["command_invocation_id"]]) for result in job_run.results],
            "critical_path": [[self._nodes[step["node_id"]], step["seconds"]] for step in job_run.critical_path],
            "problems": [self._problem(problem) for problem in problems(self._scope, job_run)],
        }

    def _result(self, result: Row, invocation_place: int) -> list[Any]:
        started_at, seconds = result["compile_started_at"], result["total_node_runtime"]
        offset = (started_at - result["invocation"]["run_started_at"]).total_seconds() if started_at else None
        return [
            self._nodes[result["node_id"]],
            invocation_place,
            self._statuses[result["status"], result["outcome"]],
            result["thread_id"],
            None if offset is None else round(offset, 3),
            None if seconds is None else round(seconds, 3),
            result["row_count"],
            self._messages[result["message"]],
        ]

    def _problem(self, problem: Row) -> Row:
        # What stays unbuilt matters more than which tests did not run.
        blocked = sorted(problem["blocked"], key=lambda node_id: node_id.startswith(("test.", "unit_test.")))
        return {
            **{name: problem[name] for name in ("job_run_id", "run_started_at", "outcome")},
            "node": self._nodes[problem["node_id"]],
            "message": self._messages[problem["message"]],
            "blocked_count": len(blocked),
            "blocked": [self._nodes[node_id] for node_id in blocked[:MAX_BLOCKED_NAMES]],
            "exposures": [self._nodes[node_id] for node_id in problem["exposures"]],
        }
