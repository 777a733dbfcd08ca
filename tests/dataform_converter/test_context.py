"""Whatever a model reads of dbt's context or sets in its config is translated, has no effect, or is reported."""

import json
import re

import pytest
import yaml

from dbt_artifacts_dataform import toolchain
from tests.dataform_converter.running import actions_by_name, convert, squeezed, write_files

BY_DAY = "materialized='incremental', partition_by={'field': 'day', 'data_type': 'date'}"
MODELS = {
    "base": "select 1 as id, current_date() as day",
    "by_command": "select 1 as id {% if flags.WHICH not in ('run', 'build') %}limit 0{% endif %}",
    "only_in_build": "select 1 as id {% if flags.WHICH == 'build' %}limit 0{% endif %}",
    "audited": "{{ config(post_hook='insert into {{ target.schema }}.audit values (1)') }}select 1 as id",
    "other_flag": "select {{ flags.STORE_FAILURES }} as id",
    "other_argument": "select '{{ invocation_args_dict.select }}' as id",
    "threads": "select {{ target.threads }} as id",
    "thread": "select '{{ thread_id }}' as id",
    "selected": "select {{ selected_resources | length }} as id",
    "clock_in_a_var": "select '{{ var('today') }}' as id",
    "clock_in_config": "{{ config(labels={'day': modules.datetime.date.today() | string}) }}select 1 as id",
    "counts_nodes": "select {{ graph.nodes | length if execute else 0 }} as id",
    "unknown_key": "{{ config(reservation_of_the_future='big') }}select 1 as id",
    "harmless_key": "{{ config(transient=true, meta={'a': 1}) }}select 1 as id",
    "lists_columns": "select {% for column in adapter.get_columns_in_relation(source('raw', 'base')) %}"
    "{{ column.name }} as {{ column.data_type | lower }}_{{ loop.index }}, {% endfor %}"
    "from {{ source('raw', 'base') }}",
    "not_in_catalog": "select {{ adapter.get_columns_in_relation(ref('base')) | length }} as id",
    "waits_as_view": "{% do source('raw', 'base') %}select 1 as id",
    "waits_as_table": "{{ config(materialized='table') }}{% do source('raw', 'base') %}select 1 as id",
    "waits_as_incremental": "{{ config(materialized='incremental') }}{% do source('raw', 'base') %}select 1 as id",
    "optional": "select 1 as id{% if var('extra', false) %}, '{{ var('extra', false) }}' as extra{% endif %}",
    "optional_too": "select {{ 2 if var('extra', none) else 1 }} as id, {{ constant() }} as other",
    "listed_days": "{% set days = [] %}{% for n in range(var('days')) %}{% do days.append('current_date - ' ~ n) %}"
    "{% endfor %}{{ config(" + BY_DAY + ", incremental_strategy='insert_overwrite', partitions=days) }}"
    "select * from {{ ref('base') }} {% if is_incremental() %}where day > current_date - {{ var('days') }}{% endif %}",
}
VARIABLES = {"today": "{{ modules.datetime.date.today() }}", "days": 2, "read_by_nothing": 1}
FILES = {
    **{f"models/{name}.sql": sql for name, sql in MODELS.items()},
    "tests/waits_as_test.sql": "{% do source('raw', 'base') %}select 1 as id",
    "analyses/waits_as_analysis.sql": "{% do source('raw', 'base') %}select 1 as id",
    "macros/constant.sql": "{% macro constant() %}{% if execute %}1{% else %}0{% endif %}{% endmacro %}",
    "models/sources.yml": "sources: [{name: raw, tables: [{name: base}]}]",
    "dbt_project.yml": yaml.safe_dump({"name": "shop", "vars": VARIABLES}),
}
COLUMNS = [("b", "INT64", 2), ("a", "STRING", 1), ("a.inner", "STRING", 3)]


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("context")
    columns = {name: {"name": name, "type": kind, "index": index} for name, kind, index in COLUMNS}
    catalog = {"nodes": {}, "sources": {"source.shop.raw.base": {"columns": columns}}}
    write_files(folder, {"catalog.json": json.dumps(catalog)})
    source = write_files(folder / "dbt", FILES)
    return convert(source, folder / "dataform", "--verify", "--catalog", folder / "catalog.json")


@pytest.fixture(scope="module")
def in_development(converted):
    graph = toolchain.compile_project(converted.folder, "--schema-suffix=dev", "--vars=extra=gift,days=9")
    return actions_by_name(graph)


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [
        ("by_command", "converted", ""),
        ("harmless_key", "converted", ""),
        ("optional", "converted", ""),
        ("optional_too", "converted", ""),
        ("only_in_build", "converted_with_difference", "dbt build"),
        ("counts_nodes", "converted_with_difference", "`graph`"),
        ("unknown_key", "converted_with_difference", "reservation_of_the_future"),
        ("lists_columns", "converted_with_difference", "is now fixed"),
        ("other_flag", "to_do", "flags.STORE_FAILURES"),
        ("other_argument", "to_do", "invocation_args_dict.select"),
        ("threads", "to_do", "target.threads"),
        ("thread", "to_do", "thread_id"),
        ("selected", "to_do", "selected_resources"),
        ("clock_in_a_var", "to_do", "the time of the run"),
        ("clock_in_config", "to_do", "run"),
        ("not_in_catalog", "to_do", "--catalog"),
    ],
)
def test_what_the_report_says(converted, name, status, reason):
    assert (converted.node(name)["status"], bool(converted.node(name)["verified"])) == (status, status != "to_do")
    assert reason in converted.reasons(name)


def test_the_branch_is_that_of_dbt_run(converted):
    assert squeezed(converted.actions["by_command"]["query"]) == "select 1 as id"


def test_a_hook_follows_the_schema_suffix(in_development):
    assert list(map(squeezed, in_development["audited"]["postOps"])) == ["insert into shop_dev.audit values (1)"]


def test_the_catalog_gives_columns_in_order(converted):
    assert squeezed(converted.actions["lists_columns"]["query"]).startswith("select a as string_1, b as int64_2, from")


@pytest.mark.parametrize("kind", ["view", "table", "incremental", "test", "analysis"])
def test_a_dependency_on_a_name_that_two_tables_have(converted, kind):
    targets = converted.actions[f"waits_as_{kind}"]["dependencyTargets"]
    assert [(target["schema"], target["name"]) for target in targets] == [("raw", "base")]


def test_a_variable_that_defaults_to_false_can_be_given_a_name(in_development):
    assert squeezed(in_development["optional"]["query"]) == "select 1 as id, 'gift' as extra"


def test_a_query_and_its_partitions_cannot_drift_apart(converted, in_development):
    assert squeezed(in_development["listed_days"]["incrementalQuery"]).endswith("current_date - 2")
    assert "cannot follow days" in converted.reasons("listed_days")


def test_what_is_left_keeps_its_sql_and_the_reason(converted):
    assert f"// {MODELS['thread']}" in converted.sqlx("thread")
    assert "// TO DO: it uses thread_id" in converted.sqlx("thread")


def test_the_output_has_nothing_dead(converted):
    assert "vars" not in yaml.safe_load(converted.read("workflow_settings.yaml"))
    for file in [*converted.folder.rglob("*.sqlx"), *converted.folder.rglob("*.js")]:
        assert not re.search(r"if \((true|false)\)|\{(true|false) \?|\n\s*\n\s*\n", file.read_text("utf-8")), file
