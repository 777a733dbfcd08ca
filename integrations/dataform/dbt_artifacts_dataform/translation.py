"""Everything that one node's templates become: SQL for Dataform, and beside it what dbt compiles."""

import difflib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from . import javascript
from .catalog import Catalog
from .errors import NodeError, Untranslatable
from .evaluator import Evaluator
from .expressions import Expressions
from .macros import MacroLibrary
from .parsing import ParsedProject
from .relations import BUILT, Relations
from .rendering import ENVIRONMENT, Renderer
from .run_context import Run
from .settings import Settings
from .sql_text import names_dataset, same_sql, tidy, tokens, without_final_semicolon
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
    catalog: Catalog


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
        self.renderer = Renderer(shared.project, shared.relations, shared.catalog, node)
        self.key: str = self.renderer.node.unique_id
        self.table = shared.relations.tables[self.key]
        self.differences = self.renderer.differences
        self.fixed_datasets: set[str] = set()

    def expressions(self) -> Expressions:
        return Expressions(self.renderer, self.shared.relations, self.shared.variables, self.shared.library)

    def translate(self, source: str, *, incremental: bool = False) -> Sql:
        source = source.removeprefix("\ufeff")
        config = self.renderer.node.config
        # A protected table is built from scratch only when it does not exist.
        from_scratch = Run(is_full_refresh=incremental and config.full_refresh is not False)
        runs = (from_scratch, Run(is_incremental=True)) if incremental else (from_scratch,)
        self.renderer.flags_read.clear()
        codes, compiled = zip(*(self._branch(source, run) for run in runs), strict=True)
        code = codes[0] if codes[0] == codes[-1] else self._merge(codes, compiled, runs)
        self._note_other_runs(source, dict(zip(runs, compiled, strict=True)))
        self._note_fixed_datasets(source, code)
        return Sql(code, self.in_dataform_spelling(compiled[0]), self.in_dataform_spelling(compiled[-1]))

    def _note_other_runs(self, source: str, compiled: dict[Run, str]) -> None:
        """Those that dbt tells apart, and Dataform does not."""
        others = []
        for run, sql in compiled.items():
            if "which" in self.renderer.flags_read:
                others.append((replace(run, is_build=True), sql, "under `dbt build`"))
            if "full_refresh" in self.renderer.flags_read and not run.is_incremental:
                when = "on its first run, if that is no full refresh" if run.is_full_refresh else "with --full-refresh"
                others.append((replace(run, is_full_refresh=not run.is_full_refresh), sql, when))
        for self.renderer.run_kind, sql, when in others:
            with suppress(NodeError):
                if same_sql(without_final_semicolon(self.renderer.render(source)), sql):
                    continue
            self.differences.append(f"dbt sends other SQL {when}, which Dataform cannot tell")

    def _note_fixed_datasets(self, source: str, code: str) -> None:
        relations = self.shared.relations
        built = {
            relations.tables[key].dataset for key in self.renderer.named if relations.nodes[key].resource_type in BUILT
        }
        for dataset in sorted(built | {self.shared.settings.dataset}):
            if names_dataset(javascript.HOLE.sub("", code), dataset):
                self.fixed_datasets.add(dataset)
                if not names_dataset(source, dataset):
                    self.differences.append(
                        f"it names the dataset {dataset} in plain text, which follows no --schema-suffix"
                    )

    def in_dataform_spelling(self, sql: str) -> str:
        relations = self.shared.relations
        return relations.replace(sql, self.renderer.named, lambda key: str(relations.tables[key]))

    def _branch(self, source: str, run: Run) -> tuple[str, str]:
        renderer, expressions = self.renderer, self.expressions()
        renderer.run_kind = run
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
                    if run.is_incremental:
                        self._refuse_half_fixed(code, translator.fixed)
                    self.differences += translator.differences
                    return code, compiled
            except (Untranslatable, NodeError) as error:
                self.differences.append(f"dbt expanded the whole template, with today's variables: {error}")
        return tidy(expressions.with_references(compiled)), compiled

    def _refuse_half_fixed(self, code: str, fixed: set[str]) -> None:
        """A query that followed a variable, beside a list of partitions that did not, would double or lose rows."""
        library = self.shared.library
        holes = [javascript.hole_source(hole) for hole in javascript.HOLE.finditer(code)]
        functions = [library.functions[key].source for key in library.with_callees(library.called_in(holes))]
        if both := sorted(fixed & self.shared.variables.read_in([*holes, *functions]).keys()):
            raise Untranslatable(f"one part of it cannot follow {', '.join(both)}, so none does")

    def check(self, code: str, compiled: str) -> None:
        """Raises Untranslatable unless Node.js makes dbt's SQL of `code`."""
        produced = self.shared.evaluator.ask(
            "evaluate",
            source=javascript.template(code),
            table=self.table,
            # Dataform's incremental() is missing in an assertion, and in a snapshot is not what dbt means by it.
            incremental=self.renderer.run_kind.is_incremental if self.renderer.node.resource_type == "model" else None,
            vars=self.shared.variables.values,
        )
        if not same_sql(produced, self.in_dataform_spelling(compiled)):
            raise Untranslatable("its JavaScript gives other SQL than dbt does")

    def _merge(self, codes: tuple[str, ...], compiled: tuple[str, ...], runs: tuple[Run, ...]) -> str:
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
            for self.renderer.run_kind, expected in zip(runs, compiled, strict=True):
                self.check(merged, expected)
        except Untranslatable:
            # The branches part inside a string or a comment.
            return when_incremental(codes[1], codes[0])
        return merged
