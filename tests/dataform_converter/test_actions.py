"""What Dataform compiles from each kind of node."""

import json
import re
import shlex

import yaml

from tests.dataform_converter import awkward_project
from tests.dataform_converter.running import squeezed

BASE = "`acme.main.base`"


def test_every_action_is_verified(awkward):
    verification = awkward.report["verification"]
    assert verification["compile_errors"] == []
    written = [node for node in awkward.report["nodes"] if str(node["output_file"]).endswith(".sqlx")]
    whole = [node for node in written if node["status"] != "to_do"]
    assert len(written) == len(list(awkward.folder.rglob("*.sqlx")))
    assert verification["verified"] == verification["actions"] == len(whole)
    assert [node for node in written if node["verified"]] == whole, "a stub is never verified"


def test_project_files(awkward):
    settings = yaml.safe_load(awkward.read("workflow_settings.yaml"))
    assert (settings["defaultProject"], settings["defaultDataset"]) == ("acme", "main")
    assert list(json.loads(awkward.read("package.json"))["dependencies"]) == ["@dataform/core"]
    assert awkward.node("events")["output_file"] == "definitions/marts/events.sqlx"


def test_no_table_is_named_in_full(awkward):
    files = [*awkward.folder.rglob("*.sqlx"), *awkward.folder.rglob("*.js")]
    assert [file.name for file in files if re.search(r"^(?! *//).*acme", file.read_text("utf-8"), re.MULTILINE)] == []


def test_incremental_model_keeps_its_config(awkward):
    events = awkward.actions["event_log"]
    assert events["target"]["schema"] == "main_marts"
    assert (events["type"], events["uniqueKey"], events["tags"]) == ("incremental", ["id", "created_at"], ["hourly"])
    assert (events["protected"], events["onSchemaChange"]) == (True, "EXTEND")
    assert events["bigquery"] == {
        "partitionBy": "timestamp_trunc(created_at, month)",
        "clusterBy": ["id"],
        "labels": {"team": "growth"},
        "partitionExpirationDays": 90,
        "requirePartitionFilter": True,
        "incrementalPredicates": ["DATAFORM_DEST.created_at is null or DATAFORM_DEST.created_at is not null"],
    }


def test_incremental_model_has_both_branches(awkward):
    events, itself = awkward.actions["event_log"], "`acme.main_marts.event_log`"
    assert "where id > 0" in events["query"]
    assert itself not in events["query"]
    assert f"where created_at > (select max(created_at) from {itself})" in events["incrementalQuery"]
    assert events["incrementalQuery"].count(itself) == 2
    assert awkward.sqlx("events").count("select id, created_at") == 1


def test_branches_that_part_inside_a_string(awkward):
    table = awkward.actions["overwritten"]
    assert "'''a\nc'''" in table["query"]
    assert "'''a\nb\nc'''" in table["incrementalQuery"]
    assert (table["incrementalStrategy"], table["protected"]) == ("INSERT_OVERWRITE", False)
    assert table["bigquery"]["partitionBy"] == "range_bucket(id, generate_array(0, 9, 1))"


def test_hooks_and_grants(awkward):
    events = awkward.actions["event_log"]
    assert "preOps" not in events
    assert list(map(squeezed, events["incrementalPreOps"])) == ["delete from `acme.main_marts.event_log` where id < 7"]
    assert list(map(squeezed, events["postOps"])) == [
        "insert into `landing.raw.audit` values ('event_log')",
        "grant `roles/bigquery.dataViewer` on table `acme.main_marts.event_log` to 'user:a@example.com'",
    ]


def test_descriptions(awkward):
    descriptor = awkward.actions["event_log"]["actionDescriptor"]
    assert descriptor["description"] == awkward_project.DESCRIPTION
    columns = {".".join(column["path"]): column for column in descriptor["columns"]}
    assert columns["created_at"]["description"] == "Line one.\nIt's {two}."
    assert columns["payment.amount"]["bigqueryPolicyTags"] == ["taxonomy/1"]
    assert len(columns["id"]["description"]) == 1024


