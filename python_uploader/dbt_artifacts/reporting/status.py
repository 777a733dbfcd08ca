"""The status of a job run: as data, and in words for the terminal and for Markdown."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import click

from dbt_artifacts.reporting.attention import KINDS, needs_attention
from dbt_artifacts.reporting.history import History, Row
from dbt_artifacts.reporting.plain_text import one_line

Status = dict[str, Any]
Quote = Callable[[str], str]

MAX_ITEMS = 10
MAX_NAMES = 5
MAX_MESSAGE_LINES = 12
OUTCOMES = {
    "error": ("failed", "red"),
    "warn": ("succeeded with warnings", "yellow"),
    "success": ("succeeded", "green"),
}
CAUSES = {
    "code": "Its code changed",
    "config": "Its config changed",
    "compiled_sql": "A macro or var changed its SQL",
    "rows": "It wrote many more rows",
    "unknown": "No change of code, config, SQL or rows explains it",
}
INTERRUPTED = "No node failed, but dbt was stopped before it finished."


def status_of(history: History) -> Status:
    status: Status = {"job_run": history.latest, **{kind: [] for kind in KINDS}}
    for scope in history.scopes:
        for kind, rows in needs_attention(scope, scope.job_runs[history.latest["job_run_id"]]).items():
            status[kind] += rows
    return status


def passes(status: Status, also_fail_on: Collection[str]) -> bool:
    return status["job_run"]["outcome"] != "error" and not any(status[kind] for kind in also_fail_on)


def as_json(status: Status) -> str:
    return json.dumps(status, indent=2, default=lambda time: f"{time.isoformat()}Z")


def as_terminal_text(status: Status) -> str:
    def quote(text: str) -> str:
        return click.style(one_line(text), bold=True)

    job_run = status["job_run"]
    verdict, colour = OUTCOMES[job_run["outcome"]]
    lines = [f"Job run {quote(job_run['job_run_id'])} {click.style(verdict, fg=colour, bold=True)}"]
    lines += _facts(job_run, one_line)
    for heading, items in _sections(status, quote):
        lines += ["", click.style(heading, underline=True)]
        for item in items:
            # No line starts with a run's own text, which a CI runner could take for a command.
            lines += [f"  - {item.text}", *(f"    | {line}" for line in item.message)]
    return "\n".join(lines)


def as_markdown(status: Status) -> str:
    job_run = status["job_run"]
    blocks = [f"## Job run {_code(job_run['job_run_id'])} {OUTCOMES[job_run['outcome']][0]}"]
    blocks += _facts(job_run, _code)
    for heading, items in _sections(status, _code):
        blocks.append(f"### {heading}")
        for item in items:
            blocks.append(f"- {item.text}")
            if item.message:
                fence = _fence("\n".join(item.message), 3)
                blocks.append("\n".join(f"  {line}" for line in [f"{fence}text", *item.message, fence]))
    return "\n\n".join(blocks)


def _code(text: str) -> str:
    """A code span, since backslashes stop neither GitHub's mentions nor its links."""
    fence = _fence(text, 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{one_line(text) or ' '}{padding}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


@dataclass
class _Item:
    text: str
    message: Collection[str] = ()


def _facts(job_run: Row, quote: Quote) -> list[str]:
    names = [("Job", job_run["job_name"]), ("project", job_run["project_name"]), ("target", job_run["target_name"])]
    facts = [f"{label} {quote(name)}" for label, name in names if name]
    facts.append(f"started {job_run['run_started_at']:%Y-%m-%d %H:%M} UTC")
    if job_run["elapsed_seconds"] is not None:
        facts.append(f"took {_duration(job_run['elapsed_seconds'])}")
    context = ", ".join(facts)
    counts = ", ".join(f"{job_run[f'{name}_count']:,} {name}" for name in ("failed", "warned", "skipped"))
    total = job_run["execution_count"]
    lines = [f"{context[0].upper()}{context[1:]}.", f"{total:,} result{'s' * (total != 1)}: {counts}."]
    return lines + [INTERRUPTED] * (job_run["outcome"] == "error" and not job_run["failed_count"])


def _sections(status: Status, quote: Quote) -> Iterator[tuple[str, list[_Item]]]:
    def names(node_ids: list[str]) -> str:
        shown = ", ".join(quote(_short_name(node_id)) for node_id in node_ids[:MAX_NAMES])
        return shown + (f" and {len(node_ids) - MAX_NAMES:,} more" if len(node_ids) > MAX_NAMES else "")

    def problem(row: Row) -> _Item:
        text = f"{quote(row['name'])} ({row['resource_type'].replace('_', ' ')})"
        if row["job_run_id"] != status["job_run"]["job_run_id"]:
            text += f" in job run {quote(row['job_run_id'])}"
        if row["blocked"]:
            text += f" blocked {names(row['blocked'])}"
        lines = row["message"].split("\n") if row["message"] else []
        return _Item(text, lines[:MAX_MESSAGE_LINES] + ["..."] * (len(lines) > MAX_MESSAGE_LINES))

    def regression(row: Row) -> _Item:
        now, usual = _duration(row["total_node_runtime"]), _duration(row["baseline_seconds"])
        return _Item(f"{quote(row['name'])} took {now}, usually {usual}. {CAUSES[row['likely_cause']]}.")

    def flaky_test(row: Row) -> _Item:
        record = f"passed {row['pass_count']:,} of {row['run_count']:,} runs and flipped {row['flip_count']:,} times"
        return _Item(f"{quote(row['name'])} {record}.")

    def exposure(row: Row) -> _Item:
        cause = "failed" if row["failed_node_id"] else "is out of date"
        return _Item(f"{quote(row['name'])}: {names([row['failed_node_id'] or row['stale_node_id']])} {cause}.")

    headings = ["Failures", "Warnings", "Slower than usual", "Flaky tests", "Stale exposures"]
    for kind, heading, describe in zip(
        KINDS, headings, [problem, problem, regression, flaky_test, exposure], strict=True
    ):
        if rows := status[kind]:
            rest = [_Item(f"and {len(rows) - MAX_ITEMS:,} more")] * (len(rows) > MAX_ITEMS)
            yield f"{heading} ({len(rows):,})", [*map(describe, rows[:MAX_ITEMS]), *rest]


def _short_name(node_id: str) -> str:
    """Without the type, the package, and the hash that ends a generic test's id."""
    name = node_id.split(".", 2)[-1]
    return re.sub(r"\.[0-9a-f]{10}$", "", name) if node_id.startswith("test.") else name


def _duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    parts = [(minutes, "min"), (rest, "s")] if minutes < 60 else [(minutes // 60, "h"), (minutes % 60, "min")]
    return " ".join(f"{number} {unit}" for number, unit in parts if number)
