"""dbt and the converted project each build in a dataset of their own, three times, and must hold the same rows."""

import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import pytest
import yaml

from tests.dataform_converter import shop_project
from tests.dataform_converter.running import Converted, convert, run_dbt, write_files
from tests.dataform_converter.warehouse import Warehouse


@dataclass
class Built:
    warehouse: Warehouse
    converted: Converted
    by_dbt: str
    by_dataform: str
    test_statuses: dict

    def both(self, name):
        return [f"{dataset}.{name}" for dataset in (self.by_dbt, self.by_dataform)]


def load_customers(warehouse, dataset, rows):
    selects = (
        f"select {id_} as id, '{region}' as region, '{name}' as name, cast({repr(tier) if tier else 'null'} as string)"
        f" as tier, timestamp '2024-{day}' as changed_at"
        for id_, region, name, tier, day in rows
    )
    warehouse.query(f"create or replace table {dataset}.customers as {' union all '.join(selects)}")


@pytest.fixture(scope="module")
def built(tmp_path_factory, bigquery):
    folder = tmp_path_factory.mktemp("shop")
    raw, by_dbt, by_dataform = (f"{name}_{uuid.uuid4().hex[:8]}" for name in ("raw", "dbt", "dataform"))
    project = write_files(folder / "dbt", shop_project.FILES)
    profile = {"shop": {"target": "test", "outputs": {"test": bigquery.target(by_dbt, folder)}}}
    write_files(project, {"profiles.yml": yaml.safe_dump(profile)})
    environment = {**bigquery.env, "DBT_PROFILES_DIR": str(project), "RAW_DATASET": raw}
    converted = convert(project, folder / "dataform", "--verify", "--default-dataset", by_dataform, env=environment)
    warehouse = Warehouse(bigquery)
    for dataset in (raw, by_dataform, f"{by_dataform}_assertions"):
        warehouse.client.create_dataset(dataset)

    for number, customers in enumerate(shop_project.CUSTOMERS):
        load_customers(warehouse, raw, customers)
        is_last = number == len(shop_project.CUSTOMERS) - 1
        selection = ["--exclude", "moments"] if is_last else ["--select", *shop_project.SNAPSHOTS, "latest_customers"]
        results = run_dbt(project, "build", *selection, "--indirect-selection", "cautious", env=environment)
        assert [result.message for result in results if result.status in ("error", "skipped")] == []
        warehouse.build(converted.graph, *([] if is_last else [["incremental"]]))
    tests = {result.node.name: result.status for result in results}
    return Built(warehouse, converted, by_dbt, by_dataform, tests)


def unordered(rows):
    return Counter(tuple(row.items()) for row in rows)


def test_a_project_with_nothing_left_exits_with_zero(built):
    assert built.converted.process.returncode == 0, built.converted.process.stdout


@pytest.mark.parametrize(
    "name", ["orders", "one_column", "totals", "days", "latest_customers", "by_time", "by_time_renamed"]
)
def test_same_columns_and_rows(built, name):
    by_dbt, by_dataform = built.both(name)
    assert built.warehouse.columns(by_dataform) == built.warehouse.columns(by_dbt)
    assert unordered(built.warehouse.rows(by_dataform)) == unordered(built.warehouse.rows(by_dbt)) != Counter()


def test_seed_with_a_datetime(built):
    rows = built.warehouse.rows(f"{built.by_dataform}.moments")
    assert {row["id"]: row["moment"] for row in rows} == {1: datetime(2024, 1, 1, 10), 2: None}


@pytest.mark.parametrize(("name", "versions"), [("by_tier", 7), ("by_all", 10)])
def test_snapshots_that_read_the_clock_have_the_same_history(built, name, versions):
    def history(table):
        """With each time replaced by the number of the run that it belongs to."""
        rows = built.warehouse.rows(table)
        assert len({row.pop("dbt_scd_id") for row in rows}) == versions
        runs = sorted({row["dbt_valid_from"] for row in rows})
        times = ("dbt_valid_from", "dbt_updated_at", "dbt_valid_to")
        return unordered(row | {time: row[time] and runs.index(row[time]) for time in times} for row in rows)

    by_dbt, by_dataform = built.both(name)
    assert built.warehouse.columns(by_dataform) == built.warehouse.columns(by_dbt)
    assert history(by_dataform) == history(by_dbt)


def test_assertions_fail_where_dbt_tests_fail(built):
    by_dataform = {
        assertion["target"]["name"]: built.warehouse.fails(assertion)
        for assertion in built.converted.graph["assertions"]
    }
    assert by_dataform == {name: built.test_statuses[name] == "fail" for name in by_dataform}
    assert by_dataform == {name: name.startswith("fails") for name in by_dataform}
    assert len(by_dataform) == len(shop_project.TESTS) + 2
