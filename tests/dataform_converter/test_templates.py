"""Variables stay variables and macros stay functions: change the variables, and dbt and Dataform still agree."""

import json
import shutil

import pytest
import yaml

from dbt_artifacts_dataform import toolchain
from tests.dataform_converter import templated_project
from tests.dataform_converter.running import actions_by_name, run_dbt, squeezed, write_files

NAMES = [*templated_project.MODELS, "cents_at_least"]


@pytest.fixture(scope="module")
def changed_in_dbt(tmp_path_factory):
    """By a plain `dbt compile`, with none of the converter's code."""
    output = {"type": "bigquery", "method": "oauth-secrets", "token": "dummy", "project": "acme", "dataset": "main"}
    files = {
        **templated_project.FILES,
        "dbt_project.yml": "{name: awkward, profile: offline}",
        "profiles.yml": yaml.safe_dump({"offline": {"target": "prod", "outputs": {"prod": output}}}),
        # dbt's own would connect, to look for the table.
        "macros/offline.sql": "{% macro is_incremental() %}{{ return(false) }}{% endmacro %}",
    }
    project = write_files(tmp_path_factory.mktemp("changed"), files)
    variables = json.dumps({name: values[0] for name, values in templated_project.CHANGED.items()})
    results = run_dbt(project, "compile", "--no-introspect", "--no-populate-cache", "--vars", variables)
    return {result.node.name: result.node.compiled_code.replace("`.`", ".") for result in results}


@pytest.fixture(scope="module")
def changed_in_dataform(awkward, tmp_path_factory):
    project = shutil.copytree(awkward.folder, tmp_path_factory.mktemp("changed") / "dataform")
    settings = yaml.safe_load(awkward.read("workflow_settings.yaml"))
    settings["vars"] |= {name: values[1] for name, values in templated_project.CHANGED.items()}
    settings["vars"] |= {"target_name": "dev", "REGION": "apac", "crm_schema": "crm_v2"}
    write_files(project, {"workflow_settings.yaml": json.dumps(settings)})
    return actions_by_name(toolchain.compile_project(project))


@pytest.mark.parametrize("name", NAMES)
def test_same_sql_with_other_variables(awkward, changed_in_dbt, changed_in_dataform, name):
    assert awkward.node(name)["status"] == "converted"
    assert squeezed(changed_in_dataform[name]["query"]) == squeezed(changed_in_dbt[name])
    assert name == "base" or changed_in_dataform[name]["query"] != awkward.actions[name]["query"]


def test_target_and_environment_are_variables_too(awkward, changed_in_dataform):
    assert squeezed(awkward.actions["by_target"]["query"]) == "select 'emea' as region, 5 as n from main.legacy"
    assert (
        squeezed(changed_in_dataform["by_target"]["query"])
        == "select 'apac' as region, 5 as n from main.legacy limit 10"
    )


def test_a_sources_schema_follows_its_variable(awkward, changed_in_dataform):
    assert awkward.actions["people_export"]["target"]["schema"] == "crm_v1"
    assert changed_in_dataform["people_export"]["target"]["schema"] == "crm_v2"


@pytest.mark.parametrize("name", ["dollars", "sums", "quoted", "total", "size", "since", "count_of_base", "pattern"])
def test_macro_is_a_function_that_the_model_calls(awkward, name):
    assert f"function {name}(" in awkward.read(awkward.node(name)["output_file"])
    assert f"${{helpers.{name}(" in awkward.sqlx("with_macros")


def test_only_the_calls_that_differ_from_dbt_are_expanded(awkward):
    # Jinja prints 4 / 2 as 2.0, and JavaScript as 2.
    assert "select 'A B' as a, ${hard.halved(3)} as b, 2.0 as c" in awkward.sqlx("no_rule")
    assert "titled is expanded in place" in awkward.reasons("no_rule")
    assert "halved is expanded in place" in awkward.reasons("no_rule")
    assert "titled" not in awkward.read("includes/hard.js")


def test_a_variable_that_cannot_stay_one_is_reported(awkward):
    assert "'10-10-0202'" in awkward.sqlx("frozen")
    assert awkward.node("frozen")["status"] == "converted_with_difference"
    assert "today's value of start" in awkward.reasons("frozen")


def test_appending_to_a_variable_happens_once(awkward):
    assert squeezed(awkward.actions["appends"]["query"]) == "select card, cash, more"
    assert "today's value" in awkward.reasons("appends")


def test_a_second_default_does_not_change_the_first_model(awkward):
    assert "limit" not in awkward.actions["branched"]["query"]
    assert squeezed(awkward.actions["two_defaults"]["query"]) == "select 3 as n"
    assert awkward.node("two_defaults")["status"] == "converted"


def test_a_macro_does_not_take_a_snapshot_for_an_incremental_model(awkward):
    assert "max(created_at)" not in awkward.actions["kept"]["incrementalQuery"]


def test_a_macro_that_nothing_calls_is_kept_if_it_can_be_checked(awkward):
    assert "function never_called(" in awkward.read("includes/hard.js")
    assert awkward.node("maintenance")["status"] == "to_do"
