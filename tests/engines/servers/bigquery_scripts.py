"""The part of BigQuery's scripting that incremental models use, as plain statements, since Crucible has none of it."""

import datetime
import re
from collections.abc import Callable, Iterator
from typing import Any

import sqlglot
from sqlglot.tokens import TokenType

IS_SCRIPT = re.compile(r"^\s*(?:declare\s|begin\b|create or replace temp table)", re.IGNORECASE | re.MULTILINE)
TEMPORARY_DATASET = "script_tables"
FLAGS = re.IGNORECASE | re.DOTALL


def statements(script: str, value_of: Callable[[str], Any]) -> Iterator[str]:
    """Each must have run before the next is asked for. A transaction is not rolled back."""
    names: dict[str, str] = {}
    for text in _split(script):
        text = re.sub(r"^(?:(?:begin|commit) transaction$|begin\b|end$)", "", text, flags=FLAGS).strip()
        if temporary := re.match(r"create or replace temp table `(\w+)`", text, FLAGS):
            yield f"create schema if not exists {TEMPORARY_DATASET}"
            names[temporary[1]] = f"{TEMPORARY_DATASET}.{temporary[1]}"
            text = f"create or replace table `{temporary[1]}`{text[temporary.end() :]}"
        if declared := re.fullmatch(r"declare (\w+)\s.*?(?:default(.*))?", text, FLAGS):
            query = f"select {_replaced(declared[2] or 'null', names)}"
            names[declared[1]] = _literal(value_of(query))
        elif assigned := re.fullmatch(r"set \((\w+)\) = \(\s*select as struct(.*)\)", text, FLAGS):
            names[assigned[1]] = _literal(value_of(f"select {_replaced(assigned[2], names)}"))
        elif text:
            yield _replaced(text, names)


def _split(script: str) -> Iterator[str]:
    start, end = None, 0
    # As SQLite, whose tokenizer takes backticks and does not read the rest of a DECLARE as one string.
    for token in sqlglot.tokenize(f"{script}\n;", "sqlite"):
        if token.token_type != TokenType.SEMICOLON:
            start, end = token.start if start is None else start, token.end + 1
        elif start is not None:
            yield script[start:end]
            start = None


def _replaced(text: str, names: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, datetime.date):
        return f"{'timestamp' if isinstance(value, datetime.datetime) else 'date'} '{value}'"
    return "null" if value is None else repr(value)
