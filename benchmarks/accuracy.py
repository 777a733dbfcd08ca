"""How many of a simulated team's faults the incidents find, and how many they make up. See docs/benchmark.md."""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import duckdb

from benchmarks.team import DAY, DAYS, HOUR, Fault, Step, Team
from tests.engines import start
from tests.support.project import Project

Row = dict
# What a fault of one kind may also show as.
ALSO = {"test_flaky": {"node_failed"}, "node_creeping": {"node_slower"}}
DAYS_TO_DOUBLE = 14.2


def log_rows(team: Team) -> dict[str, list[Row]]:
    """As the hooks would have written them."""
    log: dict[str, list[Row]] = defaultdict(list)
    versions, edits = dict.fromkeys([*team.nodes, *(node.id for node in team.exposures)], 0), sorted(team.edits)
    parents = {node.id: node.parents for node in [*team.nodes.values(), *team.exposures]}
    stored, graphs = set(), set()
    for number, step in enumerate(team.steps()):
        while edits and edits[0][0] <= step.started_at:
            versions[edits.pop(0)[1]] += 1
        graph_id = str(len(edits))
        for node_id, version in versions.items() if graph_id not in graphs else []:
            log["graph_members"].append({"graph_id": graph_id, "version_hash": f"{node_id}{version}"})
            if (node_id, version) not in stored:
                stored.add((node_id, version))
                log["node_versions"].append(version_row(node_id, version, parents[node_id]))
        graphs.add(graph_id)
        add_step(log, f"{number:06}", step, graph_id, versions)
    return log


def version_row(node_id: str, version: int, parents: list[str]) -> Row:
    properties = {"name": node_id.split(".")[2], "checksum": str(version), "depends_on_nodes": parents}
    return {
        "version_hash": f"{node_id}{version}",
        "node_id": node_id,
        "resource_type": node_id.split(".")[0],
        "properties": json.dumps(properties),
    }


def add_step(log: dict[str, list[Row]], upload_id: str, step: Step, graph_id: str, versions: dict[str, int]) -> None:
    failed = sum(status in ("error", "fail") for _, status, _, _ in step.results)
    detail = {"job_name": step.job, "target_schema": step.schema, "failed_count": failed, "adapter_type": "postgres"}
    ids = {"command_invocation_id": upload_id, "run_started_at": step.started_at}
    run = ids | {"project_name": "team", "target_name": step.target, "job_run_id": step.run_id}
    run |= {"dbt_command": step.command, "detail": json.dumps(detail)}
    log["starts"].append(run)
    if step.ending == "killed":
        return
    outcome = "error" if failed or step.ending == "interrupted" else "success"
    ending = {"run_completed_at": step.started_at + timedelta(minutes=10), "outcome": outcome}
    log["invocations"].append(run | ending | {"upload_id": upload_id, "graph_id": graph_id})
    place = json.dumps({"schema": step.schema})
    for node_id, status, seconds, rows in step.results:
        node = {"node_id": node_id, "resource_type": node_id.split(".")[0], "name": node_id.split(".")[2]}
        result = {"status": status, "total_node_runtime": seconds, "rows_affected": rows, "detail": place}
        version = {"version_hash": f"{node_id}{versions[node_id]}", "upload_id": upload_id}
        log["executions"].append(ids | node | result | version)


def find_incidents(project: Project, team: Team) -> list[Row]:
    log = log_rows(team)
    project.configure({"vars": {"dbt_artifacts_as_of": team.end.isoformat()}})
    project.build_marts("fct_dbt__incidents")
    with duckdb.connect(project.targets["dev"]["path"]) as database:
        for name, rows in log.items():
            table, file = f"{project.schema}.dbt_artifacts_log__{name}", project.data_folder / "rows.json"
            file.write_text("\n".join(json.dumps(row, default=str) for row in rows), encoding="utf-8")
            database.execute(f"delete from {table}")
            database.execute(f"insert into {table} by name from read_json('{file}', sample_size = -1)")
    return project.rows("fct_dbt__incidents")


def deadline(fault: Fault) -> datetime:
    """The latest opening that is in time. A rule may look one run ahead, so that is the second run to show it."""
    if fault.kind == "node_creeping":
        return fault.start + DAYS_TO_DOUBLE * DAY
    # A test that has failed twice has flipped three times, and is first visibly flaky.
    place = 2 if fault.kind == "test_flaky" else 1
    # There the rule looks two runs ahead.
    place -= (fault.kind, fault.job) == ("node_slower", "hourly")
    return fault.shown_at[min(place, len(fault.shown_at) - 1)] + HOUR / 2


def is_of(incident: Row, fault: Fault) -> bool:
    is_same = incident["node_id"] == fault.node_id and (
        fault.kind == "exposure_unhealthy" or fault.reaches(incident["job_name"])
    )
    return is_same and incident["opened_at"] <= fault.end and (incident["ended_at"] or fault.end) >= fault.start


def is_found(fault: Fault, incidents: list[Row]) -> bool:
    kinds = {fault.kind, "node_slower"} if fault.kind == "node_creeping" else {fault.kind}
    return any(row["kind"] in kinds and is_of(row, fault) and row["opened_at"] <= deadline(fault) for row in incidents)


def false_ones(incidents: list[Row], faults: list[Fault]) -> list[Row]:
    true = {
        row["incident_id"]
        for row in incidents
        if any(row["kind"] in {fault.kind, *ALSO.get(fault.kind, ())} and is_of(row, fault) for fault in faults)
    }
    return [row for row in incidents if row["incident_id"] not in true and row["follows_incident_id"] not in true]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(101, 111), help="the rules were tuned on 1 to 6")
    parser.add_argument("--verbose", action="store_true", help="list each miss and each false incident")
    options = parser.parse_args()
    planted, found, false = Counter(), Counter(), Counter()

    with start("duckdb") as engine, tempfile.TemporaryDirectory() as scratch:
        project = Project(engine, Path(scratch), settings={"on-run-end": []})
        for seed in options.seeds:
            team = Team(seed)
            incidents = find_incidents(project, team)
            shown = [fault for fault in team.faults if len(fault.shown_at) > (fault.kind == "test_flaky")]
            counted = [fault for fault in shown if fault.job != "pull_requests"]
            missed = [fault for fault in counted if not is_found(fault, incidents)]
            made_up = false_ones(incidents, team.faults)
            planted.update(fault.kind for fault in counted)
            found.update(fault.kind for fault in counted if fault not in missed)
            false.update(row["kind"] for row in made_up)
            for fault in missed * options.verbose:
                print(seed, "missed", fault.kind, fault.job, fault.shown_at[0], team.nodes.get(fault.node_id))
            for row in made_up * options.verbose:
                print(seed, "false", row["kind"], row["job_name"], row["opened_at"], team.nodes.get(row["node_id"]))

    for kind in planted | false:
        print(f"{kind:<20}{found[kind]:4} of {planted[kind]:4} found in time{false[kind]:4} false")
    months = len(options.seeds) * DAYS / 30
    print(f"{found.total() / planted.total():.1%} found; {false.total() / months:.2f} false incidents a month")


if __name__ == "__main__":
    main()
