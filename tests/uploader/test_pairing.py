"""Which manifest, project and target a run gets."""

import json
import shutil
from pathlib import Path

import pytest

from tests.uploader.support import SMALL_PROJECT, copy_run, plan, query, upload


def runs(*arguments):
    return {run["invocation_id"]: run for run in plan(*arguments)["uploaded"]}


def with_args(**args):
    return lambda results: results["args"].update(args)


def as_freshness(results):
    results["metadata"]["dbt_schema_version"] = "https://schemas.getdbt.com/dbt/sources/v3.json"


def test_a_run_gets_its_own_manifest_wherever_that_is(saved_build, tmp_path):
    for name in "ab":
        for file in list(copy_run(saved_build, tmp_path, name).glob("*.json")):
            (tmp_path / file.stem).mkdir(exist_ok=True)
            file.rename(tmp_path / file.stem / f"{name}_{file.name}")
    found = {name: Path(run["manifest"]).name for name, run in runs(tmp_path).items()}
    assert found == {"a": "a_manifest.json", "b": "b_manifest.json"}


def written_later(manifest):
    manifest["metadata"]["generated_at"] = "2999-01-01T00:00:00Z"


def test_a_later_manifest_is_used_only_beside_results_of_its_project(saved_build, tmp_path):
    for name in ["beside", "foreign"]:
        copy_run(saved_build, tmp_path / name, "later", manifest=written_later, results=False)
    copy_run(saved_build, tmp_path / "stale", "earlier", results=False)
    for name in ["beside", "foreign", "alone", "stale"]:
        copy_run(saved_build, tmp_path / name, name, manifest=False)
    foreign = tmp_path / "foreign" / "run_results.json"
    foreign.write_text(foreign.read_text().replace(".shop.", ".bank."))

    assert {name: (run["manifest"], run["project_name"]) for name, run in runs(tmp_path).items()} == {
        "beside": (str(tmp_path / "beside" / "manifest.json"), "shop"),
        "foreign": (None, "bank"),
        "alone": (None, "shop"),
        "stale": (None, "shop"),
    }


@pytest.mark.engines("duckdb")
def test_a_later_manifest_gives_definitions_only_if_nothing_has_changed(make_project):
    leaks = "select 'FAKE-in-meta' from no_such_table"
    secret = {"models": [{"name": "totals", "config": {"meta": {"password": "FAKE-in-meta"}}}]}
    files = {**SMALL_PROJECT, "models/leaks.sql": leaks, "models/secret.yml": secret}
    project = make_project(files, settings={"on-run-end": []})
    target = project.folder / "target"

    def manifest_after_parse():
        project.dbt("parse")
        (run,) = runs(target).values()
        return run["manifest"]

    project.dbt("run", "-s", "orders", "leaks", status=1)
    project.write({"macros/unused.sql": "{% macro unused() %}{% endmacro %}"})
    assert manifest_after_parse()
    project.write({"models/orders.yml": {"models": [{"name": "orders", "description": "Edited"}]}})
    assert not manifest_after_parse()

    project.dbt("run", "-s", "totals", "leaks", status=1)
    shutil.copytree(target, project.folder / "saved")
    (project.folder / "models" / "leaks.sql").unlink()
    assert not manifest_after_parse()
    shutil.copytree(project.folder / "saved", target, dirs_exist_ok=True)
    project.write({"models/leaks.sql": "select 'never ran'"})
    assert not manifest_after_parse()

    # Only the manifest tells the secret now.
    (project.folder / "models" / "secret.yml").unlink()
    assert "may differ from what ran, so without definitions: 1 run" in upload(target, project=project).stdout
    assert project.log_counts() == {"invocations": 1, "executions": 2, "node_versions": 0, "graph_members": 0}
    assert "FAKE" in (target / "run_results.json").read_text()
    assert "FAKE" not in project.log_text()


