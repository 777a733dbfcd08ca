import sys

import click

from dbt_artifacts.errors import DbtError
from dbt_artifacts.options import Warehouse, connection_options
from dbt_artifacts.reporting.options import given, history_options, nothing_found

GATES = ["failures", "warnings", "regressions", "flaky-tests", "stale-exposures"]


class NoAnswer(click.ClickException):
    """Lets a CI step tell "cannot say" from "the job failed"."""

    exit_code = 2


@click.command()
@click.option("--job-run-id", metavar="ID", help="Show this job run, not the latest.")
@click.option("--job-name", metavar="NAME", help="Show the latest run of this job.")
@history_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@click.option(
    "--fail-on", type=click.Choice(GATES), multiple=True, help="Also exit with 1 if any of these is listed. Repeatable."
)
@click.option("--exit-zero", is_flag=True, help="Exit with 0 in place of 1.")
@connection_options
def status(
    days: int,
    as_json: bool,
    as_markdown: bool,
    fail_on: tuple[str, ...],
    exit_zero: bool,
    warehouse: Warehouse,
    **names: str | None,
) -> None:
    """Show the latest job run and what needs attention.

    Exits with 1 if the job run failed, and with 2 if there is none or the history cannot be read.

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
    filters = given(**names)
    try:
        with connect(warehouse, read_only=True) as connection:
            history = load_for_status(connection, days, filters)
    except DbtError as error:
        raise NoAnswer(error.message) from error
    if not history:
        raise NoAnswer(nothing_found(filters))

    answer = statuses.status_of(history)
    render = statuses.as_json if as_json else statuses.as_markdown if as_markdown else statuses.as_terminal_text
    click.echo(render(answer))
    sys.exit(0 if exit_zero or statuses.passes(answer, [gate.replace("-", "_") for gate in fail_on]) else 1)
