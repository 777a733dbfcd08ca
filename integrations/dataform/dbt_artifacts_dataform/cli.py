"""The `dbt-to-dataform` command."""

import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import yaml

from .errors import ConversionError
from .progress import show_progress
from .settings import Options

WORK_LEFT, NOT_CONVERTED, NOT_VERIFIED = 1, 2, 3


class Failure(click.ClickException):
    exit_code = NOT_CONVERTED


def _variables(_context: click.Context, _option: click.Parameter, text: str) -> dict[str, Any]:
    try:
        variables = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise click.BadParameter(str(error)) from error
    if not isinstance(variables, dict):
        raise click.BadParameter("give a YAML mapping, such as '{days: 7}'")
    return variables


@click.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--verify", is_flag=True, help="Compile the result with Dataform, and compare each action with dbt's.")
@click.option("--verbose", is_flag=True, help="Print what became of every node, not only of those left to do.")
@click.option("--default-project", "project", metavar="ID", help="The BigQuery project. [default: the profile's]")
@click.option("--default-dataset", "dataset", metavar="NAME", help="dbt's target.schema. [default: the profile's]")
@click.option("--default-location", "location", metavar="NAME", help="BigQuery location. [default: the profile's]")
@click.option("--target", metavar="NAME", help="The dbt target to convert. [default: the profile's]")
@click.option("--vars", "variables", metavar="YAML", default="{}", callback=_variables, help="As dbt's --vars.")
@click.option(
    "--catalog",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="The catalog.json of `dbt docs generate`, for macros that ask for a relation's columns.",
)
def main(source: Path, output: Path, verify: bool, verbose: bool, **options: Any) -> None:
    """Convert the dbt project in SOURCE to a Dataform project in OUTPUT, a new or empty folder.

    Exits with 0 when nothing is left to do, 1 when the report lists work, 2 when it could not convert or
    verify at all, and 3 when --verify found a difference.
    """
    if output.exists() and any(output.iterdir()):
        raise Failure(f"{output} has files in it. Give a new or empty folder.")
    if not importlib.util.find_spec("dbt") or not importlib.util.find_spec("dbt.adapters.bigquery"):
        raise Failure("dbt-bigquery is not installed. Install this project with its `dataform` extra.")
    try:
        sys.exit(_run(source, output, Options(**options), verify=verify, verbose=verbose))
    except (ConversionError, OSError) as error:
        raise Failure(str(error)) from error


def _run(source: Path, output: Path, options: Options, *, verify: bool, verbose: bool) -> int:
    with show_progress() as progress:
        progress.step("Loading dbt")
        # Imported late: dbt takes seconds to load, which --help should not wait for.
        from . import toolchain, verification
        from .actions import Status
        from .conversion import convert
        from .report import HEADINGS, Report

        if verify:
            progress.step("Finding Dataform")
            toolchain.install_dataform()
        conversion = convert(source, options, progress)
        _write(output, conversion.files)
        report = Report(conversion, None)
        try:
            if verify:
                progress.step("Verifying with Dataform")
                graphs = [toolchain.compile_project(output, *more) for more in ([], verification.IN_DEVELOPMENT)]
                report.verification = verification.verify(graphs[0], graphs[1], conversion.entries, conversion.tables)
        finally:
            _write(output, {"conversion_report.json": report.as_json(), "conversion_summary.txt": report.as_text()})

    click.echo("\n".join([*report.details(*(HEADINGS if verbose else [Status.TO_DO])), "", *report.overview()]).strip())
    click.echo(f"Every node is listed in {output / 'conversion_summary.txt'}")
    if report.verification and not report.verification.passed:
        return NOT_VERIFIED
    return WORK_LEFT if report.counts[Status.TO_DO] else 0


def _write(output: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content.encode() if isinstance(content, str) else content)
