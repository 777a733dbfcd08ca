"""One node's Jinja context, as dbt builds it, with whatever only a real run can know made to fail plainly."""

import copy
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NoReturn

from dbt.clients.jinja import GENERIC_TEST_KWARGS_NAME, MacroGenerator, add_rendered_test_kwargs, get_rendered
from dbt.compilation import Compiler
from dbt_common.clients.jinja import get_environment
from jinja2 import nodes

from . import microbatch, run_context, secrets
from .catalog import NEEDS_A_CATALOG, Catalog
from .errors import NodeError
from .parsing import ParsedProject, explain
from .relations import Relations
from .run_context import Run, RunTimeValue, Watched
from .stand_ins import STAR_LOG, StarLog
from .star import are_exact

Scope = MutableMapping[str, Any]
NAMES_A_TABLE = re.compile(r"{{.*\b(?:ref|source|this)\b", re.DOTALL)
ENVIRONMENT = get_environment()


@dataclass(frozen=True)
class Tree:
    """A syntax tree that equals any other of the same shape."""

    shape: str
    root: Any = field(compare=False)


@lru_cache(maxsize=4096)
def _compiled(tree: Tree) -> Any:
    """Compiling costs more than running, and the same calls recur in loops and from model to model."""
    return ENVIRONMENT.from_string(tree.root.set_lineno(1).set_environment(ENVIRONMENT))


class Lookup:
    """`var` or `env_var`, with each read of a value that the project sets noted, and optionally disguised."""

    def __init__(self, renderer: "Renderer", real: Any, is_set: Callable[[str], bool]) -> None:
        self._renderer = renderer
        self.real = real
        self.has_var = is_set

    def is_variable(self, name: str) -> bool:
        """A var such as "{{ ref('orders') }}" is a dependency, which no string can stand for."""
        return not NAMES_A_TABLE.search(str(getattr(self.real, "_merged", {}).get(name, "")))

    def __call__(self, name: str, *default: Any, **named_default: Any) -> Any:
        value = self.real(name, *default, **named_default)
        if self.has_var(name):
            # A template is run more than once, and may append to a list that it gets from here.
            value = copy.deepcopy(value)
        if self.has_var(name) and self.is_variable(name):
            self._renderer.secrets_read.update(secrets.PLACEHOLDER.findall(str(value)))
            if self._renderer.disguise:
                return self._renderer.disguise(name, value)
            self._renderer.variables_read.append(name)
        return value


