"""Takes files to the log, one invocation at a time."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.progress import Progress

from dbt_artifacts.connection import Connection, connect
from dbt_artifacts.errors import DbtError
from dbt_artifacts.options import Warehouse
from dbt_artifacts.uploading import artifacts, files, runs, vouching
from dbt_artifacts.uploading.files import BadFile, Json
from dbt_artifacts.uploading.log import Log, Recorded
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
            self._upload_each(plan.invocations, Namer(self._given, Names(), [], plan.invocations), None, {})
            return
        with ExitStack() as stack:
            with self._step("Starting dbt"):
                connection = stack.enter_context(connect(self._warehouse, access="read" if dry_run else "record"))
            self._upload_through(connection, plan.invocations)

    def _upload_through(self, connection: Connection, invocations: list[Invocation]) -> None:
        connection.check_log_format()
        log = Log(connection)
        if connection.is_standalone:
            namer = Namer(self._given, Names(), log.recorded_names(), invocations)
        else:
            namer = Namer(self._given, Names(connection.project_name, connection.target_name), [], invocations)

        recorded = log.recorded([invocation.id for invocation in invocations])
        if not self._summary.dry_run:
            log.open()
        self._upload_each(invocations, namer, log, recorded)
        if connection.is_standalone and not self._summary.dry_run:
            with self._step("Building marts"):
                connection.build_marts()

    def _upload_each(
        self, invocations: list[Invocation], namer: Namer, log: Log | None, recorded: dict[str, Recorded]
    ) -> None:
        for number, invocation in enumerate(self._progress.track(invocations, description="Uploading runs"), 1):
            if number % RUNS_PER_GARBAGE_COLLECTION == 0:
                gc.collect()
            try:
                self._upload_one(invocation, namer, log, recorded.get(invocation.id))
            except BadFile as problem:
                self._summary.add_problem(problem)
            except MemoryError:
                self._summary.add_problem(BadFile(invocation.path, files.OUT_OF_MEMORY))
            except DbtError as error:
                self._summary.add_problem(BadFile(invocation.path, f"was not recorded: {error.without_quotations()}"))
                # If this fails too, the fault is not the file's, and the other runs would fare no better.
                assert log
                log.recorded([invocation.id])

    def _upload_one(self, invocation: Invocation, namer: Namer, log: Log | None, recorded: Recorded | None) -> None:
        document = runs.read_results(invocation)
        manifest_path, manifest = self._manifest_of(invocation, document["results"])
        as_it_ran = manifest is not None and self._is_as_it_ran(manifest, invocation, document)
        names = namer.names(invocation, document["results"], manifest)
        run = self._complete(runs.make_run(invocation, document, manifest, names, as_it_ran=as_it_ran))

        adds = log.what_is_missing(recorded, run, manifest if as_it_ran else None) if log and recorded else None
        if recorded and not adds:
            self._summary.already_recorded.append({"invocation_id": invocation.id, "path": str(invocation.path)})
            return
        if log and not self._summary.dry_run:
            log.record(run, manifest, with_definitions=as_it_ran and adds != "failure", amending=recorded)
        self._summary.uploaded.append(
            Uploaded(
                invocation_id=invocation.id,
                path=str(invocation.path),
                manifest=manifest_path if as_it_ran else None,
                command=invocation.command,
                started_at=run["started_at"],
                project_name=names.project,
                target_name=names.target,
                results=len(run["results"]),
                unused_manifest=None if as_it_ran else manifest_path,
                adds=adds,
            )
        )

    def _complete(self, run: Json) -> Json:
        """For an uploader that knows more than the files do."""
        return run

    def _is_as_it_ran(self, manifest: Json, invocation: Invocation, document: Json) -> bool:
        return vouching.is_as_it_ran(manifest, invocation, document)

    def _manifest_of(self, invocation: Invocation, results: list[Json]) -> tuple[str | None, Json | None]:
        for candidate in invocation.manifests:
            manifest = self._read_manifest(candidate.path)
            if manifest and vouching.is_of_the_project(manifest, invocation, results):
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
