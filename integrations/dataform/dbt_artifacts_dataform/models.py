"""Models, and the config that seeds, snapshots and sources share with them."""

from collections.abc import Iterable
from typing import Any

from dbt.adapters.bigquery.relation_configs._partition import PartitionConfig
from dbt_common.exceptions import DbtBaseException

from . import javascript
from .actions import Action, Entry
from .errors import NodeError
from .incremental import Incremental
from .sql_text import as_list, quoted_name, string_literal
from .translation import Sql, Translation

TYPES = {"table": "table", "view": "view", "incremental": "incremental", "materialized_view": "view"}
LONGEST_TABLE_DESCRIPTION = 16_384
LONGEST_COLUMN_DESCRIPTION = 1_024


def convert_model(translation: Translation, entry: Entry) -> Action:
    node = translation.renderer.node
    if node.language != "sql":
        raise NodeError("Dataform does not run Python models")
    materialized = node.config.materialized
    if materialized == "incremental" and node.config.full_refresh:
        materialized = "table"
    incremental = materialized == "incremental"
    action = Action({"type": TYPES.get(materialized, "table")})
    action.query = translation.translate(node.raw_code, incremental=incremental)

    if translation.key in translation.shared.relations.ephemeral:
        entry.differences.append("Dataform has no ephemeral models, so this is a view")
        action.config |= documentation(node, entry)
        return action
    if materialized not in TYPES:
        entry.to_do.append(f"the materialization `{materialized}` has no Dataform counterpart")
    if materialized == "materialized_view":
        action.config["materialized"] = True
    if node.contract.enforced:
        entry.differences.append("Dataform does not enforce the contract's column types and constraints")
    add_table_config(action, translation, entry, hooks_see_incremental=incremental)
    if incremental:
        Incremental(translation, action, entry).convert()
    return action


def add_table_config(action: Action, translation: Translation, entry: Entry, *, hooks_see_incremental: bool) -> None:
    node = translation.renderer.node
    config = node.config
    action.config |= documentation(node, entry)
    is_stored = action.config["type"] != "view" or "materialized" in action.config
    if options := _bigquery(config, entry, is_stored=is_stored, is_table=action.config["type"] != "view"):
        action.config["bigquery"] = options

    def statements(kind: str, sources: Iterable[str]) -> list[Sql]:
        found = []
        for source in sources:
            try:
                found.append(translation.translate(source, incremental=hooks_see_incremental))
            except NodeError as error:
                entry.to_do.append(f"a {kind} is missing: {error}")
        return [sql for sql in found if sql.code]

    # Dataform runs an action's statements as one script, so a temporary function in the header reaches the query.
    # It goes first, where a `declare` has to be.
    action.pre = [Sql.plain(header.strip().removesuffix(";")) for header in as_list(config.get("sql_header"))]
    action.pre += statements("pre-hook", (hook.sql for hook in config.pre_hook))
    action.post = statements("post-hook", (hook.sql for hook in config.post_hook))
    action.post += _grants(translation, action, entry)


def documentation(node: Any, entry: Entry) -> dict[str, Any]:
    description = _description(node.description, LONGEST_TABLE_DESCRIPTION, entry)
    config = {"description": description, "columns": _columns(node, entry), "tags": sorted(set(node.tags))}
    return {name: value for name, value in config.items() if value}


def _description(text: str, longest: int, entry: Entry) -> str:
    """Dataform always stores descriptions in BigQuery, where a long one fails the action."""
    text = text.strip()
    if len(text) <= longest:
        return text
    entry.differences.append(f"a description is cut to BigQuery's limit of {longest:,} characters")
    return text[: longest - 1] + "…"


def _columns(node: Any, entry: Entry) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for name, column in getattr(node, "columns", {}).items():
        description = _description(column.description, LONGEST_COLUMN_DESCRIPTION, entry)
        details = {"description": description, "bigqueryPolicyTags": column._extra.get("policy_tags")}
        if any(details.values()):
            place = root
            for part in name.split("."):
                place = place.setdefault("columns", {}).setdefault(part.strip("`"), {})
            place.update({detail: value for detail, value in details.items() if value})

    def shortened(columns: dict[str, Any]) -> dict[str, Any]:
        return {
            name: column["description"]
            if list(column) == ["description"]
            else column | ({"columns": shortened(column["columns"])} if "columns" in column else {})
            for name, column in columns.items()
        }

    return shortened(root.get("columns", {}))


def _bigquery(config: Any, entry: Entry, *, is_stored: bool, is_table: bool) -> dict[str, Any]:
    labels = (config.get("meta") or {} if config.get("labels_from_meta") else {}) | (config.get("labels") or {})
    options: dict[str, Any] = {"labels": {str(name): str(value) for name, value in labels.items()}}
    extra = {}
    if (hours := config.get("hours_to_expiration")) is not None:
        extra["expiration_timestamp"] = f"timestamp_add(current_timestamp(), interval {hours} hour)"
    if is_stored:
        options["partitionBy"] = _partitioning(config.get("partition_by"), entry)
        options["clusterBy"] = as_list(config.get("cluster_by"))
        if config.get("kms_key_name"):
            extra["kms_key_name"] = string_literal(config.get("kms_key_name"))
        for name in ("enable_change_history", "enable_refresh", "refresh_interval_minutes", "max_staleness"):
            if config.get(name) is not None:
                extra[name] = str(config.get(name)).lower()
    if is_table and options["partitionBy"]:
        options["partitionExpirationDays"] = config.get("partition_expiration_days")
        options["requirePartitionFilter"] = config.get("require_partition_filter")
    options["additionalOptions"] = extra
    return {name: value for name, value in options.items() if value}


def _partitioning(setting: Any, entry: Entry) -> str | None:
    try:
        partition = PartitionConfig.parse(setting)
    except DbtBaseException:
        entry.to_do.append(f"`partition_by: {setting}` is not in BigQuery's form, which has a field and a data_type")
        return None
    if partition is None:
        return None
    if partition.time_ingestion_partitioning:
        entry.to_do.append("Dataform cannot create a table that is partitioned by ingestion time")
        return None
    if partition.data_type == "int64":
        bounds = ", ".join(str((partition.range or {}).get(name)) for name in ("start", "end", "interval"))
        return f"range_bucket({partition.field}, generate_array({bounds}))"
    return str(partition.render())


def _grants(translation: Translation, action: Action, entry: Entry) -> list[Sql]:
    kind = (
        "materialized view"
        if "materialized" in action.config
        else "view"
        if action.config["type"] == "view"
        else "table"
    )
    statements = []
    for role, grantees in translation.renderer.node.config.grants.items():
        entry.differences.append("grants are made after each build, but never revoked")
        if members := ", ".join(map(string_literal, as_list(grantees))):
            start, end = f"grant {quoted_name(role)} on {kind} ", f" to {members}"
            expected = f"{start}{translation.table}{end}"
            statements.append(Sql(start + javascript.hole("self()") + end, expected, expected))
    return statements
