"""The page of commands, from their help."""

import click

from dbt_artifacts.cli import main
from dbt_artifacts_dataform.cli import main as to_dataform

WIDTH = 116


def section(command: click.Command, name: str) -> str:
    context = click.Context(command, info_name=name, terminal_width=WIDTH)
    return f"## {name}\n\n```text\n{command.get_help(context)}\n```\n"


def commands_page() -> str:
    context = click.Context(main)
    commands = {f"dbt-artifacts {name}": main.get_command(context, name) for name in main.list_commands(context)}
    commands["dbt-to-dataform"] = to_dataform
    sections = [section(command, name) for name, command in commands.items() if command]
    return "\n".join(["# Commands\n\nThis is what each command prints for `--help`.\n", *sections])
