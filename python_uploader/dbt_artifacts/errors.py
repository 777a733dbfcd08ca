"""Errors that click shows as one message, with no traceback."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import click

MAX_MESSAGE_LENGTH = 1500


class DbtError(click.ClickException):
    """dbt, a macro or the warehouse refused."""

    def __init__(self, cause: object) -> None:
        # A warehouse may quote a whole statement back.
        text = str(cause).strip() or type(cause).__name__
        super().__init__(text if len(text) <= MAX_MESSAGE_LENGTH else f"{text[:MAX_MESSAGE_LENGTH]}...")

    def without_quotations(self) -> str:
        """The cause, up to where it could start to quote a value or the statement."""
        cause = re.sub(r"\A(?:\s*\w+ Error\b.*\n(?=\s))+", "", self.message).strip().splitlines()[0]
        start = re.split(r"""(?<!\w)['"`]|\bb'|[{\\]""", cause)[0]
        return cause if start == cause else f"{start}..."


class NoAnswer(click.ClickException):
    """Lets a CI step tell "cannot say" from "the job failed"."""

    exit_code = 2


@contextmanager
def needing_an_answer() -> Iterator[None]:
    try:
        yield
    except DbtError as error:
        raise NoAnswer(error.message) from error
