"""Generic and singular tests. A Dataform assertion is a view that must be empty."""

from .actions import Action, Entry
from .models import documentation
from .sql_text import words
from .translation import Translation

ANY_ROW = ("!=0", "<>0", ">0")


def convert_test(translation: Translation, entry: Entry) -> Action:
    node = translation.renderer.node
    config = node.config
    # Asked to store failures, tests select named columns, as a view must, where they would `select 1`.
    config.store_failures = True
    query = translation.translate(node.raw_code)
    action = Action({"type": "assertion", **documentation(node, entry)})

    only_warns = config.severity.lower() == "warn"
    threshold = config.warn_if if only_warns else config.error_if
    if only_warns:
        entry.differences.append("an assertion cannot merely warn: it fails, and has the tag `warn`")
        action.config["tags"] = sorted({*action.config.get("tags", []), "warn"})
    elif config.warn_if != threshold:
        entry.differences.append(f"it fails at `{threshold}` as before, but no longer warns at `{config.warn_if}`")

    counts_rows = config.fail_calc.replace(" ", "").lower() == "count(*)" and threshold.replace(" ", "") in ANY_ROW
    if counts_rows and _can_be_a_view(query.full):
        action.query = query
    else:
        limit = "" if config.limit is None else f"\nlimit {config.limit}"
        start = f"select failures\nfrom (\n  select {config.fail_calc} as failures\n  from (\n\n"
        action.query = query.wrapped(lambda sql: f"{start}{sql}{limit}\n\n  )\n)\nwhere failures {threshold}")
    return action


def _can_be_a_view(sql: str) -> bool:
    """Whether each column plainly has a name of its own."""
    code = [text.lower() for depth, text in words(sql) if depth == 0]
    if "select" not in code or "from" not in code[code.index("select") :]:
        return False
    start = code.index("select") + 1
    end = code.index("from", start)
    columns = [column.split("\0") for column in "\0".join(code[start:end]).removeprefix("distinct\0").split("\0,\0")]
    if columns == [["*"]]:
        return not {"join", ","} & set(code[end:])
    names = [column[-1].rpartition(".")[2].strip("`") for column in columns if len(column) == 1 or column[-2] == "as"]
    return len(set(names)) == len(columns) and all(name.isidentifier() for name in names) and "null" not in names
