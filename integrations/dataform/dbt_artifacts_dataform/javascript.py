"""Writing JavaScript, and SQL text with JavaScript in it.

SQL travels through the converter as a plain string in which each `${...}` is a *hole*: its code, hex-encoded between
two Unicode noncharacters. A hole passes unharmed through dbt's macros and cannot be mistaken for a user's `${`.
Everything written here also gets through the SQLX lexer, which knows fewer escapes than JavaScript does.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from .errors import Untranslatable

HOLE_START = "\ufdd0"
# The mixed-case tag makes a hole that went through `upper` or `lower` detectable.
HOLE = re.compile(f"{HOLE_START}Js([0-9a-f]*)\ufdd1")
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
LINE_WIDTH = 100

# Keywords, and the globals that JavaScript, Dataform and the generated code put in scope.
RESERVED = frozenset(
    re.findall(
        r"\w+",
        """arguments await break case catch class const continue debugger default delete do else enum eval export
        extends false finally for function if implements import in instanceof interface let new null package private
        protected public return static super switch this throw true try typeof undefined var void while with yield
        Array JSON Math Number Object String console exports global module process require
        ctx dataform jinja ref resolve self when incremental""",
    )
)

Kind = Literal["string", "number", "boolean", "any"]


@dataclass(frozen=True)
class Code:
    """A JavaScript expression."""

    source: str
    kind: Kind = "any"
    # Has an operator at its top, so needs brackets inside another expression.
    compound: bool = False
    # The SQL, with holes, that this expression prints, where that reads better than a hole around `source`.
    sql: str | None = None

    @property
    def operand(self) -> str:
        return f"({self.source})" if self.compound else self.source

    def as_sql(self) -> str:
        if self.sql is not None:
            return self.sql
        return hole(f"jinja.str({self.source})" if self.kind == "boolean" else self.source)


def hole(source: str) -> str:
    return f"{HOLE_START}Js{source.encode().hex()}\ufdd1"


def hole_source(match: re.Match[str]) -> str:
    return bytes.fromhex(match[1]).decode()


def template(sql: str, *, in_sqlx: bool = True) -> str:
    """A template literal that gives `sql`, with its holes filled."""
    # The SQLX lexer takes an escaped backtick or `${` for a real one.
    backtick, opener = (r"\x60", r"\x24{") if in_sqlx else (r"\`", r"\${")
    text = sql.replace("\\", "\\\\").replace("\r", r"\r").replace("`", backtick).replace("${", opener)
    if HOLE_START in HOLE.sub("", text):
        raise Untranslatable("a macro changes the text of a variable")
    return "`" + HOLE.sub(lambda match: "${" + hole_source(match) + "}", text) + "`"


def string(text: str, *, in_sqlx: bool = True) -> str:
    """The shortest readable expression that gives `text`."""
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else template(text, in_sqlx=in_sqlx)


def text_code(sql: str, *, in_sqlx: bool = True) -> Code:
    return Code(string(sql, in_sqlx=in_sqlx), "string", sql=sql)


def member(owner: str, name: str) -> str:
    return f"{owner}.{name}" if IDENTIFIER.fullmatch(name) else f"{owner}[{string(name)}]"


def key(name: str) -> str:
    return name if IDENTIFIER.fullmatch(name) else f"[{string(name)}]" if "\n" in name else string(name)


def safe_name(name: str, taken: frozenset[str] | set[str] = frozenset()) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
    while name in RESERVED or name in taken:
        name += "_"
    return name


def pretty(value: Any, indent: str = "") -> str:
    """Plain data, laid out as one would write a config block by hand."""
    inner = indent + "  "
    if isinstance(value, Code):
        return value.source
    if isinstance(value, dict):
        lines = [f"{inner}{key(name)}: {pretty(item, inner)}" for name, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}" if lines else "{}"
    if isinstance(value, list):
        items = [pretty(item, inner) for item in value]
        flat = f"[{', '.join(items)}]"
        if len(flat) <= LINE_WIDTH and "\n" not in flat:
            return flat
        return "[\n" + ",\n".join(inner + item for item in items) + f"\n{indent}]"
    if isinstance(value, str):
        if "\n" in value and ("`" in value or "${" in value):
            # Markdown is full of backticks, which would be unreadable in a template literal.
            return pretty(value.split("\n"), indent) + ".join(`\\n`)"
        return string(value)
    return json.dumps(value)
