"""One Jinja template, such as a model or a hook, to SQL with holes. Each hole is checked against dbt as it is made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jinja2 import Undefined, nodes
from jinja2.runtime import LoopContext

from . import javascript, rules
from .errors import NodeError, Untranslatable
from .expressions import Expressions, dotted, walk
from .javascript import Code
from .macros import pattern, target_names, without_elif

MUTATING_METHODS = {"append", "extend", "update", "insert", "pop", "remove", "clear", "sort", "setdefault", "reverse"}
LOOP_NAMES = ("loop.index0", "loop.index", "loop.length", "loop.first", "loop.last")


def _mutates(node: nodes.Node) -> bool:
    return any(
        isinstance(part, nodes.NSRef) or (isinstance(part, nodes.Getattr) and part.attr in MUTATING_METHODS)
        for part in walk(node)
    )


@dataclass
class TemplateTranslator:
    expressions: Expressions
    # Raises Untranslatable unless the SQL with holes (first) comes out as dbt's SQL (second).
    check: Callable[[str, str], None]
    differences: list[str] = field(default_factory=list)
    # The variables that some line keeps today's value of.
    fixed: set[str] = field(default_factory=set)
    # In a JavaScript loop, where nothing may keep the first item's value; in a branch that today's variables turn off.
    in_loop: bool = False
    turned_off: bool = False

    def block(self, body: Sequence[nodes.Node]) -> str:
        return "".join(map(self._statement, body))

    def _nested(self, **changes: bool) -> "TemplateTranslator":
        return replace(self, expressions=self.expressions.nested(), **changes)  # type: ignore[arg-type]

    def _statement(self, node: nodes.Node) -> str:
        match node:
            case nodes.Output(nodes=parts):
                return "".join(map(self._output, parts))
            case nodes.If():
                return self._conditional(without_elif(node))
            case nodes.For(recursive=False, test=None, else_=[]) if not (
                node.find(nodes.Break) or node.find(nodes.Continue)
            ):
                return self._loop(node)
            case nodes.Assign(target=nodes.Name(name=name), node=value) if not _mutates(value):
                return self._assign(node, name, lambda: self._value(value))
            case nodes.AssignBlock(target=nodes.Name(name=name), filter=None, body=body) if not _mutates(node):
                return self._assign(node, name, lambda: self.expressions.text(self._nested().block(body)))
        return self._expanded(node, "there is no rule for this statement")

    def _run(self, node: nodes.Node) -> tuple[str, list[str]]:
        """dbt's text for a statement, and the variables that it read."""
        renderer = self.expressions.renderer
        renderer.variables_read.clear()
        return renderer.run([node], self.expressions.scope), list(renderer.variables_read)

    def _expanded(self, node: nodes.Node, reason: str) -> str:
        text, variables = self._run(node)
        self._note_expansion(node, variables, reason)
        # What it set or changed now has dbt's value only.
        for part in walk(node):
            if isinstance(part, nodes.Name) and (part.ctx == "store" or _mutates(node)):
                self.expressions.names.pop(part.name, None)
        return self.expressions.with_references(text)

    def _note_expansion(self, node: nodes.Node, variables: Sequence[str], reason: str) -> None:
        macros = self._note_macros(node, reason)
        live = filter(None, map(self.expressions.live_name, walk(node)))
        fixed = [name for name in dict.fromkeys([*variables, *live]) if name not in macros]
        if fixed and self.in_loop:
            raise Untranslatable(reason)
        if fixed:
            self.fixed.update(fixed)
            self.differences.append(f"line {node.lineno} keeps today's value of {', '.join(fixed)}: {reason}")

    def _macros_in(self, node: nodes.Node) -> dict[str, Any]:
        calls = (part.node for part in walk(node) if isinstance(part, nodes.Call))
        return {macro.name: macro for macro in filter(None, map(self.expressions.own_macro, calls))}

    def _note_macros(self, node: nodes.Node, reason: str) -> set[str]:
        macros = self._macros_in(node)
        for name, macro in macros.items():
            self.expressions.library.expanded.setdefault(macro.unique_id, reason)
            self.differences.append(f"the macro {name} is expanded in place: {reason}")
        return set(macros)

    def _output(self, expression: nodes.Node) -> str:
        if isinstance(expression, nodes.TemplateData):
            return expression.data
        statement = nodes.Output([expression], lineno=expression.lineno)
        if isinstance(expression, nodes.Call) and dotted(expression.node) == "config":
            return self._expanded(statement, "config is settled when the project is converted")
        if _mutates(expression):
            return self._expanded(statement, "it changes a list or a dictionary")
        try:
            text, variables = self._run(statement)
        except NodeError:
            # As in {% if var('x', none) %} {{ var('x') }}. No macro is let through unchecked.
            if self.turned_off and not self._macros_in(expression):
                return self.expressions.translate(expression).as_sql()
            raise
        if not variables and not self.expressions.is_live(expression):
            return self.expressions.with_references(text)

        reasons: list[str] = []
        for expand_macros in (False, True):
            try:
                sql = replace(self.expressions, expand_macros=expand_macros).translate(expression).as_sql()
                self.check(sql, text)
            except Untranslatable as error:
                reasons.append(str(error))
                continue
            if reasons:
                self._note_macros(expression, reasons[0])
            return sql
        self._note_expansion(statement, variables, reasons[0])
        return self.expressions.with_references(text)

    def _value(self, expression: nodes.Node) -> Code | None:
        _, variables = self._run(nodes.ExprStmt(expression))
        return self.expressions.translate(expression) if variables or self.expressions.is_live(expression) else None

    def _assign(self, node: nodes.Node, name: str, value: Callable[[], Code | None]) -> str:
        """A name that is set to something live is replaced by its expression wherever it is used."""
        try:
            code = value()
        except Untranslatable as error:
            return self._expanded(node, str(error))
        self._run(node)
        self.expressions.names.pop(name, None)
        if code is not None and (code.sql is None or javascript.HOLE_START in code.sql):
            self.expressions.names[name] = code
        return ""

    def _whole_or_by_dbt(
        self, node: nodes.Node, head: nodes.Node, whole: Callable[[Any], str]
    ) -> tuple[str | None, Any]:
        """The statement in JavaScript if its head is live and that works out, and dbt's value for the head."""
        renderer = self.expressions.renderer
        renderer.variables_read.clear()
        value = renderer.evaluate(head, self.expressions.scope)
        variables = list(renderer.variables_read)
        if variables or self.expressions.is_live(head):
            noted = len(self.differences)
            try:
                if _mutates(node):
                    raise Untranslatable("it changes a list or a dictionary")
                return whole(value), value
            except (Untranslatable, NodeError) as error:
                del self.differences[noted:]
                self._note_expansion(head, variables, str(error))
        return None, value

    def _checked(self, node: nodes.Node, sql: str) -> str:
        if not self.turned_off:
            self.check(sql, self._nested()._run(node)[0])
        return sql

    def _conditional(self, node: nodes.If) -> str:
        sql, is_true = self._whole_or_by_dbt(node, node.test, lambda value: self._both_branches(node, bool(value)))
        return self.block(node.body if is_true else node.else_) if sql is None else sql

    def _both_branches(self, node: nodes.If, is_true: bool) -> str:
        test = self.expressions.translate(node.test)
        if rules.constant(test) is not None:
            return self.block(node.body if is_true else node.else_)
        yes = self._nested(turned_off=self.turned_off or not is_true)
        no = self._nested(turned_off=self.turned_off or is_true)
        texts = yes.block(node.body), no.block(node.else_)
        chosen = rules.choice(test, *map(self._printed, texts))
        sql = self._checked(node, max(texts) if texts[0].strip() == texts[1].strip() == "" else chosen.as_sql())
        stored = {part.name for part in node.find_all(nodes.Name) if part.ctx == "store"}
        merged = {name: rules.choice(test, yes._code_for(name), no._code_for(name)) for name in stored}
        self.expressions.scope.update((yes if is_true else no).expressions.scope)
        self.expressions.names.update(merged)
        return sql

    def _printed(self, sql: str) -> Code:
        """An elif is one hole, and reads better without a template around it."""
        only_hole = javascript.HOLE.fullmatch(sql)
        return Code(javascript.hole_source(only_hole), compound=True) if only_hole else self.expressions.text(sql)

    def _code_for(self, name: str) -> Code:
        expressions = self.expressions
        return expressions.names.get(name) or expressions.literal(expressions.scope.get(name, Undefined()))

    def _loop(self, node: nodes.For) -> str:
        sql, items = self._whole_or_by_dbt(node, node.iter, lambda value: self._mapped(node, value))
        if sql is not None:
            return sql
        return "".join(self._round(node, *step).block(node.body) for step in LoopContext(items, Undefined))

    def _round(self, node: nodes.For, item: Any, loop: LoopContext) -> "TemplateTranslator":
        inner = self._nested()
        inner.expressions.scope.update(loop=loop, _item=item)
        inner._run(nodes.Assign(node.target, nodes.Name("_item", "load")))
        for name in (*target_names(node.target), *LOOP_NAMES):
            inner.expressions.names.pop(name, None)
        return inner

    def _mapped(self, node: nodes.For, items: Any) -> str:
        collection = self.expressions.translate(node.iter)
        # The body is translated once, with dbt following along on the first item, or on a sample.
        items = list(items) or ["sample"]
        inner = replace(self._round(node, *next(LoopContext(items, Undefined))), in_loop=True)
        names = inner.expressions.names
        taken = self.expressions.library.names | {"name", "schema", "database"}
        taken |= {word for code in names.values() for word in javascript.IDENTIFIER.findall(code.source)}
        for name in target_names(node.target):
            names[name] = Code(javascript.safe_name(name, taken))
            taken.add(names[name].source)
        parameters = [pattern(node.target, names)]
        if any(dotted(part) == "loop" for part in walk(node)):
            parameters += [javascript.safe_name(name, taken) for name in ("index", "items")]
            names.update(rules.loop_attributes(*parameters[1:]))

        def each(sql: str) -> str:
            return f"({', '.join(parameters)}) => {javascript.template(sql)}"

        known = self.expressions.literal(items).source
        inner.check = lambda sql, text: self.check(javascript.hole(f"({each(sql)})({known}[0], 0, {known})"), text)
        source = f'jinja.list({collection.source}).map({each(inner.block(node.body))}).join("")'
        return self._checked(node, javascript.hole(source))
