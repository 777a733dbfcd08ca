"""The entry point. Subcommands are the modules of `dbt_artifacts.commands`."""

import importlib
import pkgutil

import click

from dbt_artifacts import commands


class DiscoveredCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=DiscoveredCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dbt-artifacts")
def main() -> None:
    """Run history for dbt, in your own warehouse.

    \b
    Examples:
      dbt-artifacts upload target/
      dbt-artifacts upload ci-archive/ --duckdb history.duckdb
    """
