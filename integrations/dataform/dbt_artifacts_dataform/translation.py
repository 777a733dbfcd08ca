"""Everything that one node's templates become: SQL for Dataform, and beside it what dbt compiles."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass

from . import javascript
from .errors import NodeError, Untranslatable
from .evaluator import Evaluator
from .expressions import Expressions
from .macros import MacroLibrary
from .parsing import ParsedProject
from .relations import Relations
from .rendering import ENVIRONMENT, Renderer
from .settings import Settings
from .sql_text import same_sql, tidy, tokens, without_final_semicolon
from .templates import TemplateTranslator
from .variables import Variables


@dataclass(frozen=True)
class Shared:
    """What the conversions of all nodes have in common."""

    project: ParsedProject
    settings: Settings
    relations: Relations
    variables: Variables
    library: MacroLibrary
    evaluator: Evaluator


@dataclass(frozen=True)
class Sql:
    # With holes, for the SQLX file.
    code: str
    # What dbt compiles, with tables spelt as Dataform spells them: from scratch, and in an incremental run.
    full: str
    incremental: str

    @classmethod
    def plain(cls, text: str) -> "Sql":
        return cls(text, text, text)

    def wrapped(self, wrap: Callable[[str], str]) -> "Sql":
        return Sql(wrap(self.code), wrap(self.full), wrap(self.incremental))


def when_incremental(incremental: str, full: str) -> str:
    if not incremental:
        return javascript.hole(f"when(!incremental(), {javascript.template(full)})")
    branches = ", ".join(map(javascript.template, filter(None, (incremental, full))))
    return javascript.hole(f"when(incremental(), {branches})")


class Translation:
    def __init__(self, shared: Shared, node: object) -> None:
        self.shared = shared
        self.renderer = Renderer(shared.project, shared.relations, node)
        self.key: str = self.renderer.node.unique_id
        self.table = shared.relations.tables[self.key]
        self.differences = self.renderer.differences

    def expressions(self) -> Expressions:
        return Expressions(self.renderer, self.shared.relations, self.shared.variables, self.shared.library)

    def translate(self, source: str, *, incremental: bool = False) -> Sql:
        source = source.removeprefix("\ufeff")
        modes = (False, True) if incremental else (False,)
        codes, compiled = zip(*(self._branch(source, mode) for mode in modes), strict=True)
        code = codes[0] if codes[0] == codes[-1] else self._merge(codes, compiled)
        return Sql(code, self.in_dataform_spelling(compiled[0]), self.in_dataform_spelling(compiled[-1]))

    def in_dataform_spelling(self, sql: str) -> str:
        relations = self.shared.relations
        return relations.replace(sql, self.renderer.named, lambda key: str(relations.tables[key]))

    def _branch(self, source: str, incremental: bool) -> tuple[str, str]:
        renderer, expressions = self.renderer, self.expressions()
        renderer.incremental = incremental
        renderer.variables_read.clear()
        compiled = without_final_semicolon(renderer.render(source))
        if javascript.HOLE_START in compiled:
            raise NodeError("its SQL holds the noncharacter U+FDD0")
        strings = (text for kind, text in tokens(compiled) if kind == "string")
        if any(self.in_dataform_spelling(text) != text for text in strings):
            self.differences.append("a table's name inside a string is now spelt `project.dataset.table`")

        if "{" in source:
            tree = ENVIRONMENT.parse(source)
            translator = TemplateTranslator(expressions, self.check)
            try:
                if renderer.variables_read or expressions.is_live(tree):
                    code = tidy(without_final_semicolon(expressions.with_references(translator.block(tree.body))))
                    self.check(code, compiled)
                    self.differences += translator.differences
                    return code, compiled
            except (Untranslatable, NodeError) as error:
                self.differences.append(f"dbt expanded the whole template, with today's variables: {error}")
        return tidy(expressions.with_references(compiled)), compiled

    def check(self, code: str, compiled: str) -> None:
        """Raises Untranslatable unless Node.js makes dbt's SQL of `code`."""
        produced = self.shared.evaluator.ask(
            "evaluate",
            source=javascript.template(code),
            table=self.table,
            # Dataform's incremental() is missing in an assertion, and in a snapshot is not what dbt means by it.
            incremental=self.renderer.incremental if self.renderer.node.resource_type == "model" else None,
            vars=self.shared.variables.values,
        )
        if not same_sql(produced, self.in_dataform_spelling(compiled)):
            raise Untranslatable("its JavaScript gives other SQL than dbt does")

    def _merge(self, codes: tuple[str, ...], compiled: tuple[str, ...]) -> str:
        """One text for both branches, with when() around only the lines that differ."""
        full, incremental = (code.split("\n") for code in codes)
        lines = []
        for change, *ends in difflib.SequenceMatcher(None, full, incremental, autojunk=False).get_opcodes():
            before, after = "\n".join(full[ends[0] : ends[1]]), "\n".join(incremental[ends[2] : ends[3]])
            if change == "equal":
                lines.append(before)
            elif before.strip() or after.strip():
                lines.append(when_incremental(after, before))
        merged = "\n".join(lines)
        try:
            for self.renderer.incremental, expected in zip((False, True), compiled, strict=True):
                self.check(merged, expected)
        except Untranslatable:
            # The branches part inside a string or a comment.
            return when_incremental(codes[1], codes[0])
        return merged
