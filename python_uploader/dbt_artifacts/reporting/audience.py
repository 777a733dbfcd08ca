"""Whom a node's problems concern, by the `meta` keys that Elementary also reads."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from dbt_artifacts.reporting.graphs import Graph
from dbt_artifacts.reporting.history import Row


@dataclass
class Audience:
    owners: list[str] = field(default_factory=list)
    subscribers: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)
    interval: timedelta | None = None
    """How long until the same problem is sent again."""


def audience_of(node_id: str, graph: Graph) -> Audience:
    """A test's keys override those of the models that it tests, but people and tags are united."""
    nodes, group_owners = graph.nodes, graph.group_owners
    node = nodes.get(node_id, {})
    tested = [node["tested_node_id"]] if node.get("tested_node_id") else graph.parents.get(node_id, [])
    parents = [nodes[other] for other in tested if other in nodes] if node_id.startswith("test.") else []

    audience = Audience()
    for source in [*parents, node]:
        settings = _settings(source)
        stored_owner = source.get("owner_name") or ""
        if not settings.get("owner") and stored_owner in group_owners:
            audience.groups.append(stored_owner)
            stored_owner = group_owners[stored_owner]
        audience.owners += _names(settings.get("owner")) or _names(stored_owner)
        audience.subscribers += _names(settings.get("subscribers"))
        audience.tags += _names(source.get("tags"))
        audience.channels = _names(settings.get("channel")) or audience.channels
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            audience.interval = timedelta(hours=min(max(float(settings["alert_suppression_interval"]), 0), 1e6)) or None
    audience.owners, audience.subscribers = _unique(audience.owners), _unique(audience.subscribers)
    return audience


def _settings(node: Row) -> Row:
    meta = node.get("meta") or {}
    return meta | meta["alerts_config"] if isinstance(meta.get("alerts_config"), dict) else meta


def _names(value: Any) -> list[str]:
    """From a list, from text with commas, or from dbt's own mapping of name and email."""
    if isinstance(value, list):
        return [name for item in value for name in _names(item)]
    if isinstance(value, dict):
        return _names(value.get("email") or value.get("name"))
    return [name.strip() for name in str(value).split(",") if name.strip()] if value else []


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
