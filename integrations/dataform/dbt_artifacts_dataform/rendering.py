"""One node's Jinja context, as dbt builds it, with whatever only a real run can know made to fail plainly."""

import copy
import datetime
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NoReturn

from dbt.clients.jinja import GENERIC_TEST_KWARGS_NAME, add_rendered_test_kwargs, get_rendered
from dbt.compilation import Compiler
from dbt_common.clients.jinja import get_environment
from jinja2 import nodes

from . import secrets
from .errors import NodeError
from .parsing import ParsedProject, explain
from .relations import Relations
from .stand_ins import STAR_LOG, StarLog
from .star import check_stars

Scope = MutableMapping[str, Any]
RUN_TIME_NAMES = ("run_started_at", "invocation_id", "results", "schemas", "database_schemas")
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


class RunTimeValue:
    """Stands for a value that changes from run to run. Written into the SQL once, it would be wrong ever after."""

    def __init__(self, refuse: Callable[[], NoReturn]) -> None:
        self._refuse = refuse

    def _use(self, *_: Any, **__: Any) -> Any:
        self._refuse()

    __getattr__ = __getitem__ = __call__ = __iter__ = __len__ = __bool__ = __eq__ = _use
    __str__ = __repr__ = __add__ = __radd__ = __sub__ = __rsub__ = __lt__ = __gt__ = _use


class Calendar:
    """`datetime.date` or `datetime.datetime`, without the methods that read the clock."""

    def __init__(self, real: type, clock: RunTimeValue) -> None:
        self._real = real
        self.now = self.utcnow = self.today = clock

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._real(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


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
    def __init__(self, project: ParsedProject, relations: Relations, node: Any) -> None:
        self.node = node
        self.incremental = False
        self.variables_read: list[str] = []
        self.secrets_read: set[str] = set()
        self.disguise: Callable[[str, Any], Any] | None = None
        # The nodes whose table names may appear in what is rendered.
        self.named = {node.unique_id, *(key for key in node.depends_on_nodes if key in relations.nodes)}
        self.differences: list[str] = []
        self._relations = relations
        self._refusal: str | None = None

        self._macro_stack: list[str] = []
        project.adapter.connections.get_thread_connection = self._refuse_connection
        with self._failing_plainly():
            context = Compiler(project.adapter.config)._create_node_context(node, project.manifest, {})
        self.context: dict[str, Any] = context
        self._macro_stack = context["is_incremental"].stack.call_stack
        self._own_is_incremental = context["is_incremental"].macro.package_name == project.name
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

        def run_time(name: str) -> RunTimeValue:
            return RunTimeValue(lambda: self._refuse(f"it uses {name}, which dbt only knows while it runs"))

        def should_full_refresh() -> bool:
            self.differences.append("should_full_refresh() is taken as true whenever the table is built from scratch")
            return not self.incremental

        context.update({name: run_time(name) for name in RUN_TIME_NAMES})
        calendars = {
            name: Calendar(getattr(datetime, name), run_time("the time of the run")) for name in ("date", "datetime")
        }
        context["modules"] = {**context["modules"], "datetime": {**context["modules"]["datetime"], **calendars}}
        context["dbt"]["is_incremental"] = lambda: self.incremental
        if not self._own_is_incremental:
            context["is_incremental"] = context["dbt"]["is_incremental"]
        context["should_full_refresh"] = should_full_refresh

    def _noting_tables(self, function: str, resolve: Callable[..., Any]) -> Callable[..., Any]:
        def resolve_and_note(*arguments: Any, **options: Any) -> Any:
            relation = resolve(*arguments, **options)
            if key := self._relations.by_relation_name.get((function, str(relation))):
                self.named.add(key)
            return relation

        return resolve_and_note

    def _refuse(self, reason: str) -> NoReturn:
        # Remembered, because dbt's adapter swallows or rewords what is raised inside it.
        self._refusal = self._refusal or reason
        raise NodeError(reason)

    def _refuse_connection(self) -> NoReturn:
        callers = [key.removeprefix("macro.") for key in self._macro_stack]
        self._refuse(f"{callers[0] if callers else 'it'} queries the warehouse while dbt compiles")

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
                check_stars(self._render(source), stars.calls)
            finally:
                stars.marked = False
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
