import sys
from typing import Any

import click

from dbt_artifacts.errors import DbtError
from dbt_artifacts.options import Warehouse, connection_options
from dbt_artifacts.reporting.history import KINDS
from dbt_artifacts.reporting.options import Question, history_options

GATES = ["any", "failures", "warnings", "regressions", "flaky_tests", "stale_exposures", *KINDS]


class NoAnswer(click.ClickException):
    """Lets a CI step tell "cannot say" from "the job failed"."""

    exit_code = 2


class Gate(click.Choice):  # type: ignore[type-arg]
    """Takes a kind as the marts write it, or with hyphens as options do."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(str(value).replace("_", "-"), param, ctx).replace("-", "_")


@click.command()
@click.option("--job-run-id", metavar="ID", help="Answer for this job run alone.")
@click.option("--job-name", metavar="NAME", help="Answer for this job alone.")
@history_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@click.option(
    "--fail-on",
    type=Gate([gate.replace("_", "-") for gate in GATES]),
    multiple=True,
    help="Also exit with 1 if any of these is listed. Repeatable.",
)
@click.option("--exit-zero", is_flag=True, help="Exit with 0 in place of 1.")
@connection_options
def status(
    as_json: bool,
    as_markdown: bool,
    fail_on: tuple[str, ...],
    exit_zero: bool,
    warehouse: Warehouse,
    **asked: Any,
) -> None:
    """Show how the jobs are doing, and what needs attention.

    Exits with 1 if a job has failed, is incomplete or is overdue; with --job-run-id, if that run failed or has a step
    that has not ended. Exits with 2 if there is no such history or it cannot be read.

    \b
    Examples:
      dbt-artifacts status
      dbt-artifacts status --job-name nightly --fail-on regressions --json
      dbt-artifacts status --markdown >> "$GITHUB_STEP_SUMMARY"
    """
    from dbt_artifacts.connection import connect
    from dbt_artifacts.reporting import status as statuses
    from dbt_artifacts.reporting.loading import load_for_status

    if as_json and as_markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    question = Question(**asked)
    try:
        with connect(warehouse, read_only=True) as connection:
            history = load_for_status(connection, question)
    except DbtError as error:
        raise NoAnswer(error.message) from error

    answer = statuses.status_of(history)
    render = statuses.as_json if as_json else statuses.as_markdown if as_markdown else statuses.as_terminal_text
    click.echo(render(answer))
    sys.exit(0 if exit_zero or statuses.passes(answer, fail_on, is_of_one_run=question.job_run_id is not None) else 1)
