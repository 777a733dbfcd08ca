"""--verify must notice when the files do not say what dbt says."""

import pytest
from click.testing import CliRunner

from dbt_artifacts_dataform import cli, sqlx
from dbt_artifacts_dataform.incremental import Incremental
from tests.dataform_converter.running import Converted, write_files

BY_DAY = "materialized='incremental', partition_by={'field': 'day', 'data_type': 'date'}"
OVERWRITE = "incremental_strategy='insert_overwrite'"
MODELS = {
    "base": "select 1 as id",
    "other_text": "select 'a  b' as text",
    "other_dependency": "{% do ref('base') %}select 2 as id",
    "other_branch": "{{ config(materialized='incremental') }}select 3 {% if is_incremental() %}as new{% endif %}",
    "other_hook": "{{ config(post_hook='select 4') }}select 5",
    "other_table": "{{ config(alias='right_name') }}select 6",
    "no_compile": "select 7",
    "by_command": "select 8 {% if flags.WHICH not in ('run', 'build') %}limit 0{% endif %}",
    "by_refresh": "{{ config(materialized='incremental') }}select 9 as id\n"
    "{% if not flags.FULL_REFRESH %}where 9 = 9{% endif %}",
    "overwritten": f"{{{{ config({BY_DAY}, {OVERWRITE}, alias='ignores', predicates=['id > 1']) }}}}select 10",
    "from_latest": f"{{{{ config({BY_DAY}, {OVERWRITE}) }}}}select 11\n"
    "{% if is_incremental() %}where day >= _dbt_max_partition{% endif %}",
    "needs_filter": f"{{{{ config({BY_DAY}, unique_key='id', require_partition_filter=true) }}}}select 12",
    "audited": "{{ config(post_hook='insert into {{ target.schema }}.audit values (13)') }}select 13",
}
DAMAGE = {
    "'a  b'": "'a b'",
    '["base"]': "[]",
    "as new": "as old",
    "select 4": "select 40",
    "right_name": "wrong_name",
    "select 7": "select ${missing()}",
    "select 8": "select 8 limit 0",
    "${when(incremental(), `where 9 = 9`)}": "where 9 = 9",
    'name: "ignores",': 'name: "ignores", incrementalPredicates: ["id > 1"],',
    "${jinja.dataset(dataform.projectConfig)}.audit": "damaged.audit",
}


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    files = {"dbt_project.yml": "name: damaged", **{f"models/{name}.sql": sql for name, sql in MODELS.items()}}
    render = sqlx.render

    def render_badly(*arguments):
        text = render(*arguments)
        for right, wrong in DAMAGE.items():
            text = text.replace(right, wrong)
        return text

    def merge_on_the_key_alone(self):
        if self._config.unique_key:
            self._action.config["uniqueKey"] = [self._config.unique_key]

    with pytest.MonkeyPatch.context() as patch:
        # These are lost on both sides of the comparison of texts, so only dbt's own statement can show them.
        patch.setattr(Incremental, "_declare_max_partition", lambda _: None)
        patch.setattr(Incremental, "_merge", merge_on_the_key_alone)
        patch.setattr(sqlx, "render", render_badly)
        arguments = [str(write_files(folder / "dbt", files)), str(folder / "dataform"), "--verify"]
        return Converted(folder / "dataform", CliRunner().invoke(cli.main, arguments, catch_exceptions=False))


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("other_text", "'a b'"),
        ("other_dependency", "lacks dbt's dependency"),
        ("other_branch", "incrementalQuery reads"),
        ("other_hook", "postOps reads"),
        ("other_table", "no action for this table"),
        ("no_compile", "missing is not defined"),
        ("by_command", "limit 0"),
        ("by_refresh", "query reads"),
        ("overwritten", "dbt replaces all the partitions"),
        ("from_latest", "declares _dbt_max_partition"),
        ("needs_filter", "day is not null"),
        ("audited", "still names the dataset damaged"),
    ],
)
def test_damage_is_found(damaged, name, fault):
    assert (damaged.node(name)["verified"], damaged.node(name)["status"]) == (False, "to_do")
    assert fault in damaged.reasons(name)


def test_the_rest_is_verified_and_the_exit_status_tells(damaged):
    assert damaged.node("base")["verified"]
    assert damaged.process.exit_code == 3
