"""The relations and columns that users of brooklyn-data/dbt_artifacts 2.10.1 rely on. `*` is BigQuery only."""

import json
import re
from importlib.resources import files

import pytest

from tests.engines.engine import REPOSITORY
from tests.support import isolated

KEY = "command_invocation_id node_id run_started_at"
RUN = f"{KEY} was_full_refresh thread_id status compile_started_at query_completed_at total_node_runtime rows_affected"
BUILT = "materialization schema name alias message"
INVOCATION = (
    "command_invocation_id dbt_version project_name run_started_at dbt_command full_refresh_flag target_profile_name "
    "target_name target_schema target_threads dbt_cloud_project_id dbt_cloud_job_id dbt_cloud_run_id "
    "dbt_cloud_run_reason_category dbt_cloud_run_reason env_vars dbt_vars invocation_args dbt_custom_envs"
)
EXECUTIONS = {
    "model": f"{RUN} bytes_processed* {BUILT}",
    "seed": f"{RUN} {BUILT}",
    "snapshot": f"{RUN} {BUILT}",
    "test": f"{RUN} failures message",
}
NODES = {
    "model": "database schema name depends_on_nodes package_name path checksum materialization tags meta alias",
    "seed": "database schema name package_name path checksum meta alias",
    "snapshot": "database schema name depends_on_nodes package_name path checksum strategy meta alias",
    "source": "database schema source_name loader name identifier loaded_at_field freshness",
    "test": "name depends_on_nodes package_name test_path tags",
    "exposure": "name type owner maturity path description url package_name depends_on_nodes tags",
}
LAST_RUNS = " ".join(
    f"{kind}_completed_at {kind}_total_runtime {kind}_rows_affected {kind}_bytes_processed*"
    for kind in ["last_full_refresh_run", "last_run", "last_incremental_run"]
)


def contract():
    relations = {f"{layer}_dbt__invocations": INVOCATION for layer in ["src", "stg", "fct"]}
    for kind, columns in EXECUTIONS.items():
        relations[f"src_dbt__{kind}_executions"] = f"{columns} adapter_response"
        relations[f"stg_dbt__{kind}_executions"] = f"{kind}_execution_id {columns}" + " adapter_response" * (
            kind != "test"
        )
        relations[f"fct_dbt__{kind}_executions"] = f"{kind}_execution_id {columns}"
    for kind, columns in NODES.items():
        relations[f"src_dbt__{kind}s"] = f"{KEY} {columns} all_results"
        relations[f"stg_dbt__{kind}s"] = f"{kind}_execution_id {KEY} {columns}"
        name_first = columns.replace("database schema name", "name database schema")
        relations[f"dim_dbt__{kind}s"] = f"{kind}_execution_id {KEY} {name_first}"
    relations["dim_dbt__current_models"] = f"model_execution_id {KEY} {NODES['model']} {LAST_RUNS}"
    return relations


@pytest.fixture(scope="module")
def models(shop):
    manifest = json.loads((shop.project.folder / "target" / "manifest.json").read_bytes())
    return {node["alias"]: node for node in manifest["nodes"].values() if node["package_name"] == "dbt_artifacts"}


@pytest.fixture(scope="module")
def built_columns(shop, models):
    project = shop.project
    statements = [f"select * from {project.schema}.{alias} limit 0" for alias in models]
    answers = isolated.call(
        isolated.run_sql, isolated.environment(project.engine.env), project.targets["dev"], statements
    )
    return {alias: [name.lower() for name in names] for alias, (names, _) in zip(models, answers, strict=True)}


def test_the_34_relations_start_with_the_peers_columns(engine, built_columns):
    assert len(contract()) == 34
    for relation, columns in contract().items():
        expected = [name.rstrip("*") for name in columns.split() if engine.name == "bigquery" or "*" not in name]
        assert built_columns[relation][: len(expected)] == expected, relation


def test_the_source_models_keep_their_ref_names(models):
    for relation in contract():
        assert models[relation]["name"] == relation.removeprefix("src_dbt__")


def test_every_model_and_every_column_but_the_rules_has_a_description(models, built_columns):
    for alias, node in models.items():
        assert node["description"], alias
        described = {name for name, column in node["columns"].items() if column["description"]}
        assert described == (set() if alias.startswith("int_") else set(built_columns[alias]))


def test_the_package_adds_only_models_to_a_users_build(models):
    assert {node["resource_type"] for node in models.values()} == {"model"}


@pytest.mark.engines("postgres")
def test_postgres_types_are_the_peers_with_64_bit_counts(shop):
    columns = shop.project.query(
        "select distinct column_name, data_type from information_schema.columns "
        f"where table_schema = '{shop.project.schema}' and table_name in {tuple(contract())}"
    )
    types = {(row["column_name"], row["data_type"]) for row in columns}
    expected = {"meta": "text", "tags": "text", "all_results": "text", "thread_id": "text", "rows_affected": "bigint"}
    expected |= {"run_started_at": "timestamp without time zone", "total_node_runtime": "double precision"}
    assert {pair for pair in types if pair[0] in expected} == set(expected.items())


def macro_names(paths):
    return {name for path in paths for name in re.findall(r"{%-?\s*macro\s+(\w+)", path.read_text(encoding="utf-8"))}


def test_no_macro_hides_one_of_dbts_names_from_our_models():
    from dbt.context.providers import ModelContext

    ours = macro_names((REPOSITORY / "macros").rglob("*.sql"))
    builtin = macro_names(files("dbt.include.global_project").joinpath("macros").rglob("*.sql"))
    assert ours
    assert not ours & (builtin | set(ModelContext._context_members_))


def test_only_the_dialects_know_the_warehouse():
    names = re.compile(r"target\.type\s*(==|!=|in\b|not\b)|adapter\.type\(|\['adapter'\]|adapter\.dispatch")
    sources = [*(REPOSITORY / "macros").rglob("*.sql"), *(REPOSITORY / "models").rglob("*.sql")]
    assert {path.parent.name for path in sources if names.search(path.read_text(encoding="utf-8"))} == {"dialects"}
