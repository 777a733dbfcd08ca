"""--verify must notice when the files do not say what dbt says."""

import pytest
from click.testing import CliRunner

from dbt_artifacts_dataform import cli, sqlx
from tests.dataform_converter.running import Converted, write_files

MODELS = {
    "base": "select 1 as id",
    "other_text": "select 'a  b' as text",
    "other_dependency": "{% do ref('base') %}select 2 as id",
    "other_branch": "{{ config(materialized='incremental') }}select 3 {% if is_incremental() %}as new{% endif %}",
    "other_hook": "{{ config(post_hook='select 4') }}select 5",
    "other_table": "{{ config(alias='right_name') }}select 6",
    "no_compile": "select 7",
}
DAMAGE = {
    "'a  b'": "'a b'",
    '["base"]': "[]",
    "as new": "as old",
    "select 4": "select 40",
    "right_name": "wrong_name",
    "select 7": "select ${missing()}",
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

    with pytest.MonkeyPatch.context() as patch:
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
    ],
)
def test_damage_is_found(damaged, name, fault):
    assert (damaged.node(name)["verified"], damaged.node(name)["status"]) == (False, "to_do")
    assert fault in damaged.reasons(name)


def test_the_rest_is_verified_and_the_exit_status_tells(damaged):
    assert damaged.node("base")["verified"]
    assert damaged.process.exit_code == 3
