from pathlib import Path

import click

from dbt_artifacts.options import Warehouse, connection_options
from dbt_artifacts.reporting.options import given, history_options, nothing_found


@click.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    default="dbt-report.html",
    show_default=True,
    help="The file to write.",
)
@history_options
@connection_options
def report(output: Path, project_name: str | None, target_name: str | None, days: int, warehouse: Warehouse) -> None:
    """Write the run history as one HTML page.

    The page opens on what needs attention. It works offline, so it can be mailed or kept as a CI artifact.

    \b
    Examples:
      dbt-artifacts report --output report.html
      dbt-artifacts report --duckdb history.duckdb --target-name prod --days 90
    """
    from dbt_artifacts.connection import connect
    from dbt_artifacts.reporting.loading import load_for_page
    from dbt_artifacts.reporting.page import render_page

    # A slip of the hand must not replace a database or a model.
    if output.is_file() and output.stat().st_size and output.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{output} exists, and is no .html file.", param_hint="--output")
    filters = given(project_name=project_name, target_name=target_name)
    with connect(warehouse, read_only=True) as connection:
        history = load_for_page(connection, days, filters)
    if not history and filters:
        raise click.ClickException(nothing_found(filters))

    page = render_page(history).encode()
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(page)
    except OSError as error:
        raise click.ClickException(f"Cannot write {output}: {error.strerror}.") from error
    if not history:
        click.echo(nothing_found(filters), err=True)
    click.echo(f"Wrote {output} ({len(page) / 1e6:.1f} MB).", err=True)
