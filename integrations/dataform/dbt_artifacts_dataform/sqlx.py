"""Writing a SQLX file whose SQL comes out of Dataform exactly as it went in.

Dataform's lexer gives meaning to `${`, to a `---` line and to `js {` and the like, and it treats backslashes and holes
differently in comments. The patterns here follow that lexer, not BigQuery's.
"""

import re
from collections.abc import Sequence
from typing import Any

from . import javascript
from .javascript import HOLE, HOLE_START
from .sql_text import indented

TOKEN = re.compile(
    r"""
    (?P<comment>--[^\n]* | /\*.*?\*/)
    | (?P<single>'''.*?''' | '(?!'')(?:\\[\\']|\\(?![\\'])|[^'\\])*')
    | (?P<double>\"\"\".*?\"\"\" | "(?!"")(?:\\[\\"]|\\(?![\\"])|[^"\\])*")
    | (?P<special>['"{}\r]|/\*)
    """,
    re.VERBOSE | re.DOTALL,
)
LINE_BREAK_TO_JAVASCRIPT = re.compile("[\r\u2028\u2029]")


def escape(sql: str) -> str:
    return HOLE.sub(lambda match: "${" + javascript.hole_source(match) + "}", TOKEN.sub(_escape_token, sql))


def _escape_token(match: re.Match[str]) -> str:
    text = match[0]
    if match.lastgroup == "special" or LINE_BREAK_TO_JAVASCRIPT.search(text):
        hide = True
    elif match.lastgroup == "comment":
        hide = HOLE_START in text or "\\" in text or text.rstrip() == "---"
    elif match.lastgroup == "double":
        hide = HOLE_START in text or "${" in text
    else:
        return text.replace("${", '${"$"}{')
    return javascript.hole(javascript.string(text)) if hide else text


def render(config: dict[str, Any], query: str, pre: Sequence[str], post: Sequence[str], note: str = "") -> str:
    # A declaration may hold no SQL, not even a comment.
    sections = [note and f"js {{\n{comment(note, '  ')}}}", f"config {javascript.pretty(config)}"]
    sections += [_block("pre_operations", pre), escape(query), _block("post_operations", post)]
    return "\n\n".join(section for section in sections if section) + "\n"


def comment(text: str, indent: str = "") -> str:
    """In JavaScript. Python breaks lines wherever that does."""
    return "".join(f"{indent}// {line}".rstrip() + "\n" for line in text.splitlines())


def _block(name: str, statements: Sequence[str]) -> str:
    body = "\n  ---\n".join(escape(indented(statement, "  ")) for statement in statements)
    return f"{name} {{\n{body}\n}}" if statements else ""
