import json
import re

import click
import pytest
from markdown_it import MarkdownIt

from tests.report import commands, shop

pytestmark = pytest.mark.engines("duckdb")
ODD_RUN = ["status", "--job-run-id", shop.HOSTILE]


@pytest.mark.parametrize(
    ("options", "status", "says"),
    [
        ([], 1, "1 job needs attention"),
        (["--job-name", "hourly", "--fail-on", "regressions", "--fail-on", "flaky-tests"], 0, "hourly:1 succeeded"),
        (["--fail-on", "stale-exposures"], 1, "board: orders failed"),
        (["--job-name", "nightly", "--fail-on", "regressions"], 1, "orders (model) blocked totals"),
        (["--job-name", "nightly", "--exit-zero"], 0, "airflow:nightly:2 failed"),
        (["--target-name", "ci"], 1, "dbt was stopped before it finished"),
        (["--job-run-id", "", "--exit-zero"], 2, "No recorded job run matches --job-run-id ''"),
        (["--duckdb", "missing.duckdb"], 2, "does not exist"),
        (["--json", "--markdown"], 2, "not both"),
    ],
)
def test_exit_status(in_shop, options, status, says):
    stdout, stderr = in_shop("status", *options, status=status)
    assert says in click.unstyle(stderr if status == 2 else stdout)
    assert bool(stdout) == (status != 2)


def test_text_stays_text_in_a_terminal(in_shop):
    shown = click.unstyle(in_shop(*ODD_RUN, status=1)[0])

    assert f"  - {shop.HOSTILE} (model) blocked constructor\n" in shown
    assert shown.endswith("".join(f"    | {line}\n" for line in shop.SHOWN_MESSAGE.split("\n")))
    assert shown.replace("\n", "").isprintable()


def test_text_stays_text_in_markdown(in_shop):
    blocks = MarkdownIt("commonmark").parse(in_shop(*ODD_RUN, "--markdown", status=1)[0])

    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert {span.content for span in spans if span.type == "code_inline"} == {shop.HOSTILE, "odd", "constructor"}
    assert not any(re.search("[<@`]", span.content) for span in spans if span.type == "text")
    assert [block.content for block in blocks if block.type in ("fence", "html_block")] == [f"{shop.SHOWN_MESSAGE}\n"]


def test_json_has_names_as_they_are(in_shop):
    stdout, _ = in_shop(*ODD_RUN, "--json", status=1)

    (failure,) = json.loads(stdout)["failures"]
    assert (failure["name"], failure["target_name"]) == (shop.HOSTILE, shop.HOSTILE)
    assert stdout.isascii()


def test_a_report_can_be_of_one_target_and_of_more_days(in_shop, tmp_path):
    page = tmp_path / "new folder" / "prod.html"
    in_shop("report", "--target-name", "prod", "--days", 60, "--output", page)

    (scope,) = commands.embedded_data(page)["scopes"]
    assert scope["job_runs"][0]["job_run_id"] == "long-ago"


def test_a_mistyped_target_writes_no_report(in_shop, tmp_path):
    _, stderr = in_shop("report", "--target-name", "prd", "--output", tmp_path / "report.html", status=1)
    assert "--target-name 'prd'" in stderr
    assert not list(tmp_path.iterdir())


def test_a_report_replaces_no_other_kind_of_file(tmp_path):
    (tmp_path / "history.duckdb").write_text("years of runs")
    _, stderr = commands.run(tmp_path, "report", "--output", "history.duckdb", status=2)
    assert "no .html file" in stderr
    assert (tmp_path / "history.duckdb").read_text() == "years of runs"


def test_past_the_limit_a_report_keeps_the_newest_results_and_what_explains_a_failure(in_shop, tmp_path):
    in_shop("report", "--target-name", "prod", "--output", tmp_path / "report.html", max_results=2)

    (scope,) = commands.embedded_data(tmp_path / "report.html")["scopes"]
    assert {job_run["job_run_id"]: len(job_run["results"]) for job_run in scope["job_runs"]} == {
        "retiring": 0,
        "airflow:nightly:1": 2,
        "airflow:nightly:2": 3,
        "trial": 0,
        "freshness": 1,
        "airflow:hourly:1": 1,
    }


def test_a_target_with_no_history_is_named_with_those_that_have(in_shop):
    _, stderr = in_shop("status", "--target-name", "dev", status=2)
    assert "--project-name 'shop' and --target-name 'dev'" in stderr
    assert "project 'shop', target 'ci'; project 'shop', target 'prod'" in stderr


def test_a_project_that_does_not_parse_still_has_a_status_with_its_stored_failures(make_project):
    schemas = "{% macro generate_schema_name(name, node) %}{{ target.schema }}_{{ name or 'all' }}{% endmacro %}"
    files = {"tests/none.sql": "{{ config(store_failures=true) }} select 1 as id", "macros/schemas.sql": schemas}
    project = make_project(files, settings={"models": {"dbt_artifacts": {"+schema": "history"}}})
    project.dbt("test", status=1)
    project.write({"models/bad.sql": "{{ ref('gone') }} {% if %}", "models/bad.yml": "models: ["})

    table = re.search(
        "Its failing rows are in (.*)", click.unstyle(commands.run(project.folder, "status", status=1)[0])
    )
    assert project.query(f"select * from {table[1]}") == [{"id": 1}]
