"""Jinja's operators, filters, tests and methods in JavaScript. Each is keyed by name and number of arguments.

In a pattern, {0} is the subject and {1}, {2} are the arguments.
"""

import re
from collections.abc import Mapping, Sequence

from .errors import Untranslatable
from .javascript import Code, Kind

Rules = Mapping[tuple[str, int], tuple[str, Kind]]

FILTERS: Rules = {
    ("abs", 0): ("Math.abs({0})", "number"),
    ("count", 0): ("jinja.list({0}).length", "number"),
    ("d", 1): ("({0} === undefined ? {1} : {0})", "any"),
    ("default", 1): ("({0} === undefined ? {1} : {0})", "any"),
    ("first", 0): ("jinja.list({0})[0]", "any"),
    ("int", 0): ("jinja.int({0})", "number"),
    ("int", 1): ("jinja.int({0}, {1})", "number"),
    ("items", 0): ("Object.entries({0})", "any"),
    ("join", 0): ('jinja.list({0}).join("")', "string"),
    ("join", 1): ("jinja.list({0}).join({1})", "string"),
    ("last", 0): ("jinja.list({0}).pop()", "any"),
    ("length", 0): ("jinja.list({0}).length", "number"),
    ("list", 0): ("jinja.list({0})", "any"),
    ("lower", 0): ("jinja.str({0}).toLowerCase()", "string"),
    ("replace", 2): ("jinja.str({0}).split({1}).join({2})", "string"),
    ("string", 0): ("jinja.str({0})", "string"),
    ("trim", 0): ("jinja.str({0}).trim()", "string"),
    ("upper", 0): ("jinja.str({0}).toUpperCase()", "string"),
}

TESTS: Rules = {
    ("boolean", 0): ('(typeof {0} === "boolean")', "boolean"),
    ("defined", 0): ("({0} !== undefined)", "boolean"),
    ("even", 0): ("({0} % 2 === 0)", "boolean"),
    ("false", 0): ("({0} === false)", "boolean"),
    ("iterable", 0): ('(typeof {0} === "string" || Array.isArray({0}) || jinja.isMapping({0}))', "boolean"),
    ("mapping", 0): ("jinja.isMapping({0})", "boolean"),
    ("none", 0): ("({0} === null)", "boolean"),
    ("number", 0): ('(typeof {0} === "number")', "boolean"),
    ("odd", 0): ("({0} % 2 !== 0)", "boolean"),
    ("string", 0): ('(typeof {0} === "string")', "boolean"),
    ("true", 0): ("({0} === true)", "boolean"),
    ("undefined", 0): ("({0} === undefined)", "boolean"),
}

METHODS: Rules = {
    ("endswith", 1): ("{0}.endsWith({1})", "boolean"),
    ("get", 1): ("jinja.get({0}, {1})", "any"),
    ("get", 2): ("jinja.get({0}, {1}, {2})", "any"),
    ("items", 0): ("Object.entries({0})", "any"),
    ("join", 1): ("jinja.list({1}).join({0})", "string"),
    ("keys", 0): ("Object.keys({0})", "any"),
    ("lower", 0): ("{0}.toLowerCase()", "string"),
    ("replace", 2): ("{0}.split({1}).join({2})", "string"),
    ("split", 1): ("{0}.split({1})", "any"),
    ("startswith", 1): ("{0}.startsWith({1})", "boolean"),
    ("strip", 0): ("{0}.trim()", "string"),
    ("upper", 0): ("{0}.toUpperCase()", "string"),
    ("values", 0): ("Object.values({0})", "any"),
}

MUTATORS: Rules = {
    ("append", 1): ("{0}.push({1})", "any"),
    ("extend", 1): ("{0}.push(...{1})", "any"),
    ("update", 1): ("Object.assign({0}, {1})", "any"),
}

