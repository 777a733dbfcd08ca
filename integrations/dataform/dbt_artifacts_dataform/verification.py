"""Compares what Dataform compiles with what dbt compiled: each action's table, SQL, writes and dependencies."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import dbt_writes
from .actions import Action, Entry
from .incremental import KEEPS_EMPTY_PARTITIONS
from .relations import Table
from .sql_text import names_dataset, same_sql, significant

KINDS = {"tables": None, "assertions": "assertion", "operations": "operations", "declarations": "declaration"}
CONTEXT_WORDS = 6
STATEMENTS = ("query", "queries", "preOps", "postOps", "incrementalQuery", "incrementalPreOps", "incrementalPostOps")
SUFFIX = "verifying"
IN_DEVELOPMENT = [f"--schema-suffix={SUFFIX}"]


@dataclass
class Verification:
    actions: int
    verified: int
    compile_errors: list[str]

    @property
    def passed(self) -> bool:
        return self.verified == self.actions and not self.compile_errors


def verify(
    graph: Mapping[str, Any], in_development: Mapping[str, Any], entries: Sequence[Entry], tables: Mapping[str, Table]
) -> Verification:
    """Sets `verified` on each entry whose action is whole. One that fails is left to do."""
    compiled, suffixed = _actions(graph), _actions(in_development)
    errors = graph.get("graphErrors", {}).get("compilationErrors", [])
    checked = [(entry, entry.action) for entry in entries if entry.action and not entry.to_do and not entry.left_out]
    declared = {table for table, action in compiled.items() if action["type"] == "declaration"}
    built = {table.dataset for table in compiled.keys() - declared}
    for entry, action in checked:
        table = tables[entry.unique_id]
        faults = [error["message"] for error in errors if error.get("fileName") == entry.output_file]
        faults += _faults(action, compiled.get(table))
        if action.dbt_write and table in compiled:
            faults += dbt_writes.differences(
                action.dbt_write, compiled[table], KEEPS_EMPTY_PARTITIONS in entry.differences
            )
        elsewhere = suffixed.get(table._replace(dataset=f"{table.dataset}_{SUFFIX}"), {})
        faults += _leaks(elsewhere, built - action.fixed_datasets, declared)
        entry.verified = not faults
        entry.to_do += [f"verification failed: {fault}" for fault in faults]
    messages = [f"{error.get('fileName', 'project')}: {error['message']}" for error in errors]
    return Verification(len(checked), sum(bool(entry.verified) for entry, _ in checked), messages)


def _actions(graph: Mapping[str, Any]) -> dict[Table, dict[str, Any]]:
    return {
        _table(action["target"]): {"type": kind, **action}
        for name, kind in KINDS.items()
        for action in graph.get(name, [])
    }


def _leaks(compiled: Mapping[str, Any], datasets: set[str], declared: set[Table]) -> Iterator[str]:
    """Compiled for development, an action must not reach the datasets that production builds."""
    parts = (compiled.get(name, []) for name in STATEMENTS)
    sql = "\n".join(text for part in parts for text in ([part] if isinstance(part, str) else part))
    sql = re.sub(r"`([^`]+)`", lambda name: "x" if tuple(name[1].split(".", 2)) in declared else name[0], sql)
    for dataset in sorted(datasets):
        if dataset in sql and names_dataset(sql, dataset):
            yield f"with a --schema-suffix it still names the dataset {dataset}"


def _table(target: Mapping[str, str]) -> Table:
    return Table(target["database"], target["schema"], target["name"])


def _faults(action: Action, compiled: Mapping[str, Any] | None) -> Iterator[str]:
    if compiled is None:
        yield "Dataform compiled no action for this table"
        return
    kind = action.config["type"]
    if compiled["type"] != kind:
        yield f"Dataform compiled a {compiled['type']}, not a {kind}"
    queries = [action.query] if action.query else []
    expected = {"queries" if kind == "operations" else "query": [sql.full for sql in queries]}
    expected |= {"preOps": [sql.full for sql in action.pre], "postOps": [sql.full for sql in action.post]}
    if kind == "incremental":
        for name, statements in (("Query", queries), ("PreOps", action.pre), ("PostOps", action.post)):
            expected[f"incremental{name}"] = [sql.incremental for sql in statements]
    for name, texts in expected.items():
        found = compiled.get(name, [])
        wanted, actual = (
            [text for text in side if text.strip()] for side in (texts, [found] if isinstance(found, str) else found)
        )
        if len(wanted) != len(actual):
            yield f"{name} has {len(actual)} statements, and dbt has {len(wanted)}"
        else:
            yield from (
                f"{name} {_first_difference(*pair)}" for pair in zip(wanted, actual, strict=True) if not same_sql(*pair)
            )
    dependencies = set(map(_table, compiled.get("dependencyTargets", [])))
    yield from (f"it lacks dbt's dependency on {table}" for table in sorted(action.dependencies - dependencies))
    yield from (f"it depends on {table}, and in dbt does not" for table in sorted(dependencies - action.dependencies))


def _first_difference(wanted: str, actual: str) -> str:
    left, right = significant(wanted), significant(actual)
    place = next(
        (at for at, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1]), min(len(left), len(right))
    )
    excerpt = slice(max(0, place - CONTEXT_WORDS), place + CONTEXT_WORDS)
    return f"reads {' '.join(right[excerpt])!r} where dbt has {' '.join(left[excerpt])!r}"
