"""Reading BigQuery SQL just far enough to tell code from literals and comments."""

import re
from collections.abc import Iterator
from typing import Any

TOKEN = re.compile(
    r"""
    (?P<space>\s+)
    | (?P<comment>(?:--|\#)[^\r\n]* | /\*.*?\*/)
    | (?P<string>'''(?:\\.|[^\\])*?''' | \"\"\"(?:\\.|[^\\])*?\"\"\" | '(?:\\.|[^\\'\n])*' | "(?:\\.|[^\\"\n])*")
    | (?P<name>(?:`(?:\\.|[^\\`\n])*` | \w+) (?:\.(?:`(?:\\.|[^\\`\n])*` | \w+))*)
    | (?P<symbol>.)
    """,
    re.VERBOSE | re.DOTALL,
)


def tokens(sql: str) -> Iterator[tuple[str, str]]:
    for match in TOKEN.finditer(sql):
        yield str(match.lastgroup), match[0]


def same_sql(left: str, right: str) -> bool:
    """Equal but for the amount of white space between tokens."""
    return left == right or significant(left) == significant(right)


def significant(sql: str) -> list[str]:
    return [text.rstrip() for kind, text in tokens(sql) if kind != "space"]


def words(sql: str) -> list[tuple[int, str]]:
    """Each token of code, with its depth in brackets. A bracket has the depth of what surrounds it."""
    found, depth = [], 0
    for kind, text in tokens(sql):
        if kind not in ("space", "comment"):
            depth -= text in (")", "]")
            found.append((depth, text))
            depth += text in ("(", "[")
    return found


def names_dataset(sql: str, dataset: str) -> bool:
    """As the first part of a table's name, or the second of three."""
    code = "".join(text for kind, text in tokens(sql) if kind != "comment")
    name = rf"`?{re.escape(dataset)}`?\.`?\w"
    return bool(
        re.search(
            rf"\.{name}|\b(?:from|join|into|table|view|update|merge|exists|function)\s+{name}", code, re.IGNORECASE
        )
    )


def tidy(sql: str) -> str:
    return without_blank_runs(sql).strip()


def without_blank_runs(sql: str) -> str:
    """Drop the trailing spaces and runs of blank lines that Jinja tags leave behind."""
    pieces = []
    for kind, text in tokens(sql):
        if kind == "space" and "\n" in text:
            text = "\n" * min(text.count("\n"), 2) + text.rpartition("\n")[2]
        pieces.append(text)
    return "".join(pieces)


def without_final_semicolon(sql: str) -> str:
    pieces = list(tokens(sql))
    for index in reversed(range(len(pieces))):
        kind, text = pieces[index]
        if kind not in ("space", "comment"):
            if text == ";":
                del pieces[index]
            break
    return "".join(text for _, text in pieces)


def indented(sql: str, prefix: str) -> str:
    """Indent the code, but not the insides of literals or comments."""
    body = "".join(text.replace("\n", "\n" + prefix) if kind == "space" else text for kind, text in tokens(sql))
    return prefix + tidy(body)


def string_literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\r", "\\r")
    escaped = re.sub(r"[\x00-\x1f]", lambda match: f"\\x{ord(match[0]):02x}", escaped)
    return f"'{escaped}'"


def quoted_name(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def as_list(value: Any) -> list[Any]:
    return [] if value in (None, "") else list(value) if isinstance(value, list | tuple) else [value]
