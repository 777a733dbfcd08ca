"""A microbatch model as one query over all the batches of a run, whose bounds BigQuery works out."""

import dataclasses
from collections.abc import Callable
from typing import Any

from dbt.adapters.base.relation import EventTimeFilter

from .run_context import Run

DIFFERENCE = "its batches are now one query, so what it aggregates or ranks must be grouped by the batch's time"


def is_microbatch(node: Any) -> bool:
    config = node.config
    return node.resource_type == "model" and (config.materialized, config.incremental_strategy) == (
        "incremental",
        "microbatch",
    )


def in_window(relation: Any, read: Any, model: Any, run: Callable[[], Run]) -> Any:
    """As in dbt, a relation with an `event_time` prints as a filter on it, and `render()` gives it whole."""
    if not is_microbatch(model) or not (field := read.config.get("event_time")):
        return relation

    def condition(*_: Any) -> str:
        start, end = _bounds(model.config, run())
        return f"cast({field} as timestamp) >= {start} and cast({field} as timestamp) < {end}"

    windowed = type(type(relation).__name__, (type(relation),), {"_render_event_time_filtered": condition})
    values = {part.name: getattr(relation, part.name) for part in dataclasses.fields(relation)}
    return windowed(**values | {"event_time_filter": EventTimeFilter(field)})


def _bounds(config: Any, run: Run) -> tuple[str, str]:
    size = str(getattr(config.batch_size, "value", config.batch_size))

    def batch(offset: int) -> str:
        return f"timestamp(datetime_add(datetime_trunc(current_datetime('UTC'), {size}), interval {offset} {size}))"

    begin = f"timestamp(datetime_trunc(datetime '{config.begin:%Y-%m-%d %H:%M:%S}', {size}))"
    return batch(-config.lookback) if run.is_incremental else begin, batch(1)
