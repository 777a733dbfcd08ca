"""`*` stands for dbt_utils.star only in a select list, and only where it covers the same table."""

from .sql_text import words
from .stand_ins import Star, StarLog

END_OF_FROM = {"where", "group", "having", "qualify", "window", "order", "limit", "union", "intersect", "except", ";"}
CLAUSES = END_OF_FROM - {"except"} | {"select", "from"}


def are_exact(marked_sql: str, stars: list[Star]) -> bool:
    code = [(depth, text.lower()) for depth, text in words(marked_sql)]
    for index, star in enumerate(stars):
        places = [place for place, (_, text) in enumerate(code) if StarLog.mark(index) in text.split(".")]
        if not places or not all(_is_exact(code, place, star) for place in places):
            return False
    return True


def _is_exact(code: list[tuple[int, str]], place: int, star: Star) -> bool:
    before = _same_level(code[place::-1])[1:]
    after = _same_level(code[place:])[1:]
    if not before or before[0] not in ("select", "distinct", "all", ",") or "from" not in after:
        return False
    if next((text for text in before if text in CLAUSES), None) != "select" or after[0] not in (",", "from"):
        return False
    tables = after[after.index("from") + 1 :]
    tables = tables[: next((end for end, text in enumerate(tables) if text in END_OF_FROM), None)]
    tables = [text for text in tables if text != "as"]
    names = _names_for(star.relation.lower(), [text for _, text in code])
    if star.alias is None:
        return len(tables) in (1, 2) and tables[0] in names
    alias = str(star.alias).lower()
    return any(
        text == alias and (tables[at - 1] in names or (alias in names and (at == 0 or tables[at - 1] in ("join", ","))))
        for at, text in enumerate(tables)
    )


def _same_level(code: list[tuple[int, str]]) -> list[str]:
    """The words as deep as the first, up to the bracket that encloses them."""
    level, found = code[0][0], []
    for depth, text in code:
        if depth < level:
            break
        if depth == level:
            found.append(text)
    return found


def _names_for(relation: str, code: list[str]) -> set[str]:
    """The relation, and each CTE that is just `select * from` it."""
    body = ["as", "(", "select", "*", "from", relation, ")"]
    return {relation} | {name for at, name in enumerate(code) if code[at + 1 : at + 1 + len(body)] == body}
