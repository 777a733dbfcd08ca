"""Answers what macros ask the warehouse about relations, from the catalog.json that dbt wrote."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import ConversionError

NEEDS_A_CATALOG = "give a catalog.json that has it, with --catalog"


@dataclass(frozen=True)
class Catalog:
    # Each relation's columns in order, as names and types, by dbt's id for it.
    columns: dict[str, list[tuple[str, str]]]
    is_given: bool = True

    @classmethod
    def read(cls, file: Path | None) -> "Catalog":
        if file is None:
            return cls({}, is_given=False)
        try:
            document = json.loads(file.read_bytes())
            return cls({key: _columns(table) for key, table in {**document["nodes"], **document["sources"]}.items()})
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ConversionError(f"{file} is not the catalog.json that `dbt docs generate` writes.") from None


def _columns(table: Any) -> list[tuple[str, str]]:
    """BigQuery's catalog also lists the fields of a struct, which its adapter does not."""
    ordered = sorted(table["columns"].values(), key=lambda column: column["index"])
    return [(column["name"], column["type"]) for column in ordered if "." not in column["name"]]
