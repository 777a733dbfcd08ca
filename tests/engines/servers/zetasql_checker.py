"""Splits and analyses statements with ZetaSQL, the front end that BigQuery itself uses."""

import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import wasmtime
from zetasql import types
from zetasql.core import wasm_client
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as messages

COMPILED = Path(sys.prefix) / "zetasql.cwasm"
KINDS = {"INTEGER": "INT64", "FLOAT": "DOUBLE", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
INT64_ALIASES = ("int", "smallint", "integer", "bigint", "tinyint", "byteint")
# ZetaSQL has these, and BigQuery's documentation rules them out.
NOT_IN_BIGQUERY = {
    types.LanguageFeature[f"FEATURE_{name}"]
    for name in ("JSON_TYPE_COMPARISON", "ARRAY_EQUALITY", "ARRAY_ORDERING", "LIMIT_OFFSET_EXPRESSIONS", "LATERAL_JOIN")
}

# A column, as BigQuery's REST API describes it.
Field = dict[str, Any]


class CachedModule:
    """Compiling the WebAssembly takes far longer than a test, so the result is kept."""

    @staticmethod
    def from_file(engine: wasmtime.Engine, path: str) -> wasmtime.Module:
        if not COMPILED.exists():
            partial = Path(f"{COMPILED}.{os.getpid()}")
            partial.write_bytes(wasmtime.Module.from_file(engine, path).serialize())
            partial.replace(COMPILED)
        return wasmtime.Module.deserialize_file(engine, str(COMPILED))


class Client(wasm_client.WasmClient):
    """The library's client copies one byte at a time."""

    def address(self, ptr: int) -> int:
        return ctypes.addressof(self.memory.data_ptr().contents) + (ptr & 0xFFFFFFFF)

    def write_bytes(self, ptr: int, data: bytes) -> None:
        ctypes.memmove(self.address(ptr), data, len(data))

    def read_bytes(self, ptr: int, size: int) -> bytes:
        return ctypes.string_at(self.address(ptr), size)


def set_type(target: Any, field: Field) -> None:
    if field.get("mode") == "REPEATED":
        target.type_kind = types.TypeKind.TYPE_ARRAY
        target = target.array_type.element_type
    target.type_kind = types.TypeKind[f"TYPE_{KINDS.get(field['type'], field['type'])}"]
    for member in field.get("fields", []):
        set_type(target.struct_type.field.add(field_name=member["name"]).field_type, member)


def child_catalog(parent: Any, name: str) -> Any:
    return next((child for child in parent.catalog if child.name == name), None) or parent.catalog.add(name=name)


class Checker:
    def __init__(self) -> None:
        wasm_client.Module = CachedModule
        self.client = Client(get_wasm_path())
        language = types.LanguageOptions.maximum_features()
        language.enabled_language_features = sorted(set(language.enabled_language_features) - NOT_IN_BIGQUERY)
        language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        language.supported_statement_kinds = [kind for kind in types.ResolvedNodeKind if kind.name.endswith("_STMT")]
        language.reserved_keywords = ["QUALIFY"]
        self.language = language.to_proto()

    def split(self, script: str) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
        """Each statement, with the paths of the tables that it names."""
        rest = script.encode()
        while rest.strip():
            request = messages.ExtractTableNamesFromNextStatementRequest(options=self.language)
            request.parse_resume_location.input = rest.decode()
            request.parse_resume_location.byte_position = 0
            request.parse_resume_location.allow_resume = True
            found = self.client.call_grpc_func(
                "ZetaSqlLocalService_ExtractTableNamesFromNextStatement",
                request,
                messages.ExtractTableNamesFromNextStatementResponse,
            )
            statement, rest = rest[: found.resume_byte_position], rest[found.resume_byte_position :]
            yield statement.decode(), [tuple(table.table_name_segment) for table in found.table_name]

    def analyse(self, statement: str, tables: dict[tuple[str, ...], list[Field]]) -> None:
        request = messages.AnalyzeRequest(sql_statement=statement)
        request.options.language_options.CopyFrom(self.language)
        request.simple_catalog.builtin_function_options.language_options.CopyFrom(self.language)
        for alias in INT64_ALIASES:
            request.simple_catalog.named_type.add(name=alias).type.type_kind = types.TypeKind.TYPE_INT64
        for number, (path, fields) in enumerate(tables.items(), 1):
            catalog = request.simple_catalog
            for name in path[:-1]:
                catalog = child_catalog(catalog, name)
            table = catalog.table.add(name=path[-1], serialization_id=number)
            for field in fields:
                set_type(table.column.add(name=field["name"], is_writable_column=True).type, field)
        # The answer is left unread: a deep one is past protobuf's limit on nesting.
        self.client._call_grpc_method("ZetaSqlLocalService_Analyze", request.SerializeToString())
