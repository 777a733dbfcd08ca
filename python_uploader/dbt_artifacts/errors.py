"""Errors that click shows as one message, with no traceback."""

import click

MAX_MESSAGE_LENGTH = 1500


class DbtError(click.ClickException):
    """dbt, a macro or the warehouse refused."""

    def __init__(self, cause: object) -> None:
        # A warehouse may quote a whole statement back.
        text = str(cause).strip()
        super().__init__(text if len(text) <= MAX_MESSAGE_LENGTH else f"{text[:MAX_MESSAGE_LENGTH]}...")
