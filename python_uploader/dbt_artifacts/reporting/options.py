"""The options that say which history a command reads."""

from collections.abc import Callable

import click

OPTIONS = [
    click.option("--project-name", metavar="NAME", help="Read only the runs of this project."),
    click.option("--target-name", metavar="NAME", help="Read only the runs of this target."),
    click.option(
        "--days",
        type=click.IntRange(1, 36_500),
        default=30,
        show_default=True,
        help="How far to look back from the latest job run.",
    ),
]


def history_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def given(**filters: str | None) -> dict[str, str]:
    """An empty value still filters, so that an unset variable in a script matches nothing rather than anything."""
    return {column: value for column, value in filters.items() if value is not None}


def nothing_found(filters: dict[str, str]) -> str:
    if not filters:
        return "No job run has been recorded yet. Run dbt with the package's hook, or use `dbt-artifacts upload`."
    wanted = " and ".join(f"--{column.replace('_', '-')} {value!r}" for column, value in filters.items())
    return f"No recorded job run matches {wanted}."
