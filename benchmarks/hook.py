"""The hook's cost beside brooklyn-data/dbt_artifacts. docs/benchmark.md has the method and the figures."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.hook_meter import Cost, measure_command, measure_hook
from benchmarks.reading import compare_reading
from benchmarks.synthetic import model_name, write_project
from tests.engines import NAMES, Engine, start
from tests.engines.engine import REPOSITORY
from tests.support.project import HOOK, Project

ONE_MODEL = ("run", "--select", model_name(0))
PARTS = ("hook", "parse", "reading", "scale")


def make_project(engine: Engine, folder: Path, package: Path, models: int, schema: str | None = None) -> Project:
    project = Project(engine, folder, name="synthetic", package=package, schema=schema)
    if engine.name == "spark":
        # The peer's default there is an empty name, which dbt-spark refuses.
        project.configure({"models": {"dbt_artifacts": {"+file_format": "parquet"}}})
    if engine.name == "spark" and package != REPOSITORY:
        # The peer inserts text into timestamp columns, which Spark allows only under this policy.
        project.configure({"on-run-end": ["set spark.sql.storeAssignmentPolicy = LEGACY", HOOK]})
    write_project(project.folder, models)
    return project


def build_package(project: Project) -> None:
    """The package's own models, with no hook, so that the next run is a first upload."""
    settings = {"on-run-end": [], "models": project.settings.get("models", {})}
    small = Project(project.engine, project.data_folder, name="builder", schema=project.schema, settings=settings)
    small.install((project.folder / "dbt_packages" / "dbt_artifacts").resolve())
    small.build_marts()


def show(label: str, cost: Cost, note: str = "") -> None:
    print(
        f"{label:<34}{cost.seconds:8.2f} s {cost.cpu_seconds:8.2f} s CPU {cost.statements:4} statements"
        f"{cost.sql_bytes / 1e3:11,.1f} kB  {note}"
    )


def median_cost(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def ratio(ours: Cost, peer: Cost) -> str:
    return f"{peer.seconds / ours.seconds:.0f} times faster ({peer.cpu_seconds / ours.cpu_seconds:.0f} in CPU)"


def rows_added(project: Project, before: dict[str, int]) -> str:
    return "added " + ", ".join(f"{count - before[table]} {table}" for table, count in project.log_counts().items())


def compare_hooks(ours: Project, peer: Project | None, models: int, repeats: int) -> None:
    first = measure_hook(ours, *ONE_MODEL)
    peer_first = measure_hook(peer, *ONE_MODEL) if peer else None
    show(
        "first upload", first, ratio(first, peer_first) if peer_first else f"largest {first.largest_statement:,} bytes"
    )
    if peer_first:
        show("  peer", peer_first)

    our_costs, peer_costs = [], []
    for _ in range(repeats):
        before = ours.log_counts()
        our_costs.append(measure_hook(ours, *ONE_MODEL))
        if peer:
            peer_costs.append(measure_hook(peer, *ONE_MODEL))
    unchanged = median_cost(our_costs)
    show("unchanged", unchanged, rows_added(ours, before))
    if peer_costs:
        show("  peer", median_cost(peer_costs), "ours is " + ratio(unchanged, median_cost(peer_costs)))

    if ours.engine.name == "postgres":
        elsewhere = make_project(ours.engine, ours.data_folder / "elsewhere", REPOSITORY, models, ours.schema)
        before = ours.log_counts()
        show("full parse in another folder", measure_hook(elsewhere, *ONE_MODEL), rows_added(ours, before))

    changed = next((ours.folder / "models").rglob(f"{model_name(0)}.sql"))
    changed.write_text(changed.read_text(encoding="utf-8") + "-- changed\n", encoding="utf-8")
    before = ours.log_counts()
    show("one model changed", measure_hook(ours, *ONE_MODEL), rows_added(ours, before))


def compare_parsing(projects: dict[str, Project], repeats: int) -> None:
    seconds: dict[str, list[float]] = {label: [] for label in projects}
    for _ in range(repeats):
        for label, project in projects.items():
            seconds[label].append(measure_command(project, "parse", "--no-partial-parse").cpu_seconds)
    for label, samples in seconds.items():
        print(f"full parse, {label:<22}{statistics.median(samples):8.2f} s CPU (least {min(samples):.2f})")


def compare_sizes(engine: Engine, folder: Path, models: int) -> None:
    for size in (models, models * 10):
        project = make_project(engine, folder / str(size), REPOSITORY, size)
        for label in ("first upload", "unchanged"):
            cost = measure_hook(project, *ONE_MODEL)
            if label == "first upload":
                project.execute("drop table @dbt_artifacts_log__invocations")
            peak = measure_hook(project, *ONE_MODEL, trace_memory=True).peak_bytes
            show(f"{size:,} models, {label}", cost, f"peak {peak / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a checkout of the peer; without it only our own cost is measured")
    parser.add_argument("--engine", choices=NAMES, default="postgres")
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if {"parse", "reading"} & set(options.parts) and not (options.peer and options.engine == "postgres"):
        parser.error("the parts `parse` and `reading` need --peer and Postgres")

    with start(options.engine) as engine, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours = make_project(engine, folder / "ours", REPOSITORY, options.models)
        peer = options.peer and make_project(engine, folder / "peer", options.peer.resolve(), options.models)
        for project in filter(None, [ours, peer]):
            build_package(project)

        if "hook" in options.parts:
            compare_hooks(ours, peer, options.models, options.repeats)
        if "parse" in options.parts:
            bare = make_project(engine, folder / "bare", REPOSITORY, options.models)
            bare.configure({"on-run-end": []})
            (bare.folder / "packages.yml").unlink()
            shutil.rmtree(bare.folder / "dbt_packages")
            compare_parsing({"no package": bare, "ours": ours, "peer": peer}, options.repeats)
        if "reading" in options.parts:
            for project in (ours, peer):
                project.dbt(*ONE_MODEL)
            compare_reading(ours, peer, model_name(0))
        if "scale" in options.parts:
            compare_sizes(engine, folder, options.models)


if __name__ == "__main__":
    main()
