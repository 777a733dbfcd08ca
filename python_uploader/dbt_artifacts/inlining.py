"""Writes the package's models into a query, down to the log, so that it needs none of them built or up to date."""

from collections.abc import Callable

MARK = "\0"


def placeholder(model: str) -> str:
    """What stands for another model, or a table of the log, in a model's SQL."""
    return f"{MARK}{model}{MARK}"


def with_models(select: str, sql_of: Callable[[str], str]) -> str:
    """`select` with a CTE for each placeholder, at any depth. Each is worked out once, however often it is used."""
    ctes: dict[str, str] = {}

    def resolve(sql: str) -> str:
        parts = sql.split(MARK)
        for name in parts[1::2]:
            if name not in ctes:
                ctes[name] = resolve(sql_of(name))
        parts[1::2] = (f"cte_{name}" for name in parts[1::2])
        return "".join(parts).strip()

    select = resolve(select)
    if not ctes:
        return select
    listed = ",\n".join(f"cte_{name} as (\n{sql}\n)" for name, sql in ctes.items())
    return f"with {listed}, {select[4:]}" if select.startswith("with") else f"with {listed}\n{select}"