class Renderer:
    def __init__(self, project: ParsedProject, relations: Relations, catalog: Catalog, node: Any) -> None:
        self.node = node
        self.run_kind = Run()
        self.flags_read: set[str] = set()
        self.target_name: str = project.adapter.config.target_name
        self.variables_read: list[str] = []
        self.secrets_read: set[str] = set()
        self.disguise: Callable[[str, Any], Any] | None = None
        # The nodes whose table names may appear in what is rendered.
        self.named = {node.unique_id, *(key for key in node.depends_on_nodes if key in relations.nodes)}
        self.differences: list[str] = []
        self._relations = relations
        self._catalog = catalog
        self._refusal: str | None = None

        self._macro_stack: list[str] = []
        project.adapter.connections.get_thread_connection = self._refuse_connection
        with self._failing_plainly():
            context = Compiler(project.adapter.config)._create_node_context(node, project.manifest, {})
        self.context: dict[str, Any] = context
        self._macro_stack = context["is_incremental"].stack.call_stack
        self._own_is_incremental = context["is_incremental"].macro.package_name == project.name
        self._packages = {macro.package_name for macro in project.manifest.macros.values()} | {"dbt_utils"}
        self._make_offline()
        context["var"] = Lookup(self, context["var"], context["var"].has_var)
        environment = context["env_var"]
        context["env_var"] = Lookup(self, environment, lambda name: environment(name, self) is not self)
        # A branch that a variable turns off may name a table that dbt never saw it depend on.
        context["builtins"]["ref"].validate = lambda *_: None
        for name in ("ref", "source"):
            context[name] = self._noting_tables(name, context[name])

    def _make_offline(self) -> None:
        context = self.context
        for name, value in [*context.items(), *dict.fromkeys(run_context.ONLY_IN_HOOKS).items()]:
            is_macro = isinstance(value, MacroGenerator) or name in self._packages
            if not is_macro and name not in run_context.SAME_IN_EVERY_RUN and name != STAR_LOG:
                context[name] = self._run_time(name)
        context["modules"] = run_context.without_a_clock(context["modules"], self._run_time("the time of the run"))
        context["flags"] = Watched([], lambda name: self._flag(f"flags.{name}", name.lower()))
        context["invocation_args_dict"] = Watched([], lambda name: self._flag(f"invocation_args_dict.{name}", name))
        target, graph = context["target"], context["graph"]
        context["target"] = Watched(target, lambda name: self._target(name, target))
        context["graph"] = Watched(graph, lambda name: self._noted("what it read from `graph` is fixed", graph[name]))
        context["builtins"].update(
            {
                name: context[name]
                for name in context["builtins"]
                if name in context and name not in ("ref", "source", "config")
            }
        )

        context["dbt"]["is_incremental"] = lambda: self.run_kind.is_incremental
        if not self._own_is_incremental:
            context["is_incremental"] = context["dbt"]["is_incremental"]
        context["adapter"].get_columns_in_relation = self._columns_in
        context["adapter"].get_relation = self._existing

    def _run_time(self, name: str) -> RunTimeValue:
        return RunTimeValue(lambda: self._refuse(f"it uses {name}, which dbt only knows while it runs"))

    def _flag(self, written: str, name: str) -> Any:
        self.flags_read.add(name)
        return self.run_kind.flags(self.node.resource_type).get(name, self._run_time(written))

    def _target(self, name: str, target: dict[str, Any]) -> Any:
        if name in run_context.TARGET_FIXED or name not in target:
            return target[name]
        if name not in run_context.TARGET_FOLLOWED:
            return self._run_time(f"target.{name}")
        if self.disguise:
            return self.disguise(f"target.{name}", target[name])
        self.variables_read.append(f"target.{name}")
        return target[name]

    def _noted(self, difference: str, value: Any) -> Any:
        self.differences.append(difference)
        return value

    def _columns_in(self, relation: Any) -> list[Any]:
        keys = self._relations.keys_of(relation.database, relation.schema, relation.identifier)
        columns = next((self._catalog.columns[key] for key in keys if key in self._catalog.columns), None)
        if columns is None:
            self._refuse(
                f"{self._caller()} queries the warehouse for the columns of {relation.identifier}: {NEEDS_A_CATALOG}"
            )
        difference = f"the list of {relation.identifier}'s columns is the catalog's, and is now fixed"
        return [self.context["api"]["Column"].create(*column) for column in self._noted(difference, columns)]

    def _existing(self, database: Any, schema: Any, identifier: Any) -> Any:
        """Its own table exists or not by the run, which no catalog tells."""
        keys = self._relations.keys_of(database, schema, identifier)
        if self.node.unique_id in keys:
            self._refuse(f"{self._caller()} queries the warehouse for whether its own table exists")
        if not keys or not self._catalog.is_given:
            self._refuse(
                f"{self._caller()} queries the warehouse for {identifier}" + f": {NEEDS_A_CATALOG}" * bool(keys)
            )
        if not any(key in self._catalog.columns or not key.startswith("source.") for key in keys):
            return self._noted(f"{identifier} is not in the catalog, and is taken never to exist", None)
        self.named.add(keys[0])
        relation = self.context["api"]["Relation"].create(*self._relations.tables[keys[0]], type="table")
        return self._noted(f"{identifier} is taken always to exist", relation)

    def _noting_tables(self, function: str, resolve: Callable[..., Any]) -> Callable[..., Any]:
        def resolve_and_note(*arguments: Any, **options: Any) -> Any:
            relation = resolve(*arguments, **options)
            if key := self._relations.by_relation_name.get((function, str(relation))):
                self.named.add(key)
                return microbatch.in_window(relation, self._relations.nodes[key], self.node, lambda: self.run_kind)
            return relation

        return resolve_and_note

    def _refuse(self, reason: str) -> NoReturn:
        # Remembered, because dbt's adapter swallows or rewords what is raised inside it.
        self._refusal = self._refusal or reason
        raise NodeError(reason)

    def _refuse_connection(self) -> NoReturn:
        self._refuse(f"{self._caller()} queries the warehouse while dbt compiles")

    def _caller(self) -> str:
        return self._macro_stack[0].removeprefix("macro.") if self._macro_stack else "it"

    @contextmanager
    def _failing_plainly(self) -> Iterator[None]:
        self._refusal = None
        try:
            yield
        except Exception as error:  # A template can raise anything.
            cause: BaseException = error
            while not isinstance(cause, NodeError) and cause.__cause__:
                cause = cause.__cause__
            raise NodeError(self._refusal or explain(cause if isinstance(cause, NodeError) else error)) from error
        if self._refusal:
            raise NodeError(self._refusal)

    def render(self, source: str) -> str:
        """What dbt compiles `source` to."""
        stars: StarLog = self.context[STAR_LOG]
        stars.calls.clear()
        sql = self._render(source)
        if stars.calls:
            stars.calls, stars.marked = [], True
            try:
                is_exact = are_exact(self._render(source), stars.calls)
            finally:
                stars.marked = False
            if not is_exact:
                stars.lists_columns = True
                return self._render(source)
            if any(star.excluded for star in stars.calls):
                self.differences.append("dbt_utils.star is now `* except (...)`, which fails if a column is missing")
        return sql

    def _render(self, source: str) -> str:
        with self._failing_plainly():
            if GENERIC_TEST_KWARGS_NAME in source:
                add_rendered_test_kwargs(self.context, self.node)
            return str(get_rendered(source, self.context, self.node))

    def run(self, statements: Sequence[nodes.Node], scope: Scope) -> str:
        """Run part of a template. What it sets goes into `scope`."""
        with self._failing_plainly():
            tree = nodes.Template(list(statements), lineno=1)
            shape = repr(tree)
            if GENERIC_TEST_KWARGS_NAME in shape:
                add_rendered_test_kwargs(self.context, self.node)
            template = _compiled(Tree(shape, tree))
            frame = template.new_context(ChainMap(scope, self.context))
            text = "".join(template.root_render_func(frame))
            scope.update(frame.vars)
            return text

    def evaluate(self, expression: nodes.Node, scope: Scope) -> Any:
        inner = ChainMap({}, scope)
        self.run([nodes.Assign(nodes.Name("_value", "store"), expression)], inner)
        return inner["_value"]
