"""A dialect states what differs from the defaults, and a key that is wrong is an error."""

import re
from contextlib import closing

import pytest

from tests.engines.engine import REPOSITORY

OWN_DIALECT = """
{% macro duckdb__dialect() %}
    {% set stated = dict(dbt_artifacts.duckdb__dialect(), **var('add', {})) %}
    {% if var('remove', none) %}{% do stated.pop(var('remove')) %}{% endif %}
    {% do return(stated) %}
{% endmacro %}
{% macro show(key) %}{% do print('value: ' ~ dbt_artifacts.dialect()[key]) %}{% endmacro %}
"""
LOCK_TIMEOUTS = """
{% macro lock_timeouts() %}
    {% set dialect, sql = dbt_artifacts.dialect(), "select current_setting('lock_timeout') as wait" %}
    {% set during = dbt_artifacts.fetch_rows(sql, dialect)[0][0] %}
    {% do print('during ' ~ during ~ ', after ' ~ run_query(sql).rows[0][0]) %}
{% endmacro %}
"""


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize(
    ("variables", "status", "message"),
    [
        ("{}", 0, "value: md5({0})"),
        ("{add: {md5: own}}", 0, "value: own"),
        ("{add: {has_grant: false}}", 1, "has the unknown key has_grant"),
        ("{remove: row_cell}", 1, "lacks the key row_cell"),
    ],
)
def test_a_dialect_has_defaults_and_no_wrong_key(make_project, variables, status, message):
    project = make_project({"macros/own.sql": OWN_DIALECT})
    run = project.dbt("run-operation", "show", "--args", "{key: md5}", "--vars", variables, status=status)
    assert message in run.output


def test_no_macro_or_model_reads_a_key_that_dialects_lack():
    """Jinja would take such a key for false."""
    defaults = (REPOSITORY / "macros/sql/dialects/dialect.sql").read_text(encoding="utf-8")
    known = set(re.findall(r"^ +'(\w+)': ", defaults, re.M))
    reads = re.compile(r"(?:dialect(?:\(\)|'\])?(?:\['|\.get\('|\.(?=\w+\b(?!\()))|expression\(\s*')(\w+)(?!\w|' ~)")
    files = [*REPOSITORY.glob("macros/**/*.sql"), *REPOSITORY.glob("models/**/*.sql")]
    read = {key for file in files for key in reads.findall(file.read_text(encoding="utf-8"))}
    assert {"has_grants", "md5", "utc_date"} <= read <= known


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("cache", ["--populate-cache", "--no-populate-cache"])
def test_the_limit_on_waiting_for_a_lock_reaches_no_later_hook(make_project, cache):
    project = make_project({"models/a.sql": "select 1 as id", "macros/lock_timeouts.sql": LOCK_TIMEOUTS})
    project.configure({"on-run-end": [*project.settings["on-run-end"], "{{ lock_timeouts() if execute }}"]})
    assert "during 10s, after 0" in project.dbt("run", "-s", "a", cache).output


@pytest.mark.engines("postgres")
def test_the_hook_gives_up_on_a_lock(make_project):
    import psycopg2

    project = make_project({"models/a.sql": "select 1 as id"})
    project.dbt("run", "-s", "a")
    with closing(psycopg2.connect(**project.engine.connection)) as other:
        other.cursor().execute(f"lock table {project.schema}.dbt_artifacts_log__executions")
        run = project.dbt("run", "-s", "a", hook_fails=True)
    assert "lock timeout" in run.log
    assert project.log_counts()["invocations"] == 1
