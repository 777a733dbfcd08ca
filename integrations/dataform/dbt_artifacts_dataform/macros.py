"""The project's macros as JavaScript functions, one file in includes/ for each file of macros."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from jinja2 import nodes

from . import javascript, rules
from .errors import Untranslatable
from .evaluator import Evaluator
from .expressions import Expressions, dotted, walk
from .functions import Function
from .javascript import Code
from .parsing import ParsedProject
from .rendering import ENVIRONMENT

DATAFORM_GLOBALS = {"assert", "database", "declare", "name", "notebook", "operate", "publish", "schema", "test"}


class MacroLibrary:
    def __init__(self, project: ParsedProject, evaluator: Evaluator) -> None:
        self.package = project.name
        self.macros = {
            key: macro for key, macro in project.manifest.macros.items() if macro.package_name == project.name
        }
        self.functions: dict[str, Function] = {}
        self.expanded: dict[str, str] = {}
        self._refused: dict[str, str] = {}
        self._evaluator = evaluator
        self._modules: dict[str, str] = {}
        for file in sorted({macro.original_file_path for macro in self.macros.values()}):
            # A function would hide another file's module of the same name.
            elsewhere = {macro.name for macro in self.macros.values() if macro.original_file_path != file}
            taken = DATAFORM_GLOBALS | elsewhere | set(self._modules.values())
            self._modules[file] = javascript.safe_name(PurePath(file).stem.lower(), taken)
        self.names = {macro.name for macro in self.macros.values()} | set(self._modules.values())

    def function(self, macro: Any, caller: Expressions) -> Function:
        """Translates the macro when it is first called."""
        key = macro.unique_id
        if key in self._refused:
            raise Untranslatable(self._refused[key])
        if key not in self.functions:
            self._refused[key] = f"{macro.name} calls itself"
            function = Function(self._modules[macro.original_file_path], javascript.safe_name(macro.name))
            try:
                FunctionWriter(replace(caller, function=function, names={}, scope={})).write(macro, function)
                self._evaluator.ask("define", module=function.module, name=function.name, source=function.source)
            except Untranslatable as error:
                self._refused[key] = str(error)
                raise
            del self._refused[key]
            self.functions[key] = function
        return self.functions[key]

    def called_in(self, texts: Iterable[str]) -> set[str]:
        paths = {path for text in texts for path in re.findall(r"(\w+\.\w+)\(", text)}
        return {key for key, function in self.functions.items() if function.path in paths}

    def with_callees(self, keys: Iterable[str]) -> set[str]:
        return {found for key in keys for found in (key, *self.with_callees(self.functions[key].calls))}

    def files(self, keys: set[str]) -> dict[str, str]:
        by_file: dict[str, list[str]] = {}
        for key in filter(keys.__contains__, self.macros):
            by_file.setdefault(self.functions[key].file, []).append(key)
        return {file: self._file(members) for file, members in by_file.items()}

    def _file(self, keys: list[str]) -> str:
        def documented(key: str) -> str:
            comment = "".join(f"// {line}".rstrip() + "\n" for line in self.macros[key].description.splitlines())
            return comment + self.functions[key].source

        exports = ", ".join(self.functions[key].name for key in keys)
        return "\n\n".join([*map(documented, keys), f"module.exports = {{ {exports} }};\n"])


def definition(macro: Any) -> nodes.Macro:
    found = ENVIRONMENT.parse(macro.macro_sql).find(nodes.Macro)
    assert isinstance(found, nodes.Macro)
    return found


def target_names(target: nodes.Node) -> list[str]:
    return [part.name for part in walk(target) if isinstance(part, nodes.Name)]


def pattern(target: nodes.Node, names: dict[str, Code]) -> str:
    """The left side of an assignment or a loop."""
    if isinstance(target, nodes.Tuple):
        return f"[{', '.join(pattern(item, names) for item in target.items)}]"
    if isinstance(target, nodes.NSRef):
        if target.name not in names:
            raise Untranslatable(f"{target.name} is not a namespace of this macro")
        return javascript.member(names[target.name].source, target.attr)
    return names[target_names(target)[0]].source


def without_elif(node: nodes.If) -> nodes.If:
    if not node.elif_:
        return node
    first, *rest = node.elif_
    return nodes.If(node.test, node.body, [], [nodes.If(first.test, first.body, rest, node.else_, lineno=first.lineno)])


def _returned(node: nodes.Node) -> nodes.Node | None:
    is_return = isinstance(node, nodes.Call) and dotted(node.node) == "return" and len(node.args) == 1
    return node.args[0] if isinstance(node, nodes.Call) and is_return else None


def _always_returns(body: Sequence[nodes.Node]) -> bool:
    def returns(statement: nodes.Node) -> bool:
        if isinstance(statement, nodes.If):
            return _always_returns(statement.body) and _always_returns(without_elif(statement).else_)
        return isinstance(statement, nodes.Output | nodes.ExprStmt) and any(
            map(_returned, statement.iter_child_nodes())
        )

    return any(map(returns, body))


def _assigned(body: Sequence[nodes.Node]) -> Iterator[str]:
    """The names that these statements set, outside the loops among them."""
    for statement in body:
        if isinstance(statement, nodes.Assign | nodes.AssignBlock):
            yield from target_names(statement.target)
        elif isinstance(statement, nodes.If):
            yield from _assigned([*statement.body, *statement.elif_, *statement.else_])


def _indent(lines: Iterable[str]) -> list[str]:
    # An entry may hold line breaks inside a template literal, which must stay as they are.
    return [f"  {line}" for line in lines]


@dataclass
class FunctionWriter:
    expressions: Expressions
    # The variable that collects the output; none where the macro returns a value instead.
    output: str | None = None

    def write(self, macro: Any, function: Function) -> None:
        tree = definition(macro)
        function.parameters = [argument.name for argument in tree.args]
        parameters = [self._bind(name) for name in function.parameters]
        for place, default in enumerate(tree.defaults, len(parameters) - len(tree.defaults)):
            parameters[place] += f" = {self.expressions.translate(default).source}"
        if _always_returns(tree.body):
            body = self.block(tree.body)
        elif len(tree.body) == 1 and isinstance(tree.body[0], nodes.Output):
            body = [f"return {self._text(tree.body[0].nodes)};"]
        else:
            self.output = self._fresh("sql")
            body = [f'let {self.output} = "";', *self.block(tree.body)]
            body += [] if body[-1].startswith("return ") else [f"return {self.output};"]
        signature = ", ".join(["ctx"] * function.needs_context + parameters)
        function.source = "\n".join([f"function {function.name}({signature}) {{", *_indent(body), "}"])

    def _fresh(self, wanted: str) -> str:
        names = self.expressions.names
        name = javascript.safe_name(wanted, self.expressions.library.names | {code.source for code in names.values()})
        # Under a key that no Jinja name can have, to keep it taken.
        names[f" {name}"] = Code(name)
        return name

    def _bind(self, name: str) -> str:
        self.expressions.names[name] = Code(self._fresh(name))
        return self.expressions.names[name].source

    def _declare(self, names: Iterable[str]) -> list[str]:
        new = [self._bind(name) for name in dict.fromkeys(names) if name not in self.expressions.names]
        return [f"let {', '.join(new)};"] if new else []

    def _text(self, parts: Sequence[nodes.Node]) -> str:
        return self.expressions.text("".join(self.expressions.translate(part).as_sql() for part in parts)).source

    def block(self, body: Sequence[nodes.Node]) -> list[str]:
        lines: list[str] = []
        for line in (line for statement in body for line in self._statement(statement)):
            is_blank = re.fullmatch(rf'{self.output} \+= ["`]\s+["`];', line)
            if not (is_blank and lines and lines[-1].split() == line.split()):
                lines.append(line)
            if line.startswith(("return ", "break;", "continue;")):
                break
        return lines

    def _statement(self, node: nodes.Node) -> list[str]:
        match node:
            case nodes.Output(nodes=parts):
                return self._output(parts)
            case nodes.ExprStmt(node=expression):
                return self._effect(expression)
            case nodes.Assign(target=target, node=value):
                return self._assign(target, self.expressions.translate(value).source)
            case nodes.AssignBlock(target=target, filter=None, body=[nodes.Output(nodes=parts)]):
                return self._assign(target, self._text(parts))
            case nodes.AssignBlock(target=target, filter=None, body=body):
                collector = self._fresh("text")
                lines = [f'let {collector} = "";', *replace(self, output=collector).block(body)]
                return [*lines, *self._assign(target, collector)]
            case nodes.If():
                return [*self._declare(_assigned([node])), *self._conditional(node)]
            case nodes.For(recursive=False, else_=[]):
                return self._loop(node)
            case nodes.Break() | nodes.Continue():
                return [f"{type(node).__name__.lower()};"]
        raise Untranslatable(f"there is no rule for a {type(node).__name__} statement")

    def _output(self, parts: Sequence[nodes.Node]) -> list[str]:
        end = next((place + 1 for place, part in enumerate(parts) if _returned(part)), None)
        if end is None and self.output:
            text = self._text(parts)
            return [] if text == '""' else [f"{self.output} += {text};"]
        return [line for part in parts[:end] if isinstance(part, nodes.Call) for line in self._effect(part)]

    def _effect(self, expression: nodes.Node) -> list[str]:
        if value := _returned(expression):
            return [f"return {self.expressions.translate(value).source};"]
        code = self.expressions.translate(expression)
        return [] if code.sql is not None else [f"{code.operand};"]

    def _assign(self, target: nodes.Node, value: str) -> list[str]:
        names = self.expressions.names
        if isinstance(target, nodes.Name) and target.name not in names:
            return [f"let {self._bind(target.name)} = {value};"]
        return [*self._declare(target_names(target)), f"{pattern(target, names)} = {value};"]

    def _conditional(self, node: nodes.If) -> list[str]:
        lines: list[str] = []
        otherwise = node.else_
        for branch in (node, *node.elif_):
            test = self.expressions.translate(branch.test)
            if rules.constant(test):
                otherwise = branch.body
                break
            if rules.constant(test) is None:
                opening = f"{'} else if' if lines else 'if'} ({rules.condition(test).source}) {{"
                lines += [opening, *_indent(self.block(branch.body))]
        if not lines:
            return self.block(otherwise)
        return [*lines, *(["} else {", *_indent(self.block(otherwise))] if otherwise else []), "}"]

    def _loop(self, node: nodes.For) -> list[str]:
        items = f"jinja.list({self.expressions.translate(node.iter).source})"
        inner = replace(self, expressions=self.expressions.nested())
        names = inner.expressions.names
        for name in target_names(node.target):
            inner._bind(name)
        target = pattern(node.target, names)
        if node.test:
            items += f".filter(({target}) => {rules.condition(inner.expressions.translate(node.test)).source})"
        # What a Jinja loop sets is forgotten after each round.
        outer = {name: names[name] for name in _assigned(node.body) if name in names}
        copies = [f"let {inner._bind(name)} = {code.source};" for name, code in outer.items()]
        if any(dotted(part) == "loop" for statement in node.body for part in walk(statement)):
            collection, index = self._fresh("items"), inner._fresh("index")
            names[f" {collection}"] = Code(collection)
            names.update(rules.loop_attributes(index, collection))
            head = [f"const {collection} = {items};", f"for (const [{index}, {target}] of {collection}.entries()) {{"]
        else:
            head = [f"for (const {target} of {items}) {{"]
        return [*head, *_indent([*copies, *inner.block(node.body)]), "}"]