def test_copies_of_a_run_count_once(saved_build, tmp_path):
    for name in "ab":
        copy_run(saved_build, tmp_path / name, "same")
    summary = plan(tmp_path)
    assert len(summary["uploaded"]) == 1
    assert [skipped["reason"] for skipped in summary["skipped"]] == ["a copy of other results"]


@pytest.mark.parametrize("args", [{"which": "compile"}, {"which": "show"}, {"__other__": {"command": "compile"}}])
def test_commands_that_build_nothing_are_skipped(saved_build, tmp_path, args):
    summary = plan(copy_run(saved_build, tmp_path, "a", results=lambda results: results.update(args=args)))
    assert summary["uploaded"] == []
    assert "builds nothing" in summary["skipped"][0]["reason"]


@pytest.mark.engines("duckdb")
def test_a_clone_is_no_build(make_project, saved_build):
    project = make_project(SMALL_PROJECT, settings={"on-run-end": []})
    project.dbt("clone", "--state", str(saved_build), "-s", "orders", status=None)

    summary = plan(project.folder / "target")

    assert summary["uploaded"] == []
    assert summary["skipped"][0]["reason"] == "results of `dbt clone`, which builds nothing"


def test_options_name_only_what_the_files_do_not(saved_build, tmp_path):
    copy_run(saved_build, tmp_path / "a", "named", results=with_args(target="ci"))
    copy_run(saved_build, tmp_path / "b", "unnamed", manifest=False)
    found = runs(tmp_path, "--project-name", "bank", "--target-name", "prod")
    assert {name: (run["project_name"], run["target_name"]) for name, run in found.items()} == {
        "named": ("shop", "ci"),
        "unnamed": ("bank", "prod"),
    }


def test_freshness_takes_the_target_of_the_run_beside_it(saved_build, tmp_path):
    for target in ["ci", "prod"]:
        folder = copy_run(saved_build, tmp_path / target, f"fresh {target}", results=as_freshness)
        (folder / "run_results.json").rename(folder / "sources.json")
        copy_run(saved_build, folder, target, results=with_args(target=target))
    found = runs(tmp_path)
    assert (found["fresh ci"]["target_name"], found["fresh prod"]["target_name"]) == ("ci", "prod")


def test_a_later_upload_joins_the_only_target_and_masks_its_own_secrets(saved_build, tmp_path):
    def leak(secret):
        def edit(results):
            results["args"]["vars"] = f"api_token: {secret}"
            results["results"][0]["message"] = f"bad token {secret}, FAKE-0123456789abcdef, orders"

        return edit

    def reorder_columns(manifest):
        columns = manifest["nodes"]["model.shop.orders"]["columns"]
        columns["name"] = {**columns["id"], "name": "name"}
        columns[manifest["metadata"]["invocation_id"]] = columns.pop(manifest["metadata"]["invocation_id"])

    database = tmp_path / "history.duckdb"
    upload(copy_run(saved_build, tmp_path / "first", "first", results=with_args(target="prod")), "--duckdb", database)
    for name in "ab":
        copy_run(saved_build, tmp_path / "later" / name, name, results=leak(f"FAKE-{name}-123"))
    for last_column in ["id", "name"]:
        copy_run(saved_build, tmp_path / "later" / last_column, last_column, manifest=reorder_columns)
    env = {"API_KEY": "FAKE-0123456789abcdef", "PGPASSWORD": "orders"}
    upload(tmp_path / "later", "--duckdb", database, env=env)

    assert query(database, "select target_name from dim_dbt__current_models") == [{"target_name": "prod"}] * 2
    messages = query(database, "select message from fct_dbt__executions where message like 'bad%'")
    assert messages == [{"message": "bad token *****, *****, orders"}] * 2
    orders = query(database, "select * from src_dbt__models where name = 'orders'")
    columns = {row["command_invocation_id"]: list(json.loads(row["all_results"])["columns"]) for row in orders}
    assert (columns["id"], columns["name"]) == (["name", "id"], ["id", "name"])
