"""Each incremental strategy, run by dbt and by its conversion over a source that changes, must leave the same rows."""

import uuid
from collections import Counter
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest
import yaml

from tests.dataform_converter.running import convert, run_dbt, write_files
from tests.dataform_converter.warehouse import Warehouse

TODAY = datetime.now(timezone.utc).date()
BY_DAY = "partition_by={'field': 'day', 'data_type': 'date', 'granularity': 'day'}"
OVERWRITE = f"incremental_strategy='insert_overwrite', {BY_DAY}"
RECENT = "{% if is_incremental() %}where day >= date_sub(current_date(), interval 1 day){% endif %}"
LAST_TWO_DAYS = "partitions=['current_date()', 'date_sub(current_date(), interval 1 day)']"
# Each model's config, and the end of its query.
MODELS = {
    "appended": ("", RECENT),
    "merged": ("unique_key='id'", RECENT),
    "merged_on_two": ("unique_key=['id', 'day']", ""),
    "merged_with_predicate": ("unique_key='id', incremental_predicates=['DBT_INTERNAL_DEST.amount > 15']", RECENT),
    "updates_one_column": ("unique_key='id', merge_update_columns=['amount']", ""),
    "keeps_one_column": ("unique_key='id', merge_exclude_columns=['amount']", ""),
    "overwritten": (OVERWRITE, RECENT),
    "overwritten_with_predicate": (f"{OVERWRITE}, incremental_predicates=['DBT_INTERNAL_DEST.amount > 99']", RECENT),
    "from_latest_partition": (OVERWRITE, "{% if is_incremental() %}where day >= _dbt_max_partition{% endif %}"),
    "static_partitions": (f"{OVERWRITE}, {LAST_TWO_DAYS}", RECENT),
    "by_flag": (OVERWRITE, "{% if not flags.FULL_REFRESH %}where day >= current_date(){% endif %}"),
    "by_command": ("unique_key='id'", "{% if flags.WHICH not in ('run', 'build') %}limit 0{% endif %}"),
    "in_batches": (
        f"incremental_strategy='microbatch', {BY_DAY}, event_time='day', batch_size='day', "
        f"begin='{TODAY - timedelta(days=2)}'",
        "",
    ),
}
# For each run: whether it is a full refresh, and the source's ids, days ago, amounts and notes.
RUNS = [
    (True, [(1, 3, 10, "a"), (2, 2, 20, "b"), (3, 1, 30, "c"), (4, 1, 5, "d")]),
    (False, [(1, 3, 11, "A"), (2, 2, 21, "B"), (3, 1, 31, "C"), (4, 0, 6, "D"), (5, 0, 50, "e")]),
    (False, [(2, 2, 22, "b"), (5, 0, 51, "E"), (6, 0, 60, "f")]),
    (True, [(1, 3, 12, "a"), (2, 2, 23, "b"), (6, 0, 61, "F")]),
]


def project_files(raw):
    source = {"name": "raw", "schema": raw, "tables": [{"name": "sales", "config": {"event_time": "day"}}]}
    models = {
        f"models/{name}.sql": f"{{{{ config(materialized='incremental', {config}) }}}}\n"
        f"select id, day, amount, note from {{{{ source('raw', 'sales') }}}}\n{ending}"
        for name, (config, ending) in MODELS.items()
    }
    return models | {"dbt_project.yml": "{name: shop, profile: shop}", "models/a.yml": yaml.dump({"sources": [source]})}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, bigquery):
    folder = tmp_path_factory.mktemp("incremental")
    raw, by_dbt, by_dataform = (f"{name}_{uuid.uuid4().hex[:8]}" for name in ("raw", "dbt", "dataform"))
    profile = {"shop": {"target": "test", "outputs": {"test": bigquery.target(by_dbt, folder)}}}
    project = write_files(folder / "dbt", project_files(raw) | {"profiles.yml": yaml.safe_dump(profile)})
    environment = {**bigquery.env, "DBT_PROFILES_DIR": str(project)}
    converted = convert(project, folder / "dataform", "--verify", "--default-dataset", by_dataform, env=environment)
    warehouse = Warehouse(bigquery)
    for dataset in (raw, by_dataform):
        warehouse.client.create_dataset(dataset)

    rows = {name: {by_dbt: [], by_dataform: []} for name in MODELS}
    for full_refresh, sales in RUNS:
        selects = (
            f"select {id_} as id, date '{TODAY - timedelta(days=ago)}' as day, {amount} as amount, '{note}' as note"
            for id_, ago, amount, note in sales
        )
        warehouse.query(f"create or replace table {raw}.sales as {' union all '.join(selects)}")
        results = run_dbt(project, "run", *["--full-refresh"] * full_refresh, env=environment)
        assert [(result.node.name, result.message) for result in results if result.status != "success"] == []
        warehouse.build(converted.graph, full_refresh=full_refresh)
        for name, sides in rows.items():
            for dataset, history in sides.items():
                history.append(Counter(tuple(row.items()) for row in warehouse.rows(f"{dataset}.{name}")))
    if datetime.now(timezone.utc).date() != TODAY:
        pytest.skip("The two sides ran on different days.")
    return SimpleNamespace(converted=converted, rows={name: list(sides.values()) for name, sides in rows.items()})


@pytest.mark.parametrize("name", MODELS)
def test_the_same_rows_after_every_run(runs, name):
    by_dbt, by_dataform = runs.rows[name]
    assert by_dataform == by_dbt
    assert by_dbt[0] != by_dbt[1] != by_dbt[2] != by_dbt[3]
    assert runs.converted.node(name)["verified"]


def test_a_first_run_that_differs_from_both_is_reported(runs):
    assert "on its first run" in runs.converted.reasons("by_flag")
    assert runs.converted.node("by_command")["status"] == "converted"
