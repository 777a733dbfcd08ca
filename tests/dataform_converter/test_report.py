import pytest

from tests.dataform_converter import awkward_project

LEFT_TO_DO = {
    "asks_columns": "queries the warehouse",
    "bad_config": "dbt cannot parse it",
    "bad_hook": "a pre-hook is missing",
    "bad_ref": "'nowhere' which was not found",
    "bad_syntax": "Expected an expression",
    "board": "no exposures",
    "clocked": "the time of the run",
    "custom": "insert_by_period",
    "dbt_secret": "DBT_ENV_SECRET_GIT",
    "large": "bq --project_id=acme load",
    "learned": "Python models",
    "maintenance": "queries the warehouse",
    "needs_var": "--vars",
    "other_secrets": "WAREHOUSE_PASSWORD is withheld",
    "queries": "awkward.latest_id queries the warehouse",
    "semicolons": "delimiter",
    "snowflake_only": "bigquery__flattened",
    "stamped": "run_started_at",
    "star_grouped": "--catalog",
    "star_joined": "--catalog",
    "star_prefixed": "--catalog",
    "titled_export": "a name of its own",
    "awkward-on-run-end-1": "results",
}


@pytest.mark.parametrize(("name", "reason"), LEFT_TO_DO.items())
def test_left_to_do_with_the_reason(awkward, name, reason):
    assert awkward.node(name)["status"] == "to_do"
    assert reason in awkward.reasons(name)


def test_nothing_else_is_left_and_the_exit_status_says_so(awkward):
    assert awkward.report["counts"]["to_do"] == len(LEFT_TO_DO)
    assert awkward.process.returncode == 1


def test_what_depends_on_an_unconverted_model_still_converts(awkward):
    assert awkward.node("downstream")["status"] == "converted"
    assert {"bad_syntax", "queries", "learned"} <= awkward.dependencies("downstream")


@pytest.mark.parametrize("name", ["bad_hook", "custom", "other_secrets"])
def test_an_unfinished_action_cannot_run(awkward, name):
    assert awkward.actions[name]["disabled"]


def test_every_file_is_listed_in_both_reports(awkward, awkward_source):
    sources = {
        str(file.relative_to(awkward_source))
        for kind in ("sql", "py", "csv")
        for file in awkward_source.rglob(f"*.{kind}")
    }
    assert sources <= {node["source_file"] for node in awkward.report["nodes"]}
    summary = awkward.read("conversion_summary.txt")
    for node in awkward.report["nodes"]:
        for text in filter(None, (node["unique_id"], node["source_file"], node["output_file"], *node["reasons"])):
            assert text in summary
            assert text in awkward.process.stdout, "--verbose prints the same"


def test_progress_is_shown(awkward):
    assert "Converting" in awkward.process.stderr


def test_no_secret_reaches_the_output(awkward):
    written = "".join(file.read_text(encoding="utf-8") for file in awkward.folder.rglob("*") if file.is_file())
    assert "s3cret" not in (written + awkward.process.stdout + awkward.process.stderr).lower()


def test_the_source_is_untouched_though_its_package_was_missing(awkward, awkward_source):
    assert "Installing packages" in awkward.process.stderr
    root = awkward_source.parent
    found = {str(file.relative_to(root)): file.read_bytes().decode() for file in root.rglob("*") if not file.is_dir()}
    assert found == awkward_project.FILES
