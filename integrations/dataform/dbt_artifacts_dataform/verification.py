"""Compares what Dataform compiles with what dbt compiled: each action's table, SQL and dependencies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .actions import Action, Entry
from .relations import Table
from .sql_text import same_sql, significant

KINDS = {"tables": None, "assertions": "assertion", "operations": "operations", "declarations": "declaration"}
CONTEXT_WORDS = 6


@dataclass
class Verification:
    actions: int
    verified: int
    compile_errors: list[str]

    @property
    def passed(self) -> bool:
        return self.verified == self.actions and not self.compile_errors


def verify(graph: Mapping[str, Any], entries: Sequence[Entry], tables: Mapping[str, Table]) -> Verification:
    """Sets `verified` on each entry that has an action. One that fails is left to do."""
    compiled = {
        _table(action["target"]): {"type": kind, **action}
        for name, kind in KINDS.items()
        for action in graph.get(name, [])
    }
    errors = graph.get("graphErrors", {}).get("compilationErrors", [])
    checked = [(entry, entry.action) for entry in entries if entry.action]
    for entry, action in checked:
        faults = [error["message"] for error in errors if error.get("fileName") == entry.output_file]
        faults += _faults(action, compiled.get(tables[entry.unique_id]))
        entry.verified = not faults
        entry.to_do += [f"verification failed: {fault}" for fault in faults]
    messages = [f"{error.get('fileName', 'project')}: {error['message']}" for error in errors]
    return Verification(len(checked), sum(bool(entry.verified) for entry, _ in checked), messages)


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