def test_ephemeral_model_is_a_view_without_the_hooks_that_dbt_never_ran(awkward):
    assert awkward.actions["cleaned"]["type"] == "view"
    assert "postOps" not in awkward.actions["cleaned"]
    assert "cleaned" in awkward.dependencies("event_log")


def test_a_source_and_a_model_may_share_a_name(awkward):
    (audit,) = (table for table in awkward.graph["tables"] if table["target"]["name"] == "audit")
    assert squeezed(audit["query"]) == "select * from `landing.raw.audit`"
    assert {(target["schema"], target["name"]) for target in audit["dependencyTargets"]} == {
        ("raw", "audit"),
        ("main", "base"),
    }


def test_a_source_may_name_a_table_that_the_project_builds(awkward):
    assert squeezed(awkward.actions["reads_own_source"]["query"]).startswith(f"select * from {BASE} join")
    assert awkward.dependencies("reads_own_source") == {"small"}


def test_project_hooks_surround_the_tables(awkward):
    assert awkward.dependencies("base") == {"awkward_on_run_start_0"}
    assert {"base", "event_log", "downstream"} <= awkward.dependencies("awkward_on_run_end_0")


def test_users_text_survives(awkward):
    expected = awkward_project.ODD_TEXT.replace("{{ ref('base') }}", BASE)
    assert awkward.actions["odd_text"]["query"].strip() == expected
    assert [hook.strip() for hook in awkward.actions["odd_text"]["postOps"]] == [
        "select '}' -- }",
        "select 1 as `a\\b`",
    ]


def test_a_file_saved_on_windows(awkward):
    assert awkward.actions["windows"]["query"].strip(" \n") == f"select 1 as id\n-- a comment\nfrom {BASE}"


def test_older_dbt_utils_names_keep_their_meaning(awkward):
    def key(second):
        return (
            f"to_hex(md5(cast(coalesce(cast(id as string),'')||'-'||coalesce(cast({second} as string),'') as string)))"
        )

    expected = f"""select cast(id as string), cast(id as int64), cast(id as numeric), cast(created_at as timestamp),
        {key("cents")}, {key("created_at")},
        datetime_diff(cast(late as datetime), cast(early as datetime), day),
        datetime_add(cast(early as datetime), interval 1 day),
        timestamp_trunc(cast(early as timestamp), month), extract(year from early) from {BASE}"""
    assert "".join(awkward.actions["legacy_names"]["query"].lower().split()) == "".join(expected.split())


def test_package_macros_are_expanded(awkward):
    assert 'select 2 * id as id from ${ref("base")}' in awkward.sqlx("from_package")


def test_package_models_are_converted(awkward):
    assert awkward.node("bonus")["output_file"] == "definitions/packages/extra/bonus.sqlx"


def test_star_where_it_has_an_exact_equivalent(awkward):
    assert f"select * except (`cents`) from {BASE}" in awkward.actions["star_alone"]["query"]
    assert "select 1 as one, b.* from" in awkward.actions["star_aliased"]["query"]


def test_blank_lines_in_a_seed_are_not_rows(awkward):
    assert squeezed(awkward.actions["small"]["query"]).endswith(r">>[ (1, 'a\x00b') ])")


def test_large_seed_is_declared_with_its_load_command(awkward, awkward_source):
    assert "large" in {declaration["target"]["name"] for declaration in awkward.graph["declarations"]}
    *_, table, data, schema = shlex.split(awkward.reasons("large").partition(": ")[2])
    assert table == "acme:main.large"
    assert awkward.read(data) == (awkward_source / "seeds" / "large.csv").read_text()
    assert json.loads(awkward.read(schema)) == [{"name": "id", "type": "INT64"}, {"name": "price", "type": "FLOAT64"}]
