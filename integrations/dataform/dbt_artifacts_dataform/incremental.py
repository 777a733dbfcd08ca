"""How an incremental run writes its rows: each of dbt-bigquery's strategies in Dataform's terms."""

import re
from typing import Any

from dbt.adapters.bigquery.relation_configs._partition import PartitionConfig
from dbt_common.exceptions import DbtBaseException

from . import dbt_writes, javascript, microbatch
from .actions import Action, Entry
from .sql_text import as_list, indented, significant
from .translation import Sql, Translation, when_incremental

SCHEMA_CHANGES = {"fail": "FAIL", "append_new_columns": "EXTEND", "sync_all_columns": "SYNCHRONIZE"}
COLUMN = re.compile(r"\w+|`[^`]+`")
DBTS_ALIAS = re.compile(r"\bDBT_INTERNAL_(?=DEST\b|SOURCE\b)", re.IGNORECASE)
KEEPS_EMPTY_PARTITIONS = "a listed partition for which the query gives no rows keeps its old ones"
MAX_PARTITION = "_dbt_max_partition"


class Incremental:
    """Adds to an action that already has its query and its hooks."""

    def __init__(self, translation: Translation, action: Action, entry: Entry) -> None:
        assert action.query
        self._translation, self._action, self._entry, self._query = translation, action, entry, action.query
        self._config = translation.renderer.node.config
        try:
            self._partition: Any = PartitionConfig.parse(self._config.get("partition_by"))
        except DbtBaseException:
            self._partition = None

    def convert(self) -> None:
        config, strategy = self._config, self._config.incremental_strategy or "merge"
        self._action.config["protected"] = config.full_refresh is False
        if config.on_schema_change in SCHEMA_CHANGES:
            self._action.config["onSchemaChange"] = SCHEMA_CHANGES[config.on_schema_change]
        if config.on_schema_change == "append_new_columns":
            self._entry.differences.append("a column that the query loses now fails the run")
        if strategy in ("insert_overwrite", "microbatch") and self._partition:
            self._overwrite(self._partition)
        elif strategy in ("merge", "delete+insert"):
            self._merge()
        elif strategy != "append":
            self._entry.to_do.append(f"the incremental strategy `{strategy}` has no Dataform counterpart")
        if strategy == "microbatch":
            self._entry.differences.append(microbatch.DIFFERENCE)
        self._declare_max_partition()
        if strategy in dbt_writes.STRATEGIES and not self._entry.to_do:
            self._action.dbt_write = dbt_writes.sent_by_dbt(self._translation, self._query.incremental)

    def _merge(self) -> None:
        config, keys = self._config, [key.strip() for key in as_list(self._config.unique_key)]
        if not keys:
            return
        if not all(map(COLUMN.fullmatch, keys)):
            self._entry.to_do.append("Dataform's uniqueKey takes column names, and this unique_key is an expression")
        given = as_list(config.get("predicates") or config.get("incremental_predicates"))
        predicates = [DBTS_ALIAS.sub("DATAFORM_", predicate) for predicate in given]
        if self._partition and config.get("require_partition_filter"):
            field = f"DATAFORM_DEST.{self._partition.field}"
            predicates.append(f"{field} is null or {field} is not null")
        self._action.config |= {"uniqueKey": keys} | ({"incrementalPredicates": predicates} if predicates else {})

        if config.incremental_strategy == "delete+insert":
            self._entry.differences.append("delete+insert is now a merge, which fails if a key repeats in the new rows")
        elif config.get("merge_update_columns") and config.get("merge_exclude_columns"):
            self._entry.to_do.append("dbt refuses merge_update_columns together with merge_exclude_columns")
        elif config.get("merge_update_columns") or config.get("merge_exclude_columns"):
            self._keep_old_values(keys, predicates)

    def _keep_old_values(self, keys: list[str], predicates: list[str]) -> None:
        """Dataform updates every column, so the query gives back the values that are to stay."""
        old, new = "DATAFORM_DEST", "DATAFORM_SOURCE"
        match = " and ".join([*(f"{old}.{key} = {new}.{key}" for key in keys), *(f"({text})" for text in predicates)])
        updated, excluded = (as_list(self._config.get(f"merge_{kind}_columns")) for kind in ("update", "exclude"))
        base, other = (old, new) if updated else (new, old)
        replaced = ", ".join(f"{other}.{column} as {column}" for column in updated or excluded)

        def ending(table: str) -> str:
            return f"""
)

select {base}.* replace ({replaced})
from {new}
inner join {table} as {old} on {match}

union all by name

select {new}.*
from {new}
left join {table} as {old} on {match}
where {old}.{keys[0]} is null
"""

        query, start = self._query, f"with {new} as (\n"
        self._action.query = Sql(
            f"{when_incremental(start, '')}\n{query.code}\n{when_incremental(ending(javascript.hole('self()')), '')}",
            query.full,
            start + query.incremental + ending(str(self._translation.table)),
        )
        if updated:
            self._entry.notes.append(
                "when the query gains or loses a column, the run fails until the table is altered to match"
            )

    def _overwrite(self, partition: Any) -> None:
        """dbt-bigquery ignores predicates and the unique key here."""
        if not (partitions := as_list(self._config.get("partitions"))):
            self._action.config["incrementalStrategy"] = "INSERT_OVERWRITE"
            return
        listed = f"in ({', '.join(map(str, partitions))})"
        # A transaction cannot alter a table, and the query must not see the rows already gone.
        if "onSchemaChange" in self._action.config or str(self._translation.table) in self._query.incremental:
            predicate = f"{partition.render_wrapped('DATAFORM_DEST')} {listed}"
            self._action.config |= {"incrementalStrategy": "INSERT_OVERWRITE", "incrementalPredicates": [predicate]}
            self._entry.differences.append(KEEPS_EMPTY_PARTITIONS)
        else:
            delete = f"delete from {{table}}\nwhere {partition.render_wrapped()} {listed}"
            self._action.pre += [self._when_incremental("begin transaction"), self._when_incremental(delete)]
            self._action.post.insert(0, self._when_incremental("commit transaction"))
        if "var(" in self._translation.renderer.node.raw_code:
            self._entry.differences.append("the list of `partitions` keeps today's value of any variable in it")

    def _declare_max_partition(self) -> None:
        if MAX_PARTITION in significant(self._query.full):
            self._entry.to_do.append(f"it reads {MAX_PARTITION} even when its table is built from scratch")
        elif MAX_PARTITION in significant(self._query.incremental) and self._partition:
            field, kind = self._partition.field, self._partition.data_type_for_partition()
            latest = f"select max({field}) from {{table}}\nwhere {field} is not null"
            declaration = f"declare {MAX_PARTITION} {kind} default (\n{indented(latest, '  ')}\n)"
            self._action.pre.insert(0, self._when_incremental(declaration))

    def _when_incremental(self, statement: str) -> Sql:
        code, sent = (
            statement.replace("{table}", name, 1) for name in (javascript.hole("self()"), str(self._translation.table))
        )
        return Sql(when_incremental(code, ""), "", sent)
