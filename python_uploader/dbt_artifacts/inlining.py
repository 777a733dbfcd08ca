"""Writes the package's models into a query, down to the log, so that it needs none of them built or up to date."""

from collections.abc import Callable

MARK = "\0"


def placeholder(model: str) -> str:
    """What stands for another model in a model's SQL."""
    return f"{MARK}{model}{MARK}"


class InlinedModels:
    """The CTEs of one query. `sql_of` gives a model's SQL, with placeholders."""

    def __init__(self, sql_of: Callable[[str], str]) -> None:
        self._sql_of = sql_of
        self._ctes: list[str] = []

    def ref(self, model: str) -> str:
        """Each use gets a copy, as of a view: Postgres works out all of a CTE that is used twice, before any filter."""
        parts = self._sql_of(model).split(MARK)
        parts[1::2] = map(self.ref, parts[1::2])
        name = f"{model}_{len(self._ctes)}"
        self._ctes.append(f"{name} as (\n{''.join(parts).strip()}\n)")
        return name

    def before(self, select: str) -> str:
        return "with " + ",\n".join(self._ctes) + f"\n{select}" if self._ctes else select
