"""Fetches a `History`. The number of queries does not grow with the projects, targets or runs."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from operator import itemgetter
from typing import Any

from dbt_artifacts.connection import Connection
from dbt_artifacts.errors import DbtError
from dbt_artifacts.reporting import queries
from dbt_artifacts.reporting.history import History, JobRun, Row, Scope, ScopeKey, scope_of
from dbt_artifacts.reporting.options import nothing_found
from dbt_artifacts.reporting.plain_text import clean_message

# Keeps the page small enough to mail. Older job runs are listed without their results.
MAX_RESULTS = 150_000
STARTED = itemgetter("run_started_at")


def load_for_status(connection: Connection, days: int, filters: dict[str, str]) -> History | None:
    """The projects and targets of one job run, with only the results that say what needs attention."""
    loader = _Loader(connection)
    latest = loader.latest_job_run(filters)
    if not latest:
        return None
    history = loader.outline(latest, days)
    history.scopes = [scope for scope in history.scopes if latest["job_run_id"] in scope.job_runs]
    loader.fill(history, [scope.job_runs[latest["job_run_id"]] for scope in history.scopes], all_since=None)
    return history


def load_for_page(connection: Connection, days: int, filters: dict[str, str]) -> History | None:
    loader = _Loader(connection)
    latest = loader.latest_job_run(filters)
    if not latest:
        return None
    history = loader.outline(latest, days)
    history.scopes = [
        scope
        for scope in history.scopes
        if scope.key == (filters.get("project_name", scope.key[0]), filters.get("target_name", scope.key[1]))
    ]
    loader.fill(history, [scope.latest for scope in history.scopes], _start_within_limit(history))
    loader.add_critical_paths(history)
    return history


def _job_runs(history: History) -> list[JobRun]:
    return [job_run for scope in history.scopes for job_run in scope.job_runs.values()]


def _start_within_limit(history: History) -> datetime | None:
    start, total = None, 0
    for job_run in sorted(_job_runs(history), key=lambda job_run: STARTED(job_run.summary), reverse=True):
        total += job_run.summary["execution_count"]
        if total > MAX_RESULTS:
            break
        start = STARTED(job_run.summary)
    return start


class _Loader:
    def __init__(self, connection: Connection) -> None:
        connection.check_log_format()
        if not connection.run_operation("existing_invocations_table"):
            raise DbtError(nothing_found({}))
        self._connection = connection

    def latest_job_run(self, filters: dict[str, str]) -> Row | None:
        """What the filters leave open is first taken to be the connection's own project and target."""
        attempts = [filters]
        if not self._connection.is_standalone and "job_run_id" not in filters:
            project = {"project_name": self._connection.project_name}
            attempts = [project | {"target_name": self._connection.target_name} | filters, project | filters, filters]
        for attempt in attempts:
            if found := self._query(queries.LATEST_JOB_RUN, matches=self._matches(attempt)):
                return found[0]
        return None

    def outline(self, latest: Row, days: int) -> History:
        """The job runs and their invocations."""
        since = STARTED(latest) - timedelta(days=days)
        summaries = {row["job_run_id"]: row for row in self._query(queries.JOB_RUNS, since=self._time(since))}
        scopes: dict[ScopeKey, Scope] = {}
        last_by_name: dict[tuple[ScopeKey, str], JobRun] = {}
        for invocation in sorted(self._query(queries.INVOCATIONS, since=self._time(since)), key=STARTED):
            key, summary = scope_of(invocation), summaries.get(invocation["job_run_id"])
            if not summary:
                continue
            job_runs = scopes.setdefault(key, Scope(key)).job_runs
            if invocation["job_run_id"] not in job_runs:
                job_run = job_runs[invocation["job_run_id"]] = JobRun(summary)
                if summary["job_name"]:
                    job_run.previous = last_by_name.get((key, summary["job_name"]))
                    if summary["outcome"] != "error":
                        last_by_name[key, summary["job_name"]] = job_run
            job_runs[invocation["job_run_id"]].invocations.append(invocation)
        return History(latest, since, list(scopes.values()))

    def fill(self, history: History, wanted: list[JobRun], all_since: datetime | None) -> None:
        """Adds all but the critical paths. Results are those of `wanted`, of unmended problems, and `all_since`."""
        for scope, row in self._by_scope(history, queries.NODES_THAT_RAN):
            scope.nodes[row["node_id"]] = row
        for scope, row in self._by_scope(history, queries.NODE_HISTORY, order="valid_from"):
            scope.nodes.setdefault(row["node_id"], {}).update(row)
            if row["change_type"] == "changed" and row["valid_from"] >= history.since:
                scope.changes.append(row)
        for scope, row in self._by_scope(history, queries.LINEAGE, order="child_node_id"):
            scope.parents[row["child_node_id"]].append(row["parent_node_id"])
            scope.children[row["parent_node_id"]].append(row["child_node_id"])
        for scope, row in self._by_scope(history, queries.REGRESSIONS, order="run_started_at"):
            scope.regressions.append(row)
        for scope, row in self._by_scope(history, queries.UNRELIABLE_TESTS):
            scope.unreliable_tests[row["node_id"]] = row
        for scope, row in self._by_scope(history, queries.EXPOSURES):
            scope.exposures.append(row)

        wanted = wanted + [job_run for scope in history.scopes for job_run in scope.unmended().values()]
        wanted += [job_run.previous for job_run in wanted if job_run.previous and job_run.summary["failed_count"]]
        self._add_results(history, {job_run.id for job_run in wanted}, all_since)

    def add_critical_paths(self, history: History) -> None:
        paths: dict[str, list[Row]] = {}
        for step in sorted(self._query(queries.CRITICAL_PATHS, **self._window(history)), key=itemgetter("step")):
            paths.setdefault(step["job_run_id"], []).append(step)
        for job_run in _job_runs(history):
            job_run.critical_path = paths.get(job_run.id, []) if job_run.has_results else []

    def _add_results(self, history: History, job_run_ids: set[str], all_since: datetime | None) -> None:
        places: dict[str, tuple[JobRun, Row]] = {}
        for job_run in _job_runs(history):
            if job_run.id in job_run_ids or (all_since and STARTED(job_run.summary) >= all_since):
                job_run.has_results = True
                places |= {row["command_invocation_id"]: (job_run, row) for row in job_run.invocations}
        loaded_at = {
            (row["command_invocation_id"], row["node_id"]): row["max_loaded_at"]
            for _, row in self._by_scope(history, queries.LATE_SOURCES)
        }
        for result in self._query(
            queries.RESULTS,
            **self._window(history),
            all_since=all_since and self._time(all_since),
            job_run_ids=", ".join(map(self._text, sorted(job_run_ids))),
            max_message_length=queries.MAX_MESSAGE_LENGTH,
        ):
            if result["command_invocation_id"] in places:
                job_run, result["invocation"] = places[result["command_invocation_id"]]
                if result["message"]:
                    result["message"] = clean_message(result["message"])
                elif newest := loaded_at.get((result["command_invocation_id"], result["node_id"])):
                    result["message"] = f"The source is late. Its newest row is of {newest:%Y-%m-%d %H:%M} UTC."
                job_run.results.append(result)
        for job_run in _job_runs(history):
            job_run.results.sort(key=lambda result: (STARTED(result["invocation"]), result["node_id"]))

    def _by_scope(self, history: History, sql: str, order: str = "node_id") -> Iterator[tuple[Scope, Row]]:
        scopes = {scope.key: scope for scope in history.scopes}
        for row in sorted(self._query(sql, **self._window(history)), key=itemgetter(order)):
            yield scopes[scope_of(row)], row

    def _query(self, sql: str, **values: Any) -> list[Row]:
        return self._connection.query(queries.PRELUDE + sql, **values)

    def _window(self, history: History) -> dict[str, str]:
        scopes = (
            self._matches({"project_name": scope.key[0], "target_name": scope.key[1]}) for scope in history.scopes
        )
        return {"in_scopes": f"({' or '.join(scopes)})", "since": self._time(history.since)}

    def _matches(self, values: Mapping[str, str | None]) -> str:
        return " and ".join(
            f"{column} is null" if value is None else f"{column} = {self._text(value)}"
            for column, value in values.items()
        )

    def _text(self, value: str) -> str:
        return str(self._connection.run_operation("text_literal", value=value))

    def _time(self, time: datetime) -> str:
        return str(self._connection.run_operation("time_literal", utc_text=time.isoformat(timespec="microseconds")))
