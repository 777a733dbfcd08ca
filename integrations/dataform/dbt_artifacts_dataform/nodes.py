"""Decides what becomes of each node in the manifest."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, product
from pathlib import PurePosixPath
from typing import Any

import yaml

from . import config_keys, secrets
from .actions import Action, Entry
from .assertions import convert_test
from .declarations import declare
from .errors import NodeError
from .layout import FOLDERS, Layout
from .models import convert_model, documentation
from .parsing import explain
from .relations import BUILT, Table, is_project_hook
from .seeds import convert_seed
from .snapshots import convert_snapshot
from .translation import Shared, Translation

RUN_HISTORY = "dbt_artifacts"
RUN_HISTORY_REASON = "dbt_artifacts records dbt's runs, and has nothing to record under Dataform"
WITHOUT_COUNTERPART = {
    "exposures": "Dataform has no exposures",
    "metrics": "Dataform has no metrics",
    "semantic_models": "Dataform has no semantic models",
    "saved_queries": "Dataform has no saved queries",
    "unit_tests": 'unit tests are not converted; Dataform\'s own have `type: "test"`',
    "functions": "functions are not converted; create it in an operation",
}
READS_A_VARIABLE = re.compile(r"\b(?:env_)?var\(|\btarget\.|\bflags\.")
READS_THE_CLOCK = re.compile(r"\brun_started_at\b|\binvocation_id\b|\.(?:now|utcnow|today)\(")


def convert_analysis(translation: Translation, entry: Entry) -> Action:
    entry.notes.append("a disabled operation: like an analysis, it is compiled and never run")
    node = translation.renderer.node
    return Action(
        {"type": "operations", "disabled": True, **documentation(node, entry)}, translation.translate(node.raw_code)
    )


def convert_project_hook(translation: Translation, entry: Entry) -> Action | None:
    node = translation.renderer.node
    query = translation.translate(node.raw_code)
    if not query.code:
        entry.left_out = "the hook gives no SQL"
        return None
    entry.differences.append("the hook is an action among the others, and runs only when it is selected with them")
    return Action({"type": "operations", "tags": list(node.tags)}, query)


CONVERTERS: dict[str, Callable[[Translation, Entry], Action | None]] = {
    "model": convert_model,
    "seed": convert_seed,
    "snapshot": convert_snapshot,
    "test": convert_test,
    "analysis": convert_analysis,
    "operation": convert_project_hook,
}


def new_entry(node: Any, root_package: str) -> Entry:
    package = [] if node.package_name == root_package else ["dbt_packages", node.package_name]
    file = PurePosixPath(*package, node.original_file_path.replace("\\", "/"))
    return Entry(node.unique_id, str(node.resource_type), str(file))


def _written_code(node: Any) -> str:
    if test := getattr(node, "test_metadata", None):
        return yaml.safe_dump({".".join(filter(None, [test.namespace, test.name])): test.kwargs}, allow_unicode=True)
    code = getattr(node, "raw_code", "")
    hooks = [(moment, hook.sql) for moment in ("pre", "post") for hook in getattr(node.config, f"{moment}_hook", [])]
    return "\n\n".join([code, *(f"-- {moment}-hook:\n{sql}" for moment, sql in hooks if sql not in code)])


class NodeConverter:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._relations = shared.relations
        self._layout = Layout(shared.project)
        self._entries: dict[str, Entry] = {}
        self._named: set[str] = set()

    def convert_all(self, advance: Callable[[], None]) -> list[Entry]:
        nodes = self._relations.nodes
        for key in sorted(nodes):
            self._entries[key] = self._convert(nodes[key])
            advance()
        self._order_project_hooks()
        for key, entry in self._entries.items():
            if entry.left_out and key in self._named and nodes[key].resource_type in (*BUILT, "source"):
                entry.action = self._declaration(nodes[key], entry)
            if entry.action:
                self._finish(nodes[key], entry, entry.action)
            elif entry.to_do and nodes[key].resource_type in FOLDERS:
                entry.output_file = self._layout.place(nodes[key], nodes[key].name, "js")
        return [*self._entries.values(), *self._others()]

    def _convert(self, node: Any) -> Entry:
        entry = new_entry(node, self._shared.project.name)
        entry.dbt_code = self._shared.project.unparsed.get(node.unique_id) or _written_code(node)
        if self._belongs_to_run_history(node):
            entry.left_out = RUN_HISTORY_REASON
        elif not node.config.enabled and node.unique_id not in self._shared.project.failures:
            entry.left_out = "dbt skips it, because what it tests is missing or disabled"
        elif node.resource_type == "source":
            entry.action = self._declaration(node, entry)
        else:
            try:
                entry.action = self._action(node, entry)
            except Exception as error:  # Whatever is wrong with one node, the others are still worth converting.
                entry.to_do.append(
                    str(error) if isinstance(error, NodeError) else f"{type(error).__name__}: {explain(error)}"
                )
                if node.resource_type in BUILT:
                    entry.action = self._declaration(node, entry)
                    entry.notes.append("its table is declared, so that what depends on it compiles")
        return entry

    def _belongs_to_run_history(self, node: Any) -> bool:
        if node.resource_type == "operation":
            return RUN_HISTORY in (node.package_name, *re.findall(r"(\w+)\.\w+\(", node.raw_code))
        tested = node.depends_on_nodes if node.resource_type == "test" else []
        packages = {key.split(".")[1] for key in tested}
        return node.package_name == RUN_HISTORY or packages == {RUN_HISTORY}

    def _declaration(self, node: Any, entry: Entry) -> Action | None:
        owner = self._relations.owners[self._relations.tables[node.unique_id]]
        if owner != node.unique_id:
            entry.notes.append(f"it names the same table as {owner}, which stands for both")
            self._named.add(owner)
            return None
        return declare(self._shared, node, entry)

    def _action(self, node: Any, entry: Entry) -> Action | None:
        if failure := self._shared.project.failures.get(node.unique_id):
            raise NodeError(f"dbt cannot parse it: {failure}")
        if node.resource_type not in CONVERTERS:
            raise NodeError(f"a {node.resource_type} has no Dataform counterpart")
        translation = Translation(self._shared, node)
        action = CONVERTERS[node.resource_type](translation, entry)
        if action is None:
            return None
        entry.differences += translation.differences
        action.fixed_datasets = translation.fixed_datasets
        config_keys.report(node, entry)
        self._named |= translation.renderer.named - {node.unique_id}
        fixed = [name for name, value in node.unrendered_config.items() if READS_A_VARIABLE.search(str(value))]
        if fixed := [name for name in fixed if not name.endswith("hook")]:
            entry.differences.append(f"the config `{'`, `'.join(fixed)}` keeps today's value of its variables")
        if timed := [
            name
            for name, value in node.unrendered_config.items()
            if READS_THE_CLOCK.search(str(value)) and not name.endswith("hook")
        ]:
            entry.to_do.append(f"the config `{'`, `'.join(timed)}` is worked out anew in each run of dbt")
        self._add_dependencies(translation, action)
        self._note_secrets(entry, action, translation.renderer.secrets_read)
        if entry.to_do and action.config["type"] != "declaration":
            action.config["disabled"] = True
            entry.notes.append("the action is disabled until then")
        return action

    def _add_dependencies(self, translation: Translation, action: Action) -> None:
        """Those that dbt knows of. One that no ref() in the SQL gives goes into the config."""
        relations = self._relations
        statements = [*filter(None, [action.query]), *action.pre, *action.post]
        compiled = "".join(sql.full + sql.incremental for sql in statements)
        for key in sorted(translation.renderer.named):
            table = relations.tables[key]
            if action.query is None or table == translation.table or not relations.is_dependency(key, translation.key):
                continue
            if str(table) in compiled:
                action.dependencies.add(table)
            elif key in translation.renderer.node.depends_on_nodes:
                self._depend(action, table)

    def _depend(self, action: Action, table: Table) -> None:
        if table not in action.dependencies:
            action.dependencies.add(table)
            path = self._relations.shortest_path(table)
            named = dict(zip(("project", "dataset", "name")[-len(path) :], path, strict=True))
            action.config.setdefault("dependencies", []).append(named if len(path) > 1 else table.name)

    def _note_secrets(self, entry: Entry, action: Action, read: set[str]) -> None:
        statements = [*filter(None, [action.query]), *action.pre, *action.post]
        text = json.dumps(action.config, default=str) + "".join(sql.full + sql.incremental for sql in statements)
        for name in sorted({*read, *secrets.PLACEHOLDER.findall(text)}):
            entry.to_do.append(f"the secret {name} is withheld: supply it in place of {secrets.placeholder(name)}")

    def _order_project_hooks(self) -> None:
        """on-run-start hooks come before all that is built, and on-run-end hooks after it."""
        nodes, tables = self._relations.nodes, self._relations.tables
        actions = {key: entry.action for key, entry in self._entries.items() if entry.action and entry.action.query}
        built = {tables[key]: action for key, action in actions.items() if nodes[key].resource_type in BUILT}
        firsts = [action for action in built.values() if not action.dependencies & built.keys()]
        lasts = built.keys() - {table for action in built.values() for table in action.dependencies}

        def in_turn(tag: str, previous: list[Table]) -> list[Table]:
            hooks = [nodes[key] for key in actions if is_project_hook(nodes[key], tag)]
            for hook in sorted(hooks, key=lambda hook: (hook.package_name == self._shared.project.name, hook.index)):
                for table in previous:
                    self._depend(actions[hook.unique_id], table)
                previous = [tables[hook.unique_id]]
            return previous

        started = in_turn("on-run-start", [])
        for action, table in product(firsts, started):
            self._depend(action, table)
        in_turn("on-run-end", sorted(lasts) or started)

    def _finish(self, node: Any, entry: Entry, action: Action) -> None:
        """Give the action its file, and the config that names its table."""
        table = self._relations.tables[node.unique_id]
        own_name = PurePosixPath(entry.source_file).stem if node.resource_type == "model" else node.name
        entry.output_file = self._layout.place(node, own_name)
        naming: dict[str, Any] = self._relations.placement(node.unique_id)
        if action.config["type"] == "declaration":
            naming |= {"schema": table.dataset, "name": table.name}
            action.config.pop("tags", None)
            self._note_secrets(entry, action, set(secrets.PLACEHOLDER.findall(str(table))))
        elif PurePosixPath(entry.output_file).stem != table.name:
            naming["name"] = table.name
        action.config = {"type": action.config["type"], **naming, **action.config}

    def _others(self) -> Iterator[Entry]:
        manifest, package = self._shared.project.manifest, self._shared.project.name
        for collection, reason in WITHOUT_COUNTERPART.items():
            for node in getattr(manifest, collection, {}).values():
                entry = new_entry(node, package)
                entry.to_do.append(reason)
                entry.left_out = RUN_HISTORY_REASON if node.package_name == RUN_HISTORY else None
                yield entry
        for node in chain.from_iterable(manifest.disabled.values()):
            if node.unique_id not in self._entries:
                entry = new_entry(node, package)
                entry.left_out = "it is disabled in dbt"
                yield entry
