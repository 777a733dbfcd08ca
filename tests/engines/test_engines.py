"""The pipeline runs on the engine in DBT_ARTIFACTS_TEST_ENGINE, and a stand-in refuses what its warehouse would."""

import json
import os
import uuid

import pytest

from tests.engines import start, tpch

NAME = os.environ.get("DBT_ARTIFACTS_TEST_ENGINE", "postgres")
REFUSED = {
    "snowflake": [
        ("select '" + "é" * 500_000 + "'", "limit of 1 MB"),
        ("insert into @.order_statuses values ('X', parse_json('1'))", "in VALUES clause"),
    ],
    "bigquery": [
        ("select '" + "x" * 1024 * 1024 + "'", "query is too large"),
        ("create view @.wide as select '" + "x" * 256 * 1024 + "' as x", "view is too large"),
        ("select 1; select no_such_column from @.stg_tpch_orders", "ZetaSQL.*Unrecognized name"),
        ("select distinct parse_json('1') as j from @.fct_orders", "ZetaSQL.*JSON"),
    ],
}.get(NAME, [])


@pytest.fixture(scope="module")
def engine():
    with start(NAME) as started:
        yield started


@pytest.fixture(scope="module")
def schema():
    return f"engines_{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="module")
def project(engine, schema, tmp_path_factory):
    """The pipeline built twice, with one status renamed in between."""
    folder = tpch.prepare(engine, schema, tmp_path_factory.mktemp("pipeline"), hook=False)
    tpch.run_dbt(engine, folder, "build")
    seed = folder / "seeds" / "order_statuses.csv"
    seed.write_text(seed.read_text(encoding="utf-8").replace("Open", "Pending"), encoding="utf-8")
    tpch.run_dbt(engine, folder, "build")
    return folder


@pytest.fixture
def query(engine, schema, project):
    """Runs statements, in which `@` is the pipeline's schema, and gives the whole numbers in the last one's row."""

    def run(*statements):
        calls = [f"{{% set rows = run_query({json.dumps(sql.replace('@', schema))}) %}}" for sql in statements]
        report = "{{ print('ROW ' ~ tojson(rows[0] | map('int') | list)) }}"
        macro = f"{{% macro queries() %}}{''.join(calls)}{report}{{% endmacro %}}"
        (project / "macros" / "queries.sql").write_text(macro, encoding="utf-8")
        output = tpch.run_dbt(engine, project, "run-operation", "queries")
        return json.loads(output.partition("ROW ")[2].splitlines()[0])

    return run


def test_second_build_counts_each_order_once(query):
    assert query("select sum(order_count) as orders from @.fct_daily_sales") == [tpch.SAMPLE_ORDERS]


@pytest.mark.skipif(NAME == "spark", reason="plain Spark has no snapshots")
def test_snapshot_closes_the_changed_rows_alone(query):
    current, closed, still_open = query(
        "select count(*) - count(dbt_valid_to) as current_rows, count(dbt_valid_to) as closed_rows,"
        " count(case when status_name = 'Pending' then 1 end) as pending_rows from @.order_status_history"
    )
    assert current == tpch.SAMPLE_ORDERS
    assert 0 < closed == still_open < current


def test_source_is_fresh(engine, project):
    tpch.run_dbt(engine, project, "source", "freshness")
    results = json.loads((project / "target" / "sources.json").read_text(encoding="utf-8"))["results"]
    assert [result["status"] for result in results] == ["pass"]


@pytest.mark.skipif(NAME == "spark", reason="plain Spark has no DELETE")
def test_delete_keeps_rows_whose_condition_is_null(query):
    assert query(
        "create table @.numbers as select 1 as n union all select 2 as n union all select null as n",
        "delete from @.numbers where n = 1",
        "select count(*) as kept, sum(n) as total from @.numbers",
    ) == [2, 2]


@pytest.mark.parametrize(("sql", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_stand_in_refuses(engine, query, sql, message):
    if engine.is_real_account:
        pytest.skip("checks the stand-in")
    with pytest.raises(AssertionError, match=message):
        query(sql)