COMPARISONS = {"eq": "===", "ne": "!==", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<="}


def apply(rules: Rules, what: str, name: str, subject: Code, arguments: Sequence[Code]) -> Code:
    if (name, len(arguments)) not in rules:
        raise Untranslatable(f"there is no rule for the {what} `{name}`")
    pattern, kind = rules[name, len(arguments)]
    if subject.kind == "string":
        pattern = pattern.replace("jinja.str({0})", "{0}")
    compound = pattern.startswith("(")
    first = f"({subject.source})" if subject.source[0].isdigit() else subject.operand
    source = pattern.format(first, *(argument.operand for argument in arguments))
    return Code(source[1:-1] if compound else source, kind, compound)


def constant(code: Code) -> bool | None:
    """Whether it is true, if that is known before it runs."""
    if code.source in ("false", "null", "undefined", "0", '""', "[]", "{}"):
        return False
    return True if re.fullmatch(r'true|[1-9]\d*|"[^"]+"', code.source) else None


def condition(code: Code) -> Code:
    """An empty list is false in Jinja and true in JavaScript."""
    return Code(f"jinja.truthy({code.source})", "boolean") if code.kind == "any" else code


def negation(code: Code) -> Code:
    if (is_true := constant(code)) is not None:
        return Code("false" if is_true else "true", "boolean", sql=str(not is_true))
    if code.kind == "boolean" and (plain := re.fullmatch(r"([\w.]+|\([\w.? ]+\)) === ([\w. -]+)", code.source)):
        return Code(f"{plain[1]} !== {plain[2]}", "boolean", compound=True)
    return Code(f"!{condition(code).operand}", "boolean")


def comparison(operator: str, left: Code, right: Code) -> Code:
    if operator in ("in", "notin"):
        return Code(f"{'!' * (operator == 'notin')}jinja.contains({right.source}, {left.source})", "boolean")
    if operator in ("eq", "ne") and left.kind == right.kind == "any":
        return Code(f"{'!' * (operator == 'ne')}jinja.equal({left.source}, {right.source})", "boolean")
    return Code(f"{left.operand} {COMPARISONS[operator]} {right.operand}", "boolean", compound=True)


def binary(operator: str, left: Code, right: Code) -> Code:
    kind: Kind = left.kind if left.kind == right.kind else "any"
    if operator in ("and", "or"):
        if (is_true := constant(left)) is not None:
            return right if is_true == (operator == "and") else left
        if left.kind == "any":
            return Code(f"jinja.{operator}({left.source}, () => {right.operand})")
        return Code(f"{left.operand} {'&&' if operator == 'and' else '||'} {right.operand}", kind, compound=True)
    if operator == "+":
        if left.kind == right.kind == "any":
            return Code(f"jinja.add({left.source}, {right.source})")
        is_text = "string" in (left.kind, right.kind)
        return Code(f"{left.operand} + {right.operand}", "string" if is_text else "number", compound=True)
    if left.kind == "string":
        if operator != "*":
            raise Untranslatable(f"there is no rule for `{operator}` on a string")
        return Code(f"{left.operand}.repeat({right.source})", "string")
    if operator == "//":
        return Code(f"Math.floor({left.operand} / {right.operand})", "number")
    if operator == "%":
        return Code(f"jinja.modulo({left.source}, {right.source})", "number")
    return Code(f"{left.operand} {operator} {right.operand}", "number", compound=True)


def choice(test: Code, yes: Code, no: Code) -> Code:
    if (is_true := constant(test)) is not None:
        return yes if is_true else no
    kind: Kind = yes.kind if yes.kind == no.kind else "any"
    return Code(f"{condition(test).operand} ? {yes.operand} : {no.operand}", kind, compound=True)


def loop_attributes(index: str, items: str) -> dict[str, Code]:
    return {
        "loop.index0": Code(index, "number"),
        "loop.index": Code(f"{index} + 1", "number", compound=True),
        "loop.length": Code(f"{items}.length", "number"),
        "loop.first": Code(f"{index} === 0", "boolean", compound=True),
        "loop.last": Code(f"{index} === {items}.length - 1", "boolean", compound=True),
    }
