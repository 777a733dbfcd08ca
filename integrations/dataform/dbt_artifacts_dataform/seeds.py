"""Seeds. A small one is a table of literals; a large one is a declaration and a command that loads it."""

import csv
import json
import math
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dbt_common.exceptions import DbtBaseException

from .actions import Action, Entry
from .errors import NodeError
from .models import add_table_config, documentation
from .parsing import explain
from .sql_text import quoted_name, string_literal
from .translation import Sql, Translation

# Well inside BigQuery's limits on a statement's length and complexity.
MOST_ROWS = 1000
MOST_CHARACTERS = 250_000
# Names that load jobs or other warehouses accept, and a query on BigQuery does not.
TYPE_NAMES = {
    "int64": ("int", "integer", "bigint", "smallint", "tinyint"),
    "float64": ("float", "double", "double precision", "real"),
    "string": ("text", "varchar", "char", "character varying"),
    "bool": ("boolean",),
    "numeric": ("decimal", "number"),
    "timestamp": ("timestamptz", "timestamp_tz"),
    "datetime": ("timestamp_ntz",),
}
PARSERS = {"bytes": "from_base64", "geography": "st_geogfrom", "json": "parse_json"}


def convert_seed(translation: Translation, entry: Entry) -> Action:
    node = translation.renderer.node
    file = Path(node.root_path, node.original_file_path)
    try:
        _check_header(next(_records(file, node.config.delimiter), []))
        table = translation.renderer.context["load_agate_table"]()
    except (DbtBaseException, OSError, UnicodeError, csv.Error) as error:
        raise NodeError(f"dbt cannot read it: {explain(error)}") from error
    adapter, declared = translation.shared.project.adapter, node.config.column_types
    types = {
        name: _type(declared[name]) if name in declared else adapter.convert_agate_type(table, place)
        for place, name in enumerate(table.column_names)
    }
    if len(table.rows) <= MOST_ROWS:
        query = _query(table, types, file, node.config.delimiter)
        if len(query) <= MOST_CHARACTERS:
            action = Action({"type": "table"}, Sql.plain(query))
            add_table_config(action, translation, entry, hooks_see_incremental=False)
            return action
    return _declaration(translation, entry, types, file)


def _records(file: Path, delimiter: str) -> Iterator[list[str]]:
    with file.open(encoding="utf-8-sig", newline="") as lines:
        yield from csv.reader(lines, delimiter=delimiter)


def _check_header(names: list[str]) -> None:
    if len(names) == 1 and re.search(r"[;\t|]", names[0]):
        raise NodeError(f"its header is one column, {names[0]!r}: set the seed's `delimiter` in dbt")
    if not names or not all(name.strip() for name in names) or len({name.lower() for name in names}) < len(names):
        raise NodeError(f"its first line must give each column a name of its own, and is {names}")


def _type(declared: str) -> str:
    name, bracket, size = (part.strip() for part in declared.lower().partition("("))
    name = next((known for known, others in TYPE_NAMES.items() if name in others), name)
    return name + bracket + size if name.endswith("numeric") else name


def _query(table: Any, types: dict[str, str], file: Path, delimiter: str) -> str:
    # dbt has BigQuery load the file itself, so text keeps its spaces, and only an empty field is null.
    _, *written = _records(file, delimiter)
    rows = []
    for fields, values in zip(written, table.rows, strict=True):
        if len(fields) == len(types) or "".join(fields).strip():
            padded = [*fields, *[""] * (len(types) - len(fields))]
            literals = ", ".join(map(_literal, padded, values, types.values()))
            rows.append(f"\n  ({literals})" if len(types) > 1 else f"\n  struct({literals})")
    columns = ",".join(f"\n  {quoted_name(name)} {kind.partition('(')[0]}" for name, kind in types.items())
    return f"select *\nfrom unnest(array<struct<{columns}\n>>[{','.join(rows)}\n])"


def _literal(field: str, value: Any, declared: str) -> str:
    """`value` is dbt's reading of `field`, which is still text if the type was declared."""
    kind, _, size = declared.removesuffix(")").partition("(")
    if kind == "string":
        return string_literal(field) if field else "null"
    if value is None:
        return "null"
    text = str(value).strip()
    if kind in PARSERS:
        return f"{PARSERS[kind]}({string_literal(text)})"
    if kind == "int64" and not isinstance(value, str):
        return str(int(value))
    if kind == "float64" and not isinstance(value, str) and math.isfinite(value):
        return repr(float(value))
    if (kind == "bool" and text.lower() in ("true", "false")) or (kind == "int64" and re.fullmatch("-?[0-9]+", text)):
        return text.lower()
    if kind in ("date", "datetime", "time", "timestamp", "numeric", "bignumeric"):
        literal = f"{kind} {string_literal(text)}"
        return f"round({literal}, {size.partition(',')[2].strip() or 0})" if size else literal
    return f"cast({string_literal(text)} as {kind})"


def _declaration(translation: Translation, entry: Entry, types: dict[str, str], file: Path) -> Action:
    node, table = translation.renderer.node, translation.table
    stem = re.sub(r"[^\w.-]", "_", f"{table.dataset}.{table.name}")
    command = [
        *("bq", f"--project_id={table.project}", "load", "--replace", "--source_format=CSV", "--skip_leading_rows=1"),
        *("--allow_quoted_newlines", f"--field_delimiter={node.config.delimiter}"),
        *(f"{table.project}:{table.dataset}.{table.name}", f"seeds/{stem}.csv", f"seeds/{stem}.schema.json"),
    ]
    entry.to_do.append(f"it is too large for a query, so load it from the output folder: {shlex.join(command)}")
    if node.config.pre_hook or node.config.post_hook or node.config.grants:
        entry.to_do.append("a declaration cannot run the seed's hooks or grants")
    schema = json.dumps([_field(name, kind) for name, kind in types.items()], indent=2, ensure_ascii=False)
    return Action(
        {"type": "declaration", **documentation(node, entry)},
        files={f"seeds/{stem}.csv": file.read_bytes(), f"seeds/{stem}.schema.json": schema + "\n"},
    )


def _field(name: str, declared: str) -> dict[str, str]:
    kind, *size = re.findall(r"\w+", declared)
    return {"name": name, "type": kind.upper(), **dict(zip(("precision", "scale"), size, strict=False))}
