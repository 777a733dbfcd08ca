"""One run, recorded by the hook in one schema and uploaded from its files into another."""

import hashlib
import json
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.project import new_schema
from tests.uploader.support import SMALL_PROJECT, upload

pytestmark = pytest.mark.engines("duckdb", "postgres")

SECRETS = {"API_TOKEN": "FAKE-in-meta", "AWS_SECRET_KEY": "FAKE-in-hook"}
FRESHNESS = {"loaded_at_field": "loaded_at", "freshness": {"warn_after": {"count": 1, "period": "day"}}}
FILES = {
    **SMALL_PROJECT,
    "seeds/loads.csv": "loaded_at\n2020-01-01 00:00:00\n",
    "models/broken.sql": "select \"missing_{{ var('db_password', '') }}\" from {{ ref('orders') }}",
    "models/downstream.sql": "select * from {{ ref('broken') }}, {{ source('raw', 'loads') }}",
    "models/passing.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}",
    "models/tagged.sql": "select id from {{ ref('passing') }}",
    "tests/warns.sql": "{{ config(severity='warn') }} select * from {{ ref('orders') }}",
    "snapshots/history.sql": """{% snapshot history %}
        {{ config(target_schema=var('built'), unique_key='id', strategy='check', check_cols='all') }}
        select * from {{ ref('orders') }}
    {% endsnapshot %}""",
    "models/more.yml": """
models:
  - name: tagged
    config:
      materialized: table
      tags: [b, a, c]
      meta: {since: 2024-01-01, key: "{{ env_var('API_TOKEN') }}"}
      post_hook: "select '{{ env_var('AWS_SECRET_KEY') }}'"
sources:
  - name: raw
    schema: "{{ var('built') }}"
    tables:
      - {name: loads, config: FRESHNESS}
      - {name: absent, config: FRESHNESS}
exposures:
  - {name: board, type: dashboard, owner: {name: Finance}, depends_on: ["ref('tagged')", "ref('totals')"]}
unit_tests:
  - name: counts
    model: totals
    given: [{input: ref('orders'), rows: [{id: 1}, {id: 2}]}]
    expect: {rows: [{n: 2}]}
""".replace("FRESHNESS", json.dumps(FRESHNESS)),
}
OF_THE_UPLOAD = {"upload_id", "recorded_at", "graph_id"}
TIMES_OF_THE_RUN = {"run_started_at", "run_completed_at"}
NOT_IN_FILES = {"target_profile_name", "target_schema", "target_threads", "recorded_by"}


def fingerprint(folder):
    return {file: hashlib.md5(file.read_bytes()).digest() for file in folder.rglob("*") if file.is_file()}


def read_log(project, schema):
    tables = ["invocations", "executions", "node_versions", "graph_members"]
    answers = project.execute(*(f"select * from {schema}.dbt_artifacts_log__{table}" for table in tables))
    for row in (row for rows in answers for row in rows):
        row.update({key: json.loads(row[key]) for key in ("detail", "properties", "all_results") if row.get(key)})
    return dict(zip(tables, answers, strict=True))


def without(row, keys):
    return {key: value for key, value in row.items() if key not in keys}


@pytest.fixture(scope="module")
def both(make_project):
    project = make_project(FILES)
    project.configure({"vars": {"built": project.schema, "dbt_artifacts_store_compiled_sql": True}})
    env = {**SECRETS, "DBT_ENV_CUSTOM_ENV_JOB_RUN_ID": "nightly-7"}
    archive = project.data_folder / "archive"
    runs = {}
    for name, command, result_file in [
        ("build", ["build", "--exclude", "package:dbt_artifacts", "--vars", "{db_password: FAKE123}"], "run_results"),
        ("freshness", ["source", "freshness"], "sources"),
    ]:
        runs[name] = project.dbt(*command, env=env, status=1)
        (archive / name).mkdir(parents=True)
        for file in ["manifest", result_file]:
            shutil.copy(project.folder / "target" / f"{file}.json", archive / name)

    hook, files = read_log(project, project.schema), fingerprint(project.folder)
    again = upload(archive, "--json", project=project, env=SECRETS).summary
    is_unchanged = hook == read_log(project, project.schema) and files == fingerprint(project.folder)

    schema = new_schema()
    project.add_target("other", schema)
    options = ["--project-dir", project.folder, "--profiles-dir", project.folder, "--target", "other"]
    upload(archive, *options, "--target-name", "dev", project=project, cwd=project.data_folder, env=SECRETS)
    return SimpleNamespace(hook=hook, files=read_log(project, schema), again=again, is_unchanged=is_unchanged, **runs)


def test_a_run_that_the_hook_recorded_adds_nothing_and_the_project_is_untouched(both):
    assert [run["invocation_id"] for run in both.again["already_recorded"]] == [both.build.id, both.freshness.id]
    assert both.is_unchanged


def test_executions_are_the_same(both):
    hook, files = (
        {
            (row["command_invocation_id"], row["node_id"]): without(row, OF_THE_UPLOAD | TIMES_OF_THE_RUN)
            for row in log["executions"]
        }
        for log in (both.hook, both.files)
    )
    assert {key[1] for key in hook.keys() - files.keys()} == {"source.shop.raw.absent"}
    assert {files[key]["resource_type"] for key in files.keys() - hook.keys()} == {"operation"}
    shared = hook.keys() & files.keys()
    kinds = {"model", "seed", "snapshot", "test", "unit_test", "exposure", "source"}
    assert {hook[key]["resource_type"] for key in shared} == kinds
    for key in sorted(shared):
        assert files[key] == hook[key]


def test_invocations_are_the_same(both):
    hook, files = ({row["command_invocation_id"]: row for row in log["invocations"]} for log in (both.hook, both.files))
    assert hook.keys() == files.keys() == {both.build.id, both.freshness.id}
    for key in hook:
        assert abs(hook[key]["run_started_at"] - files[key]["run_started_at"]) < timedelta(seconds=1)
        assert hook[key]["run_completed_at"] <= files[key]["run_completed_at"]

    ignored = OF_THE_UPLOAD | TIMES_OF_THE_RUN | {"detail", "parse_hash"}
    build, freshness = both.build.id, both.freshness.id
    assert without(files[build], ignored) == without(hook[build], ignored)
    assert without(files[build]["detail"], NOT_IN_FILES) == without(hook[build]["detail"], NOT_IN_FILES)
    # Only the hook knows of the source that failed.
    assert without(files[freshness], ignored | {"outcome"}) == without(hook[freshness], ignored | {"outcome"})


def test_definitions_are_the_same(both):
    def definitions(log):
        rows = {row["version_hash"]: without(row, OF_THE_UPLOAD) for row in log["node_versions"]}
        for row in rows.values():
            # Running a node adds to the macros that its manifest lists.
            (row["all_results"] or {}).get("depends_on", {}).pop("macros", None)
        return {key: row for key, row in rows.items() if ".shop." in row["node_id"]}

    assert len(definitions(both.hook)) > 10
    assert definitions(both.files) == definitions(both.hook)


def test_secrets_are_masked(both):
    assert "FAKE" in json.dumps(both.build.artifact)
    assert "missing_*****" in str(both.files)
    assert "FAKE" not in str(both.files).upper()
