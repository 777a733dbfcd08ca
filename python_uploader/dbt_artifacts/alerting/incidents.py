"""The incidents, with whom they concern and what there is to say about them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from dbt_artifacts.reporting.attention import problems
from dbt_artifacts.reporting.audience import Audience, audience_of
from dbt_artifacts.reporting.graphs import Graph, load_current_graphs
from dbt_artifacts.reporting.history import Row, ScopeKey, scope_of
from dbt_artifacts.reporting.loading import Loader


@dataclass(eq=False)
class Incident:
    row: Row
    """Of `fct_dbt__incidents`."""
    audience: Audience = field(default_factory=Audience)
    cause: "Incident | None" = None
    job_run: Row = field(default_factory=dict)
    """The run in which it was last seen."""
    result: Row = field(default_factory=dict)
    """The failure or warning behind it, as the status lists it."""

    @property
    def id(self) -> str:
        return str(self.row["incident_id"])

    @property
    def is_open(self) -> bool:
        return self.row["ended_how"] is None

    def chain(self) -> Iterator["Incident"]:
        """Itself, what it follows from, and so on to the root cause."""
        incident: Incident | None = self
        while incident:
            yield incident
            incident = incident.cause


def load_incidents(loader: Loader, expected: Collection[Row]) -> list[Incident]:
    """Those of the window, open or ended, worst first."""
    by_id = {row["incident_id"]: Incident(row) for row in loader.incidents(with_ended=True, expected=expected)}
    failures = {
        (scope_of(incident.row), incident.row["last_job_run_id"]): incident
        for incident in reversed(by_id.values())
        if incident.is_open and incident.row["kind"] == "node_failed"
    }
    for incident in by_id.values():
        row, cause = incident.row, by_id.get(incident.row["follows_incident_id"])
        # The mart names what began it. If that is over, a job stands with what fails in it now.
        if incident.is_open and cause and not cause.is_open and cause.row["kind"] != "test_flaky":
            cause = failures.get((scope_of(row), row["last_job_run_id"])) if row["kind"] == "job_failed" else None
            row["cause_node_id"] = cause.row["node_id"] if cause else None
        incident.cause = cause if cause and incident not in cause.chain() else None
    return list(by_id.values())


def add_audiences(loader: Loader, incidents: Collection[Incident]) -> None:
    graphs = load_current_graphs(loader.reading) if any(incident.row["node_id"] for incident in incidents) else {}
    for incident in incidents:
        row = incident.row
        if row["node_id"]:
            incident.audience = audience_of(row["node_id"], graphs.get(scope_of(row), Graph()))
        incident.audience.owners = incident.audience.owners or list(filter(None, [row["owner_name"]]))


def add_evidence(loader: Loader, incidents: Collection[Incident]) -> None:
    rows = [incident.row for incident in incidents]
    history = loader.outline(rows, rows, with_all_runs=False, with_jobs=False)
    scopes = {scope.key: scope for scope in history.scopes}
    runs = {
        incident: run
        for incident in incidents
        if (scope := scopes.get(scope_of(incident.row)))
        and (run := scope.job_runs.get(incident.row["last_job_run_id"]))
    }
    loader.add_results(history, [run for run in runs.values() if run.has_problems], all_since=None)
    loader.add_lineage(history)

    found: dict[tuple[ScopeKey, str], dict[str, Row]] = {}
    for incident, run in runs.items():
        row, key = incident.row, (scope_of(incident.row), run.id)
        if key not in found:
            found[key] = {problem["node_id"]: problem for problem in problems(scopes[key[0]], run)}
        incident.job_run = run.summary
        if row["kind"] not in ("job_overdue", "rows_dropped", "node_slower", "node_creeping"):
            incident.result = found[key].get(row["cause_node_id"] or row["node_id"], {})
