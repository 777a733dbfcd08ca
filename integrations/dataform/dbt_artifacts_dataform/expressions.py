"""Jinja expressions to JavaScript.

An expression is *live* if its value can change after the conversion: it reads a variable or a macro's parameter, or
calls one of the project's macros. What is live is translated by rule. What is not, dbt evaluates.
"""

import copy
import json
import math
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from dbt.adapters.base.relation import BaseRelation
from jinja2 import Undefined, nodes

from . import javascript, rules
from .errors import NodeError, Untranslatable
from .functions import Function, Library
from .javascript import Code
from .opaque import Opaque, code_of
from .relations import Relations
from .rendering import Renderer, Scope
from .sql_text import without_blank_runs
from .variables import Variables

TARGET_NAME = "target_name"
# These follow Dataform's --schema-suffix and --database-suffix, as dbt's follow the target.
SETTINGS = dict.fromkeys(["target.database", "target.project"], "jinja.project(dataform.projectConfig)")
SETTINGS |= dict.fromkeys(["target.schema", "target.dataset"], "jinja.dataset(dataform.projectConfig)")
OWN_NAME = {
    "this.database": "database()",
    "this.project": "database()",
    "this.schema": "schema()",
    "this.dataset": "schema()",
    "this.identifier": "name()",
    "this.name": "name()",
    "this.table": "name()",
}
# In a model these are constants, but a macro sees a different one at each call.
PER_CALL = {"model", "config", "context", "varargs", "kwargs", "caller", "loop", "this", "is_incremental", "return"}
# Evaluating one of these while translating a macro would act at the wrong time.
EFFECTS = {"exceptions", "log", "print", "namespace"}


def dotted(node: nodes.Node) -> str | None:
    if isinstance(node, nodes.Getattr) and isinstance(node.node, nodes.Name):
        return f"{node.node.name}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) else None


def walk(node: nodes.Node) -> Iterator[nodes.Node]:
    yield node
    for child in node.iter_child_nodes():
        yield from walk(child)


