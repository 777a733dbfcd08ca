"""Takes files to the log, one invocation at a time."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.progress import Progress

from dbt_artifacts.connection import Connection, connect
from dbt_artifacts.errors import DbtError
from dbt_artifacts.options import Warehouse
from dbt_artifacts.uploading import artifacts, files, runs
from dbt_artifacts.uploading.files import BadFile, Json
from dbt_artifacts.uploading.log import Log
from dbt_artifacts.uploading.names import Namer, Names
from dbt_artifacts.uploading.plan import Invocation, Plan, make_plan
from dbt_artifacts.uploading.summary import Summary, Uploaded

RUNS_PER_GARBAGE_COLLECTION = 20


class Uploader:
    def __init__(self, warehouse: Warehouse, given: Names, summary: Summary, progress: Progress) -> None:
        self._warehouse = warehouse
        self._given = given
        self._summary = summary
        self._progress = progress
        self._is_readable: dict[Path, bool] = {}

    def upload(self, paths: Iterable[Path]) -> None:
        """Bad files go into the summary. `DbtError` means that the warehouse cannot take any."""
        found = files.find(paths, self._summary.add_problem)
        with _rare_garbage_collection():
            plan = make_plan(self._progress.track(found, description="Reading files"), self._summary)
            if plan.invocations:
                self._upload_plan(plan)
            self._check_other_manifests(plan)
        summary = self._summary
        if not (plan.invocations or summary.skipped or summary.errors):
            raise DbtError("Found no manifest, run_results or sources files.")

    def _upload_plan(self, plan: Plan) -> None:
        database, dry_run = self._warehouse.duckdb, self._summary.dry_run
        if dry_run and database and not database.exists():
            self._upload_new(plan.invocations, Namer(self._given, Names(), [], plan.invocations), None)
            return
        with ExitStack() as stack:
            with self._step("Starting dbt"):
                connection = stack.enter_context(connect(self._warehouse, read_only=dry_run))
            self._upload_through(connection, plan.invocations)

    def _upload_through(self, connection: Connection, invocations: list[Invocation]) -> None:
        log = Log(connection)
        recorded = log.recorded_ids([invocation.id for invocation in invocations])
        self._summary.already_recorded += [
            {"invocation_id": old.id, "path": str(old.path)} for old in invocations if old.id in recorded
        ]
        if connection.is_standalone:
            namer = Namer(self._given, Names(), log.recorded_names(), invocations)
        else:
            namer = Namer(self._given, Names(connection.project_name, connection.target_name), [], invocations)

        new = [invocation for invocation in invocations if invocation.id not in recorded]
        if self._summary.dry_run:
            self._upload_new(new, namer, None)
            return
        log.open()
        self._upload_new(new, namer, log)
        if connection.is_standalone:
            with self._step("Building marts"):
                connection.build_marts()

    def _upload_new(self, invocations: list[Invocation], namer: Namer, log: Log | None) -> None:
        for number, invocation in enumerate(self._progress.track(invocations, description="Uploading runs"), 1):
            if number % RUNS_PER_GARBAGE_COLLECTION == 0:
                gc.collect()
            try:
                self._upload_one(invocation, namer, log)
            except BadFile as problem:
                self._summary.add_problem(problem)
            except MemoryError:
                self._summary.add_problem(BadFile(invocation.path, files.OUT_OF_MEMORY))
            except DbtError as error:
                self._summary.add_problem(BadFile(invocation.path, f"was not recorded: {error.without_quotations()}"))
                # If this fails too, the fault is not the file's, and the other runs would fare no better.
                assert log
                log.recorded_ids([invocation.id])

    def _upload_one(self, invocation: Invocation, namer: Namer, log: Log | None) -> None:
        document = runs.read_results(invocation)
        manifest_path, manifest = self._manifest_of(invocation, document["results"])
        names = namer.names(invocation, document["results"], manifest)
        run = runs.make_run(invocation, document, manifest, names)
        if log:
            log.record(run, manifest)
        self._summary.uploaded.append(
            Uploaded(
                invocation_id=invocation.id,
                path=str(invocation.path),
                manifest=manifest_path,
                command=invocation.command,
                started_at=run["started_at"],
                project_name=names.project,
                target_name=names.target,
                results=len(run["results"]),
            )
        )

    def _manifest_of(self, invocation: Invocation, results: list[Json]) -> tuple[str | None, Json | None]:
        for candidate in invocation.manifests:
            manifest = self._read_manifest(candidate.path)
            if manifest and runs.describes(manifest, invocation, results):
                return str(candidate.path), manifest
        return None, None

    def _read_manifest(self, path: Path) -> Json | None:
        if self._is_readable.get(path) is False:
            return None
        try:
            manifest = artifacts.read_manifest(path)
        except BadFile as problem:
            self._summary.add_problem(problem)
            manifest = None
        self._is_readable[path] = manifest is not None
        return manifest

    def _check_other_manifests(self, plan: Plan) -> None:
        """A damaged file is reported whether or not this upload needed it."""
        unread = [manifest for manifest in plan.manifests if manifest.path not in self._is_readable]
        paired = {manifest for invocation in plan.invocations for manifest in invocation.manifests}
        for manifest in self._progress.track(unread, description="Checking manifests") if unread else []:
            if self._read_manifest(manifest.path) and manifest not in paired:
                self._summary.skip(manifest.path, "a manifest with no results to record")

    @contextmanager
    def _step(self, description: str) -> Iterator[None]:
        task = self._progress.add_task(description, total=None)
        yield
        self._progress.update(task, total=1, completed=1)


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """A manifest is a million objects with no cycle. At the usual rate, looking for one takes as long as parsing."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
