"""What becomes of each key of a node's config. The lists are closed: a key that is on none is reported."""

from typing import Any

from .actions import Entry

TRANSLATED = {
    *("enabled", "alias", "schema", "dataset", "database", "project", "tags", "materialized", "full_refresh"),
    *("pre-hook", "post-hook", "sql_header", "grants", "labels", "labels_from_meta", "contract", "persist_docs"),
    *("partition_by", "cluster_by", "hours_to_expiration", "kms_key_name", "partition_expiration_days"),
    *("require_partition_filter", "enable_change_history", "enable_refresh", "refresh_interval_minutes"),
    *("max_staleness", "incremental_strategy", "unique_key", "on_schema_change", "predicates"),
    *("incremental_predicates", "partitions", "merge_update_columns", "merge_exclude_columns"),
    *("event_time", "begin", "batch_size", "lookback", "column_types", "delimiter"),
    *("severity", "where", "limit", "fail_calc", "warn_if", "error_if", "store_failures", "store_failures_as"),
    *("strategy", "updated_at", "check_cols", "target_schema", "target_database", "hard_deletes"),
    *("invalidate_hard_deletes", "dbt_valid_to_current", "snapshot_meta_column_names"),
}
WITHOUT_EFFECT = {
    *("meta", "docs", "group", "access", "description", "freshness", "concurrent_batches", "static_analysis"),
    *("on_configuration_change", "quoting", "quote_columns", "packages", "copy_partitions"),
    # Those of other warehouses, which dbt-bigquery does not read.
    *("dist", "sort", "sort_type", "bind", "transient", "secure", "copy_grants", "snowflake_warehouse", "query_tag"),
    *("automatic_clustering", "indexes", "unlogged", "file_format", "location_root", "clustered_by", "buckets"),
}
# Without these the table would be elsewhere, or be open to other people, than under dbt.
NEEDS_A_HAND = {"grant_access_to", "resource_tags", "catalog_name", "catalog", "table_format"}


def report(node: Any, entry: Entry) -> None:
    for key, value in sorted(node.config.to_dict().items()):
        if value in (None, "", [], {}) or key in TRANSLATED | WITHOUT_EFFECT:
            continue
        if key in NEEDS_A_HAND:
            entry.to_do.append(f"`{key}` has no Dataform counterpart")
        else:
            entry.differences.append(f"the config `{key}` is unknown to the converter, and is not carried over")
