"""Which table each node stands for, and how the Dataform project names it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from . import javascript
from .parsing import ParsedProject
from .settings import Settings

BUILT = ("model", "seed", "snapshot")
LONGEST_NAME = 200


class Table(NamedTuple):
    project: str
    dataset: str
    name: str

    def __str__(self) -> str:
        """As Dataform prints it."""
        return f"`{'.'.join(self)}`"


def is_project_hook(node: Any, moment: str) -> bool:
    return node.resource_type == "operation" and moment in node.tags


class Relations:
    def __init__(self, project: ParsedProject, settings: Settings) -> None:
        self._settings = settings
        self.nodes: dict[str, Any] = {**project.manifest.nodes, **project.manifest.sources}
        self.ephemeral = {key for key, node in project.manifest.nodes.items() if node.is_ephemeral_model}
        self.tables: dict[str, Table] = {}
        # The node whose action stands for a table. Sources can name one that another node already has.
        self.owners: dict[Table, str] = {}

        for kinds in (BUILT, ("source",)):
            for key, node in sorted(self.nodes.items()):
                if node.resource_type in kinds and key not in self.ephemeral:
                    self.tables[key] = Table(node.database, node.schema, node.identifier)
                    self.owners.setdefault(self.tables[key], key)
        for key, node in sorted(self.nodes.items()):
            if key in self.ephemeral:
                # From here on dbt itself compiles references to it as to the view that it becomes.
                node.alias = self._claim(key, Table(node.database, node.schema, node.alias)).name
                node.config.materialized = "view"
                node.relation_name = str(project.adapter.Relation.create_from(project.adapter.config, node))
            elif key not in self.tables:
                dataset = settings.assertion_dataset if node.resource_type == "test" else settings.dataset
                name = re.sub(r"\W", "_", node.name, flags=re.ASCII)[:LONGEST_NAME]
                self._claim(key, Table(settings.project, dataset, name))

        self._keys: dict[Table, list[str]] = defaultdict(list)
        for key, table in self.tables.items():
            self._keys[table].append(key)
        self._names = Counter(table.name for table in self.owners)
        self._dataset_names = Counter(table[1:] for table in self.owners)
        # By the function that returns it, and dbt's name for it.
        self.by_relation_name = {
            ("ref" if node.resource_type in BUILT else node.resource_type, node.relation_name): key
            for key, node in self.nodes.items()
        }

    def _claim(self, key: str, wanted: Table) -> Table:
        table, attempt = wanted, 1
        while table in self.owners:
            attempt += 1
            table = wanted._replace(name=f"{wanted.name}_{attempt}")
        self.tables[key] = table
        self.owners[table] = key
        return table

    def keys_of(self, *parts: object) -> list[str]:
        """The nodes that name this table, the one that stands for it first."""
        table = Table(*map(str, parts))
        return sorted(self._keys[table], key=lambda key: key != self.owners[table])

    def shortest_path(self, table: Table) -> tuple[str, ...]:
        """The fewest parts of the name that Dataform can resolve."""
        return (
            table[2:] if self._names[table.name] == 1 else table[1:] if self._dataset_names[table[1:]] == 1 else table
        )

    def is_dependency(self, key: str, reader: str) -> bool:
        """A start hook waits for nothing, and a source that names a model's table could close a cycle."""
        if is_project_hook(self.nodes[reader], "on-run-start"):
            return False
        owner = self.owners[self.tables[key]]
        return owner == key or self.nodes[owner].resource_type in ("seed", "source")

    def reference(self, key: str, reader: str) -> str:
        """The call by which the node `reader` names the table of the node `key`."""
        if self.tables[key] == self.tables[reader]:
            return "self()"
        function = "ref" if self.is_dependency(key, reader) else "resolve"
        return f"{function}({', '.join(map(javascript.string, self.shortest_path(self.tables[key])))})"

    def replace(self, sql: str, keys: Iterable[str], replacement: Callable[[str], str]) -> str:
        """Replace dbt's name for each of these nodes."""
        # Where a source and a model share a name, the model is the one to depend on.
        keys = sorted(keys, key=lambda key: self.nodes[key].resource_type in BUILT)
        named = {self.nodes[key].relation_name: key for key in keys}
        for name in sorted(filter(None, named), key=len, reverse=True):
            if name in sql:
                pattern = rf"(?<![\w.`]){re.escape(name)}(?![\w`])"
                sql = replacement(named[name]).join(re.split(pattern, sql))
        return sql

    def placement(self, key: str) -> dict[str, str]:
        """The config that puts an action's table where dbt puts it."""
        table, settings = self.tables[key], self._settings
        default_dataset = settings.assertion_dataset if self.nodes[key].resource_type == "test" else settings.dataset
        config = {"database": table.project} if table.project != settings.project else {}
        if table.dataset != default_dataset or self.nodes[key].resource_type == "source":
            config["schema"] = table.dataset
        return config
