"""Spares the macros what they have done for the run before: most runs have nearly the same nodes."""

import marshal
from collections.abc import Callable, Sequence
from typing import Any

from dbt_artifacts.connection import Connection, Macro
from dbt_artifacts.uploading import runs
from dbt_artifacts.uploading.files import Json

Entry = list[Any]
"""A node's id, the node, its parents and its macros, as the macro `stable_nodes` gives them."""


def remember_last(connection: Connection, name: str, key: Callable[..., object]) -> None:
    """Has a macro repeat its last answer while `key` of its arguments stays equal."""
    macro = connection.macro(name)
    last: list[Any] = []

    def remembering(*arguments: object) -> Any:
        if last[:1] != [given := key(*arguments)]:
            last[:] = given, macro(*arguments)
        return last[1]

    connection.replace_macro(name, remembering)


class Describer:
    """Calls the macro `capture_project`, and has it work again only on the nodes that have changed."""

    def __init__(self, connection: Connection, settings: Json) -> None:
        self._call, self._settings = connection.run_operation, settings
        self._unstable_keys = self._call("unstable_node_keys")
        self._stable_nodes: Macro = connection.macro("stable_nodes")
        self._json_texts: Macro = connection.macro("json_texts")
        connection.replace_macro("stable_nodes", self._entries_of)
        connection.replace_macro("json_texts", self._texts_of)

        self._described: object = None
        self._graph: Json = {}
        self._project: Json = {}
        self._contents: dict[tuple[str, str], bytes] = {}
        self._entries: dict[tuple[str, str], tuple[bytes, list[Entry]]] = {}
        # By the identity of a node that `_entries` holds.
        self._texts: dict[int, str] = {}

    def describe(self, manifest: Json | None, secrets: list[str]) -> Json:
        self._graph = graph = runs.trim_graph(manifest, self._unstable_keys) if manifest else {}
        # Unlike ==, this sees the order of columns. Version 2 does not depend on which objects are shared.
        self._contents = {
            (section, key): marshal.dumps(node, 2) for section, nodes in graph.items() for key, node in nodes.items()
        }
        if (content := (self._contents, repr(secrets))) != self._described:
            self._project = self._call("capture_project", manifest=graph, secrets=secrets, settings=self._settings)
            self._described = content
        return self._project

    def _entries_of(self, graph: Json) -> list[Entry]:
        if graph is not self._graph:
            return list(self._stable_nodes(graph))
        kept = {}
        for (section, key), content in self._contents.items():
            earlier, entries = self._entries.get((section, key), (None, []))
            if content != earlier:
                entries = self._stable_nodes({section: {key: graph[section][key]}})
            kept[section, key] = content, entries
        entries = [entry for _, of_node in kept.values() for entry in of_node]
        nodes = [entry[1] for entry in entries]
        texts = dict(zip(map(id, nodes), self._texts_of(nodes), strict=True))
        self._entries, self._texts = kept, texts
        return entries

    def _texts_of(self, values: Sequence[object]) -> list[str]:
        new = iter(self._json_texts([value for value in values if id(value) not in self._texts]))
        return [self._texts.get(id(value)) or next(new) for value in values]