@dataclass
class Expressions:
    renderer: Renderer
    relations: Relations
    variables: Variables
    library: Library
    # The function being written, if this is a macro's body and not a model's.
    function: Function | None = None
    # Live names, and the values that dbt has for all names.
    names: dict[str, Code] = field(default_factory=dict)
    scope: Scope = field(default_factory=dict)
    # Whether to leave the project's macros to dbt as well.
    expand_macros: bool = False

    def nested(self) -> "Expressions":
        return replace(self, names=dict(self.names), scope=dict(self.scope))

    def is_live(self, node: nodes.Node) -> bool:
        return any(self.live_name(part) for part in walk(node))

    def live_name(self, node: nodes.Node) -> str | None:
        """What this one node, apart from its children, depends on."""
        if isinstance(node, nodes.Call):
            if dotted(node.node) in ("var", "env_var") and self._is_global(node.node):
                name = node.args[0].value if node.args and isinstance(node.args[0], nodes.Const) else "a variable"
                return str(name) if self.renderer.context["var"].is_variable(name) else None
            macro = self.own_macro(node.node)
            return macro.name if macro else None
        name = dotted(node)
        if name is None or getattr(node, "ctx", None) != "load":
            return None
        if name in self.names or (self.function and name in PER_CALL | EFFECTS):
            return name
        return name if name in (*SETTINGS, *OWN_NAME, "target.name") and self._is_global(node) else None

    def _is_global(self, node: nodes.Node) -> bool:
        name = (dotted(node) or "").partition(".")[0]
        return name not in self.names and name not in self.scope

    def own_macro(self, callee: nodes.Node) -> Any:
        """The project's macro that `callee` stands for, if it is one."""
        context = self.renderer.context
        if isinstance(callee, nodes.Call) and dotted(callee.node) == "adapter.dispatch" and not self.is_live(callee):
            found = self._evaluate(callee, {})
        elif (name := dotted(callee)) and self._is_global(callee):
            package, _, name = name.rpartition(".")
            found = (context.get(package, {}) if package == self.library.package else {} if package else context).get(
                name
            )
        else:
            return None
        macro = getattr(found, "__dict__", {}).get("macro")
        # A project's own `ref` or `source` is part of naming a table, which Dataform's ref() takes over.
        return macro if macro and macro.package_name == self.library.package and not is_resolver(macro) else None

    def translate(self, node: nodes.Node) -> Code:
        if isinstance(node, nodes.Const):
            return self.literal(node.value)
        if isinstance(node, nodes.TemplateData):
            return self.literal(node.data)
        if not self.is_live(node):
            return self.expand(node)
        match node:
            case nodes.Name() | nodes.Getattr():
                return self._name(node)
            case nodes.Getitem(node=subject, arg=index):
                return self._item(self.translate(subject), index)
            case nodes.List(items=items) | nodes.Tuple(items=items):
                return Code(f"[{', '.join(self.translate(item).source for item in items)}]")
            case nodes.Dict(items=pairs):
                fields = (f"[{self.translate(pair.key).source}]: {self.translate(pair.value).source}" for pair in pairs)
                return Code(f"{{ {', '.join(fields)} }}", compound=True)
            case nodes.Concat(nodes=parts):
                return self.text("".join(self.translate(part).as_sql() for part in parts))
            case nodes.BinExpr(left=left, right=right):
                return rules.binary(node.operator, self.translate(left), self.translate(right))
            case nodes.Not(node=operand):
                return rules.negation(self.translate(operand))
            case nodes.UnaryExpr(node=operand):
                return Code(f"{node.operator}{self.translate(operand).operand}", "number", compound=True)
            case nodes.Compare(expr=left, ops=[right]):
                return rules.comparison(right.op, self.translate(left), self.translate(right.expr))
            case nodes.CondExpr(test=test, expr1=yes, expr2=no):
                if (is_true := rules.constant(self.translate(test))) is not None:
                    return self.translate(yes if is_true else no or nodes.Const(""))
                return rules.choice(self.translate(test), self.translate(yes), self.translate(no or nodes.Const("")))
            case nodes.Filter(node=nodes.Expr() as subject, name="as_text" | "as_bool" | "as_number" | "as_native"):
                return self.translate(subject)
            case nodes.Filter(node=nodes.Expr() as subject):
                return rules.apply(rules.FILTERS, "filter", node.name, self.translate(subject), self._positional(node))
            case nodes.Test(node=subject):
                return rules.apply(rules.TESTS, "test", node.name, self.translate(subject), self._positional(node))
            case nodes.Call():
                return self._call(node)
        raise Untranslatable(f"there is no rule for a {type(node).__name__} expression")

    def text(self, sql: str) -> Code:
        return javascript.text_code(without_blank_runs(sql), in_sqlx=self.function is None)

    def with_references(self, sql: str) -> str:
        """dbt's table names become calls of ref() and self()."""

        def reference(key: str) -> str:
            return javascript.hole(self._of_context(self.relations.reference(key, self.renderer.node.unique_id)))

        return self.relations.replace(sql, self.renderer.named, reference)

    def _of_context(self, call: str) -> str:
        if self.function is None:
            return call
        self.function.needs_context = True
        return f"ctx.{call}"

    def _name(self, node: nodes.Name | nodes.Getattr) -> Code:
        name = dotted(node) or ""
        if name in self.names:
            return self.names[name]
        if self._is_global(node):
            if name in (*SETTINGS, "target.name"):
                return self._setting(name)
            if name in OWN_NAME or name == "this":
                return Code(self._of_context(OWN_NAME.get(name, "self()")), "string")
        if isinstance(node, nodes.Name) or name.startswith("loop."):
            raise Untranslatable(f"there is no rule for `{name}`")
        return Code(javascript.member(self.translate(node.node).operand, node.attr))

    def _setting(self, name: str) -> Code:
        if name in SETTINGS:
            return Code(SETTINGS[name], "string")
        return self.variables.declare(TARGET_NAME, self.renderer.target_name)

    def _item(self, subject: Code, index: nodes.Node) -> Code:
        if isinstance(index, nodes.Slice):
            if index.step:
                raise Untranslatable("there is no rule for a slice with a step")
            bounds = [index.start or nodes.Const(0), *filter(None, [index.stop])]
            return Code(f"{subject.operand}.slice({', '.join(self.translate(end).source for end in bounds)})")
        if isinstance(index, nodes.Const):
            return Code(f"{subject.operand}[{self.translate(index).source}]")
        return Code(f"jinja.item({subject.source}, {self.translate(index).source})")

    def _positional(self, node: nodes.Call | nodes.Filter | nodes.Test) -> list[Code]:
        if node.kwargs or node.dyn_args or node.dyn_kwargs:
            raise Untranslatable("there is no rule for named arguments here")
        return [self.translate(argument) for argument in node.args]

    def _call(self, node: nodes.Call) -> Code:
        callee = dotted(node.node) if self._is_global(node.node) else None
        if callee in ("var", "env_var"):
            return self._variable(callee, node)
        if macro := self.own_macro(node.node):
            return self._macro_call(macro, node)
        if callee in ("ref", "source") and not node.kwargs and node.args:
            return Code(self._of_context(f"ref({self.translate(node.args[-1]).source})"), "string")
        if callee == "range":
            return Code(f"jinja.range({', '.join(argument.source for argument in self._positional(node))})")
        if self.function and (code := self._macro_builtin(callee, node)):
            return code
        if isinstance(node.node, nodes.Getattr):
            owner, method = node.node.node, node.node.attr
            if self.is_live(owner) or (method == "join" and isinstance(owner, nodes.Const)):
                known = {**rules.METHODS, **rules.MUTATORS} if self.function else rules.METHODS
                return rules.apply(known, "method", method, self.translate(owner), self._positional(node))
        if self.is_live(node.node):
            raise Untranslatable(f"there is no rule for calling `{dotted(node.node) or 'a computed macro'}`")
        return self.expand(node)

    def _macro_builtin(self, callee: str | None, node: nodes.Call) -> Code | None:
        if callee == "is_incremental":
            return Code(self._of_context("incremental()"), "boolean")
        if callee == "exceptions.raise_compiler_error" and node.args:
            return Code(f"jinja.fail({self.translate(node.args[0]).source})")
        if callee in ("log", "print", "exceptions.warn"):
            return self.text("")
        if callee == "namespace" and not node.args:
            fields = (f"{pair.key}: {self.translate(pair.value).source}" for pair in node.kwargs)
            return Code(f"{{ {', '.join(fields)} }}", compound=True)
        return None

    def _variable(self, function: str, node: nodes.Call) -> Code:
        if not node.args or self.is_live(node.args[0]):
            raise Untranslatable("the variable's name is computed")
        name = self._evaluate(node.args[0], {})
        defaults = [*node.args[1:], *(pair.value for pair in node.kwargs)]
        is_set = self.renderer.context[function].has_var(name)
        if not is_set:
            if not defaults:
                # Only reached in a branch that is off until the variable is set.
                return self.variables.with_default(name, None)
            if self.is_live(defaults[0]):
                return rules.binary("or", self.variables.with_default(name, None), self.translate(defaults[0]))
        value = self._evaluate(nodes.Call(node.node, node.args[:1], [], None, None) if is_set else defaults[0], {})
        if self.with_references(str(value)) != str(value):
            return self.literal(value)
        return self.variables.declare(name, value) if is_set else self.variables.with_default(name, value)

    def _macro_call(self, macro: Any, node: nodes.Call) -> Code:
        if self.expand_macros:
            return self.expand(node)
        function = self.library.function(macro, self)
        if node.dyn_args or (node.dyn_kwargs and self.is_live(node.dyn_kwargs)):
            raise Untranslatable("there is no rule for *args or **kwargs")
        named = {pair.key: self.translate(pair.value) for pair in node.kwargs}
        if node.dyn_kwargs:
            named |= {name: self.literal(value) for name, value in self._disguised(node.dyn_kwargs, {}).items()}
        arguments = [self.translate(argument).source for argument in node.args]
        arguments += [
            named[name].source if name in named else "undefined" for name in function.parameters[len(arguments) :]
        ]
        while arguments and arguments[-1] == "undefined":
            arguments.pop()
        if function.needs_context:
            self._of_context("")
            arguments.insert(0, "ctx")
        if self.function:
            self.function.calls.add(macro.unique_id)
        same_file = self.function is not None and self.function.module == function.module
        return Code(f"{function.name if same_file else function.path}({', '.join(arguments)})")

    def expand(self, node: nodes.Node) -> Code:
        """Have dbt evaluate `node`. The live arguments of a call pass through it and come out as holes."""
        stand_ins: dict[str, Any] = {}

        def disguised(argument: Any) -> Any:
            if not self.is_live(argument):
                return argument
            if isinstance(argument, nodes.List | nodes.Tuple):
                return nodes.List([disguised(item) for item in argument.items])
            name = f"_argument_{len(stand_ins)}"
            code = self.translate(argument)
            stand_ins[name] = Opaque(code, known_true=code.kind == "string")
            return nodes.Name(name, "load")

        if isinstance(node, nodes.Call):
            if any(extra and self.is_live(extra) for extra in (node.dyn_args, node.dyn_kwargs)):
                raise Untranslatable("there is no rule for *args or **kwargs")
            node = copy.copy(node)
            node.args = [disguised(argument) for argument in node.args]
            node.kwargs = [nodes.Keyword(pair.key, disguised(pair.value)) for pair in node.kwargs]
        return self.literal(self._disguised(node, stand_ins))

    def _disguised(self, node: nodes.Node, stand_ins: dict[str, Any]) -> Any:
        def disguise(name: str, value: Any) -> Opaque:
            code = self._setting(name) if name in (*SETTINGS, "target.name") else self.variables.declare(name, value)
            return Opaque(code, known_true=isinstance(value, str) and value != "")

        self.renderer.disguise = disguise
        try:
            return self._evaluate(node, stand_ins)
        finally:
            self.renderer.disguise = None

    def _evaluate(self, node: nodes.Node, stand_ins: dict[str, Any]) -> Any:
        if isinstance(node, nodes.Const):
            return node.value
        try:
            return self.renderer.evaluate(node, ChainMap(stand_ins, self.scope))
        except NodeError as error:
            raise Untranslatable(str(error)) from error

    def literal(self, value: Any) -> Code:
        if isinstance(value, Opaque):
            return code_of(value)
        if isinstance(value, Undefined):
            return Code("undefined", sql="")
        if isinstance(value, str | BaseRelation):
            sql = self.with_references(str(value))
            only_hole = javascript.HOLE.fullmatch(sql)
            if only_hole and javascript.HOLE_START not in str(value):
                return Code(javascript.hole_source(only_hole), "string")
            return self.text(sql)
        if value is None or isinstance(value, bool):
            return Code(json.dumps(value), "any" if value is None else "boolean", sql=str(value))
        if isinstance(value, int | float) and math.isfinite(value):
            return Code(repr(value), "number", compound=value < 0, sql=str(value))
        if isinstance(value, list | tuple | range):
            return Code(f"[{', '.join(self.literal(item).source for item in value)}]")
        if isinstance(value, dict):
            fields = (f"{javascript.key(str(name))}: {self.literal(item).source}" for name, item in value.items())
            return Code(f"{{ {', '.join(fields)} }}" if value else "{}", compound=True)
        raise Untranslatable(f"a {type(value).__name__} has no JavaScript form")


def is_resolver(macro: Any) -> bool:
    return macro.name in ("ref", "source")
