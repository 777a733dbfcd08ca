"""Turns each run of the dbt platform into the invocations of one job run."""

import re
import shlex
import tempfile
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import click
import orjson

from dbt_artifacts.errors import DbtError
from dbt_artifacts.fetching.platform_api import CANCELLED, ERROR, SUCCESS, Api, RunUnavailable
from dbt_artifacts.uploading import artifacts, endings, files
from dbt_artifacts.uploading.files import BadFile, Json
from dbt_artifacts.uploading.log import Log
from dbt_artifacts.uploading.names import Names
from dbt_artifacts.uploading.uploader import Batch, Uploader
from dbt_artifacts.wrapping import arguments

LAST_LINES_OF_A_LOG = 8

RECORDED_STEPS = """
select
    job_run_id, command_invocation_id, outcome, graph_id, project_name, target_name,
    {{ dbt_artifacts.field('detail', 'job_name') }} as job_name,
    {{ dbt_artifacts.field('detail', 'dbt_cloud_job_id') }} as job_id
from {{ dbt_artifacts.log_relation('invocations') }}
where substr(job_run_id, 1, 10) = 'dbt_cloud:'
order by run_started_at
"""


@dataclass
class _Known:
    """What the log holds of the platform's runs, kept up to date as more arrive."""

    steps: dict[str, dict[str, Json]] = field(default_factory=dict)
    jobs: dict[str, Json] = field(default_factory=dict)
    """The names of each job's latest run."""

    @classmethod
    def of(cls, log: Log | None) -> "_Known":
        known = cls()
        for row in log.query(RECORDED_STEPS) if log else []:
            known.steps.setdefault(row["job_run_id"], {})[row["command_invocation_id"]] = row
            known.jobs[row["job_id"]] = row
        return known


def platform_batches(
    api: Api, job_ids: Collection[int | None], since: datetime | None, until: datetime | None, uploader: Uploader
) -> Iterator[Batch]:
    try:
        listed = {run["id"]: run for job_id in [*job_ids] or [None] for run in api.finished_runs(job_id, since, until)}
    except RunUnavailable as error:
        raise DbtError(f"The dbt platform's list of runs {error}.") from None
    if not listed:
        raise DbtError("The dbt platform has no finished run of those jobs and dates.")
    known = _Known.of(uploader.log)
    # A run with no files takes its project's name from another of its job, so each job's first success goes first.
    firsts = {
        run["job_definition_id"]: run_id for run_id, run in sorted(listed.items())[::-1] if run["status"] == SUCCESS
    }
    for run_id in dict.fromkeys([*firsts.values(), *sorted(listed)]):
        with tempfile.TemporaryDirectory(prefix="dbt-artifacts-") as folder:
            try:
                yield from _Run(api, api.run(run_id), known, Path(folder)).batches(uploader)
            except RunUnavailable as error:
                uploader.summary.errors.append({"path": f"dbt_cloud:{run_id}", "cause": str(error)})


