"""Package macros that cannot run as they are: dbt_utils' removed names, and those that ask the warehouse."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import NodeError
from .sql_text import quoted_name

# dbt_utils 1.0 handed these to dbt itself, where they mean the same on BigQuery.
MOVED_TO_DBT = re.findall(
    r"\w+",
    """any_value array_append array_concat array_construct bool_or cast_bool_to_text concat current_timestamp
    date_trunc dateadd datediff escape_single_quotes except hash intersect last_day length listagg position replace
    right safe_cast split_part string_literal type_bigint type_float type_int type_numeric type_string type_timestamp
    """,
)
STAR_LOG = "_dbt_to_dataform_stars"


@dataclass(frozen=True)
class Star:
    relation: str
    alias: str | None
    excluded: Sequence[str]


@dataclass
class StarLog:
    """The calls of dbt_utils.star. With `marked`, each prints a name that says where in the SQL it stands."""

    calls: list[Star] = field(default_factory=list)
    marked: bool = False
    # Where `*` would not be the same, dbt_utils lists the columns after all.
    lists_columns: bool = False

    @staticmethod
    def mark(index: int) -> str:
        return f"dbt_utils_star_{index}"


class IntervalCount:
    """The length of a date spine, which dbt would fetch, as SQL for BigQuery to work out."""

    def __init__(self, sql: str) -> None:
        self.sql = sql

    def _refuse(self, *_: Any) -> Any:
        raise NodeError("get_intervals_between queries the warehouse, and has an equivalent only inside date_spine")

    __str__ = __repr__ = __bool__ = __int__ = __float__ = __index__ = __eq__ = _refuse


def add_stand_ins(namespace: Any, context: dict[str, Any]) -> None:
    dbt = namespace.global_project_namespace
    utils = namespace.packages.setdefault("dbt_utils", {})
    stars = context[STAR_LOG] = StarLog()
    listing_star = utils.get("default__star")

    def surrogate_key(field_list: Any, *more: Any) -> Any:
        # Unlike generate_surrogate_key, this hashes a null as an empty string.
        fields = [field_list, *more] if more or isinstance(field_list, str) else field_list
        parts = [part for name in fields for part in ("'-'", f"coalesce(cast({name} as string), '')")]
        return dbt["hash"](dbt["concat"](parts[1:]))

    def star(relation: Any, alias: Any, excluded: Sequence[str], prefix: str, suffix: str, *more: Any) -> str:
        if prefix or suffix or stars.lists_columns:
            return str(listing_star(relation, alias, excluded, prefix, suffix, *more))
        stars.calls.append(Star(str(relation), alias or None, excluded))
        if stars.marked:
            return stars.mark(len(stars.calls) - 1)
        columns = f"{alias}.*" if alias else "*"
        return f"{columns} except ({', '.join(map(quoted_name, excluded))})" if excluded else columns

    def count_intervals(start: Any, end: Any, datepart: Any) -> IntervalCount:
        return IntervalCount(dbt["datediff"](start, end, datepart).strip())

    for name in MOVED_TO_DBT:
        utils.setdefault(name, dbt[name])
    utils.setdefault("current_timestamp_in_utc", dbt["current_timestamp"])
    utils.setdefault("date_part", lambda datepart, date: f"extract({datepart} from {date})")
    utils["surrogate_key"] = surrogate_key
    utils["default__star"] = star
    for package in (dbt, utils, namespace.packages.get("dbt_date", {})):
        if "default__get_intervals_between" in package and "generate_series" in package:
            package["default__get_intervals_between"] = count_intervals
            package["generate_series"] = _series_of_any_length(package["generate_series"])


def _series_of_any_length(generate_series: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def series(upper_bound: Any) -> Any:
        if isinstance(upper_bound, IntervalCount):
            return f"select generated_number from unnest(generate_array(1, {upper_bound.sql})) as generated_number"
        return generate_series(upper_bound)

    return series
