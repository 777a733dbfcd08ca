import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from dbt_artifacts.options import Warehouse, connection_options


@click.command(context_settings={"allow_interspersed_args": False})
@connection_options
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(command: tuple[str, ...], warehouse: Warehouse) -> None:
    """Run dbt, and record how it ended, even if no hook ran.

    dbt's output, signals and exit status pass straight through. The run goes to dbt's own project and target, unless
    the options name others. A failure to record it is one line on standard error.

    \b
    Examples:
      dbt-artifacts run -- dbt build --target prod
    """
    from dbt_artifacts.wrapping import arguments, process
    from dbt_artifacts.wrapping.watch import Watch

    args, watch = arguments.read(command), None
    if "which" in args:
        with _reported():
            watch = Watch(args, arguments.warehouse_of(args, warehouse))
    try:
        status = process.run(command)
    except OSError as error:
        click.echo(f"dbt-artifacts: cannot run {command[0]}: {error.strerror}.", err=True)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
    if watch:
        with _reported():
            for problem in watch.record(status).errors:
                raise click.ClickException(problem["cause"])
    sys.exit(process.exit_status(status))


@contextmanager
def _reported() -> Iterator[None]:
    """Nothing that goes wrong in recording may change how dbt's command ends."""
    from dbt_artifacts.errors import DbtError

    try:
        yield
    except Exception as error:
        click.echo(f"dbt-artifacts: this run was not recorded: {DbtError(error).without_quotations()}", err=True)