class _Run:
    def __init__(self, api: Api, run: Json, known: _Known, folder: Path) -> None:
        self._api, self._run, self._known, self._folder = api, run, known, folder
        self._id, self._job_id = f"dbt_cloud:{run['id']}", str(run["job_definition_id"])
        self._recorded = known.steps.get(self._id, {})
        steps = sorted(run.get("run_steps") or [], key=lambda step: step["index"])
        self._steps = [step for step in steps if step.get("started_at") or step["status"] in (SUCCESS, ERROR)]
        self._typed: dict[str, Json] = {}
        self._failed_id: str | None = None
        self._message = ""

    def batches(self, uploader: Uploader) -> Iterator[Batch]:
        building = [step for step in self._steps if "which" in _arguments(step)]
        has_failed = self._run["status"] != SUCCESS
        shows_failure = any(row["outcome"] == "error" for row in self._recorded.values())
        if self._recorded and len(self._recorded) >= len(building) and (shows_failure or not has_failed):
            uploader.summary.already_recorded += [{"invocation_id": key, "path": self._id} for key in self._recorded]
            return

        ids = {step["index"]: self._fetch(step) for step in building}
        if has_failed:
            self._blame(ids)
        if not self._typed:
            uploader.summary.skip(self._id, "a run of the dbt platform that built nothing")
            return
        origins = {str(path): f"{self._id}/{path.parent.name}/{path.name}" for path in self._folder.glob("*/*")}
        job = self._known.jobs.get(self._job_id, {})
        manifests = (files.read_metadata(path) for path in self._folder.glob("*/manifest.json"))
        with suppress(BadFile):
            job = job | next(({"project_name": name} for one in manifests if (name := one.get("project_name"))), {})
        settings = (self._run.get("job") or {}).get("settings") or {}
        target = (self._run.get("trigger") or {}).get("target_name_override") or job.get("target_name")
        names = Names(job.get("project_name"), target or settings.get("target_name"))
        yield Batch([self._folder], self._completed, origins, names)

    def _fetch(self, step: Json) -> str:
        """Saves the step's files, or makes its results if it left none. Returns its invocation's id."""
        args, folder = _arguments(step), self._step_folder(step["index"])
        path = folder / ("sources.json" if args["which"] == "freshness" else "run_results.json")
        if self._api.save_artifact(self._run["id"], step["index"], path):
            try:
                invocation_id = str(artifacts.read_results(path)["metadata"]["invocation_id"])
            except BadFile as problem:
                raise RunUnavailable(f"has a {path.name} in step {step['index']} that {problem.cause}") from None
            # A step that wrote nothing may be given the files of the step before.
            if invocation_id not in self._typed:
                self._typed[invocation_id] = args
                if not self._recorded.get(invocation_id, {}).get("graph_id"):
                    self._api.save_artifact(self._run["id"], step["index"], folder / "manifest.json")
                return invocation_id
            path.unlink()
        # Files expire. If the hook saw the step, it must not be there twice.
        if step["status"] == SUCCESS and any(row["graph_id"] for row in self._recorded.values()):
            return ""
        return self._make_results(step, args)

    def _make_results(self, step: Json, args: Json) -> str:
        invocation_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self._id}/{step['index']}"))
        times = [step.get("started_at"), self._run.get("started_at"), self._run["created_at"]]
        started_at = next(filter(None, map(artifacts.parse_time, times)))
        ended_at = artifacts.parse_time(step.get("finished_at") or self._run.get("finished_at")) or started_at
        document = endings.results_document(invocation_id, started_at, ended_at, args)
        (self._step_folder(step["index"]) / "run_results.json").write_bytes(orjson.dumps(document))
        self._typed[invocation_id] = args
        return invocation_id

    def _blame(self, ids: dict[int, str]) -> None:
        """On the last step that did not succeed. If that builds nothing, or there is none, it gets an invocation."""
        step: Json = next((step for step in reversed(self._steps) if step["status"] != SUCCESS), {"index": 0})
        self._failed_id = ids.get(step["index"]) or self._make_results(step, {})
        cause = "The run was cancelled." if self._run["status"] == CANCELLED else self._run.get("status_message")
        log = click.unstyle(step.get("logs") or "").strip().splitlines()[-LAST_LINES_OF_A_LOG:]
        self._message = "\n".join(filter(None, [cause, step.get("name"), *log])) or "The run failed."

    def _completed(self, run: Json) -> Json:
        given, job = self._run, self._known.jobs.setdefault(self._job_id, {})
        job |= {"project_name": run["project_name"], "target_name": run["target"]["name"]}
        # The hook knows a job only by its id, and two names would make two jobs.
        name = job.get("job_name") or (given.get("job") or {}).get("name")
        stated = {"JOB_NAME": name, "JOB_URL": given.get("href")}
        environment = {
            "DBT_CLOUD_RUN_ID": given["id"],
            "DBT_CLOUD_JOB_ID": self._job_id,
            "DBT_CLOUD_PROJECT_ID": given.get("project_id"),
            "DBT_CLOUD_GIT_SHA": given.get("git_sha"),
            "DBT_CLOUD_RUN_REASON": (given.get("trigger") or {}).get("cause"),
            "DBT_CLOUD_RUN_REASON_CATEGORY": (given.get("trigger") or {}).get("cause_category"),
        }
        is_blamed = run["invocation_id"] == self._failed_id and not endings.shows_a_failure(run["results"])
        return run | {
            "args": endings.with_selection(run["args"], self._typed[run["invocation_id"]]),
            "environment": {key: str(value) for key, value in environment.items() if value},
            "custom_envs": {key: value for key, value in stated.items() if value} | run["custom_envs"],
            "results": run["results"]
            + ([endings.failure_of_the_command(run["project_name"], self._message)] if is_blamed else []),
            "is_interrupted": False,
        }

    def _step_folder(self, index: int) -> Path:
        folder = self._folder / f"step-{int(index)}"
        folder.mkdir(exist_ok=True)
        return folder


def _arguments(step: Json) -> Json:
    """A step is named like "Invoke dbt with `dbt build`". Only a command that builds has `which`."""
    found = re.search("`(.*)`", step.get("name") or "", re.DOTALL)
    command = (step.get("run_step_command") or {}).get("dbt_command") or (found[1] if found else "")
    try:
        return arguments.read(shlex.split(command)) if command else {}
    except ValueError:
        return arguments.read(command.split())
