"""Snapshots, as incremental tables with dbt's own columns and ids, so that they carry on in the tables that dbt made.

One merge on the version's id adds the new versions and closes those that they replace.
"""

from dataclasses import dataclass
from typing import Any

from . import javascript
from .actions import Action, Entry
from .errors import NodeError
from .models import add_table_config
from .sql_text import as_list
from .translation import Sql, Translation, when_incremental

NOW = "current_timestamp()"


def convert_snapshot(translation: Translation, entry: Entry) -> Action:
    node = translation.renderer.node
    config = node.config
    if config.strategy not in ("timestamp", "check"):
        raise NodeError(f"the snapshot strategy `{config.strategy}` is custom")
    history = History(config, translation.shared.project.adapter.get_hard_deletes_behavior(config))
    start = translation.translate(node.raw_code).wrapped(history.incoming)
    first_run = "\nselect * from incoming"
    query = Sql(
        start.code + when_incremental(history.changes(javascript.hole("self()")), first_run),
        start.full + first_run,
        start.full + history.changes(str(translation.table)),
    )
    # Protected, because a full refresh would erase the history.
    action = Action({"type": "incremental", "protected": True, "uniqueKey": [history.scd_id]}, query)
    add_table_config(action, translation, entry, hooks_see_incremental=False)
    entry.notes.append("when the query gains or loses a column, the run fails until the table is altered to match")
    return action


def _hash(parts: list[str]) -> str:
    joined = ", '|', ".join(f"coalesce(cast({part} as string), '')" for part in parts)
    return f"to_hex(md5(concat({joined})))"


@dataclass
class History:
    config: Any
    hard_deletes: str

    def __post_init__(self) -> None:
        names = self.config.snapshot_table_column_names
        self.scd_id, self.updated_at = names["dbt_scd_id"], names["dbt_updated_at"]
        self.valid_from, self.valid_to = names["dbt_valid_from"], names["dbt_valid_to"]
        self.is_deleted = names["dbt_is_deleted"] if self.hard_deletes == "new_record" else None
        self.keys = as_list(self.config.unique_key)
        self.key_names = [f"dbt_key_{number}" for number, _ in enumerate(self.keys, 1)]

    def incoming(self, query: str) -> str:
        """Each row of the query as a new version."""
        changed_at = self.config.updated_at or NOW
        open_end = f"nullif({changed_at}, {changed_at})"
        if self.config.dbt_valid_to_current:
            open_end = f"coalesce({open_end}, {self.config.dbt_valid_to_current})"
        deleted = f",\n    'False' as {self.is_deleted}" if self.is_deleted else ""
        return f"""with snapshot_query as (

{query}

),

incoming as (
  select
    *,
    {_hash([*self.keys, changed_at])} as {self.scd_id},
    {changed_at} as {self.updated_at},
    {changed_at} as {self.valid_from},
    {open_end} as {self.valid_to}{deleted}
  from snapshot_query
)"""

    def changes(self, table: str) -> str:
        """The rest of an incremental run's query: versions to add, and existing versions with their end filled in."""
        keys = ", ".join(f"{key} as {name}" for key, name in zip(self.keys, self.key_names, strict=True))
        key_names = ", ".join(self.key_names)
        same_key = " and ".join(f"previous.{name} = latest.{name}" for name in self.key_names)
        is_open = f"{self.valid_to} is null"
        if self.config.dbt_valid_to_current:
            is_open += f" or {self.valid_to} = {self.config.dbt_valid_to_current}"
        changed = self._changed() + (f" or previous.{self.is_deleted} = 'True'" if self.is_deleted else "")
        branches = [
            f"""select latest.* except ({key_names})
from latest
left join previous on {same_key}
where (previous.dbt_key_1 is null or {changed})
  and latest.{self.scd_id} not in (select {self.scd_id} from {table})""",
            f"""select previous.* except ({key_names}) replace (latest.{self.valid_from} as {self.valid_to})
from previous
inner join latest on {same_key}
where {changed}""",
        ]
        gone = f"from previous\nleft join latest on {same_key}\nwhere latest.dbt_key_1 is null"
        if self.is_deleted:
            gone += f" and coalesce(previous.{self.is_deleted}, 'False') != 'True'"
            branches.append(
                f"""select previous.* except ({key_names}) replace (
  {_hash([f"previous.{self.scd_id}", NOW])} as {self.scd_id},
  {NOW} as {self.updated_at},
  {NOW} as {self.valid_from},
  'True' as {self.is_deleted}
)
{gone}"""
            )
        if self.hard_deletes != "ignore":
            branches.append(f"select previous.* except ({key_names}) replace ({NOW} as {self.valid_to})\n{gone}")
        union = "\n\nunion all by name\n\n".join(branches)
        return f""",

latest as (
  select *, {keys} from incoming
),

previous as (
  select *, {keys} from {table}
  where {is_open}
){self._differing_rows()}

{union}
"""

    def _changed(self) -> str:
        if self.config.strategy == "timestamp":
            return f"previous.{self.valid_from} < latest.{self.valid_from}"
        if self.config.check_cols == "all":
            return f"{_hash([f'latest.{name}' for name in self.key_names])} in (select dbt_key from changed)"
        return " or ".join(f"previous.{name} is distinct from latest.{name}" for name in self.config.check_cols)

    def _differing_rows(self) -> str:
        """For `check_cols: all`, where the columns are unknown: a changed key has two distinct rows."""
        if self.config.strategy != "check" or self.config.check_cols != "all":
            return ""
        added = [self.scd_id, self.updated_at, self.valid_from, self.valid_to, *filter(None, [self.is_deleted])]
        return f""",

changed as (
  select {_hash(self.keys)} as dbt_key
  from (
    select distinct *
    from (
      select * from snapshot_query
      union all by name
      select * except ({", ".join([*added, *self.key_names])}) from previous
    )
  )
  group by 1
  having count(*) > 1
)"""
