"""The TPC-H pipeline, installed with `dbt deps`, as a user would run it."""

from tests.engines import tpch
from tests.package.agreement import assert_marts_agree
from tests.support.project import Project, new_schema


def test_the_marts_agree_with_each_run_of_the_pipeline(engine, tmp_path):
    schema = new_schema()
    folder = tpch.prepare(engine, schema, tmp_path)
    settings = (folder / "dbt_project.yml").read_text(encoding="utf-8")
    project = Project(engine, tmp_path, name="tpch", schema=schema)
    project.write({"dbt_project.yml": settings})
    project.dbt("deps")

    first = project.dbt("build", "-s", "package:tpch", "+fct_dbt__executions")
    second = project.dbt("build", "-s", "fct_daily_sales", "resource_type:snapshot")
    assert {node_id.split(".")[0] for node_id in first.results} >= {"model", "seed", "test", "unit_test"}
    assert_marts_agree(project, first)
    assert_marts_agree(project, second)
    assert first.deprecations == []
    assert project.query("select sum(order_count) as orders from @fct_daily_sales") == [{"orders": tpch.SAMPLE_ORDERS}]
