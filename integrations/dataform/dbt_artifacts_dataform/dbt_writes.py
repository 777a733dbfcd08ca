"""What dbt's own macros send to write an incremental run, and how Dataform's compiled action differs from that."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .errors import NodeError
from .sql_text import words
from .translation import Translation

STRATEGIES = ("merge", "insert_overwrite", "microbatch")
# Copying partitions has the effect of the merge that is asked for here.
WRITE = """
{%- set partition = adapter.parse_partition_by(config.get('partition_by')) %}
{{ declare_dbt_max_partition(this, partition, _query) if partition }}
{{ bq_generate_incremental_build_sql(
    dbt_bigquery_validate_get_incremental_strategy(config), this, this, 'model_query', config.get('unique_key'),
    partition, config.get('partitions'), [api.Column('every_column', 'string')], true, false,
    config.get('predicates') or config.get('incremental_predicates')
) }}
"""


def sent_by_dbt(translation: Translation, query: str) -> str:
    renderer = translation.renderer
    renderer.context["_query"] = " ".join(text for _, text in words(query))
    try:
        return translation.in_dataform_spelling(renderer.render(WRITE))
    except NodeError as error:
        raise NodeError(f"dbt cannot build it incrementally: {error}") from error


def differences(sent: str, compiled: Mapping[str, Any], is_reported: bool) -> Iterator[str]:
    """`is_reported` if the report already says that empty partitions stay."""
    dbt = _plain(sent)
    before = [_plain(statement) for statement in compiled.get("incrementalPreOps", [])]
    predicates = set(map(_plain, compiled.get("bigquery", {}).get("incrementalPredicates", [])))
    overwrites = compiled.get("incrementalStrategy") in ("INSERT_OVERWRITE", 2)

    for declaration in re.findall(r"declare _dbt_max_partition .*?(?= ;)", dbt)[:1]:
        if declaration not in " ".join(before):
            yield "dbt declares _dbt_max_partition first, and Dataform does not"
    merge = re.search(r"merge into .*? as dest using .* as source on (.*?) when (?:matched|not matched)(.*)", dbt)
    if not merge:
        yield "dbt writes its rows with a statement that the converter does not know"
    elif deleted := re.match(r" by source and (.*) then delete", merge[2]):
        yield from _overwrite_differences(deleted[1], overwrites, predicates, before, is_reported)
    elif overwrites:
        yield "Dataform overwrites partitions, and dbt merges"
    else:
        keys = [_plain(key) for key in compiled.get("uniqueKey", [])]
        theirs = {f"source . {key} = dest . {key}" for key in keys} | predicates if keys else {"false"}
        ours = _conditions(merge[1])
        if (ours & {"false"} or ours) != {part for text in theirs for part in _conditions(text)}:
            yield f"Dataform matches rows on {sorted(theirs)}, and dbt on {sorted(ours)}"


def _overwrite_differences(
    deleted: str, overwrites: bool, predicates: set[str], before: list[str], is_reported: bool
) -> Iterator[str]:
    if deleted.endswith("in unnest ( dbt_partitions_for_replacement )"):
        if not overwrites or predicates:
            yield "dbt replaces all the partitions that the query gives, and Dataform does not"
        return
    deletes = any(text.endswith(f" where {deleted.replace('dest . ', '')}") for text in before) and not overwrites
    if not (deletes or (overwrites and is_reported and predicates == {deleted})):
        yield f"dbt deletes the rows where {deleted}, and Dataform does not"


def _plain(sql: str) -> str:
    """One space between words, and neither tool's prefix on the aliases."""
    text = " ".join(word for _, word in words(sql)).replace("`", "").replace(".", " . ").lower()
    return re.sub(r"\b(?:dbt_internal|dataform)_(dest|source)\b", r"\1", text)


def _conditions(text: str) -> set[str]:
    """The parts that `and` joins, without the brackets around each."""
    code = words(text)
    if code and all(depth > 0 for depth, _ in code[1:-1]) and code[0][1] == "(":
        return _conditions(text.strip()[1:-1])
    parts = " ".join("\0" if (depth, word) == (0, "and") else word for depth, word in code).split(" \0 ")
    is_split = len(parts) > 1 and (0, "or") not in code
    return (
        {found for part in parts for found in _conditions(part)} if is_split else {" ".join(word for _, word in code)}
    )
