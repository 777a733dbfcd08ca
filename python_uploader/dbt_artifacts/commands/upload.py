import dataclasses
import json
import sys
from pathlib import Path

import click

from dbt_artifacts.errors import DbtError
from dbt_artifacts.options import Warehouse, connection_options


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@connection_options
@click.option("--project-name", metavar="NAME", help="The project of runs whose files name none.")
@click.option("--target-name", metavar="NAME", help="The target of runs whose files name none.")
@click.option("--dry-run", is_flag=True, help="List what would be uploaded, and write nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def upload(
    paths: tuple[Path, ...],
    warehouse: Warehouse,
    project_name: str | None,
    target_name: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Record runs from saved artifact files.

    Each PATH is a file, or a folder to search for manifest, run_results and sources files (.json or .json.gz, up to
    1 GiB uncompressed). Runs that are already recorded are left out, so it is safe to repeat.

    \b
    Examples:
      dbt-artifacts upload target/
      dbt-artifacts upload ci-archive/ --target prod --dry-run
      dbt-artifacts upload ci-archive/ --duckdb history.duckdb
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from dbt_artifacts.uploading.names import Names
    from dbt_artifacts.uploading.summary import Summary
    from dbt_artifacts.uploading.uploader import Uploader

    summary = Summary(dry_run)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        try:
            Uploader(warehouse, Names(project_name, target_name), summary, progress).upload(paths)
        except DbtError as error:
            summary.errors.append({"path": None, "cause": error.message})

    for line in summary.error_lines():
        click.echo(line, err=True)
    click.echo(json.dumps(dataclasses.asdict(summary), indent=2) if as_json else "\n".join(summary.lines()))
    sys.exit(1 if summary.errors else 0)
