"""A stand-in refuses what its warehouse would, or the suites that pass on it would show less than they seem to."""

import pytest

from tests.support.project import Project


@pytest.fixture(scope="module")
def project(engine, tmp_path_factory):
    project = Project(engine, tmp_path_factory.mktemp("engine"), {"seeds/t.csv": "id,n\n1,1\n2,\n3,3\n"})
    project.configure({"on-run-end": []})
    project.dbt("seed")
    return project


def refusal(engine_name, sql, message):
    return pytest.param(sql, message, id=message, marks=pytest.mark.engines(engine_name))


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        refusal("snowflake", "select '" + "é" * 500_000 + "'", "limit of 1 MB"),
        refusal("snowflake", "insert into @t values (1, parse_json('1'))", "in VALUES clause"),
        refusal("bigquery", "select '" + "x" * 1024 * 1024 + "'", "query is too large"),
        refusal("bigquery", "create view @wide as select '" + "x" * 256 * 1024 + "' as x", "view is too large"),
        refusal("bigquery", "select 1; select no_such_column from @t", "ZetaSQL.*Unrecognized name"),
        refusal("bigquery", "select distinct parse_json('1') as j from @t", "ZetaSQL.*JSON"),
    ],
)
def test_a_stand_in_refuses(project, sql, message):
    if project.engine.is_real_account:
        pytest.skip("this is the warehouse itself")
    with pytest.raises(RuntimeError, match=message):
        project.execute(sql)


@pytest.mark.engines("bigquery", "databricks")
def test_an_emulated_delete_keeps_rows_whose_condition_is_null(project):
    project.execute("delete from @t where n > 2")
    assert sorted(row["id"] for row in project.rows("t")) == [1, 2]
