"""What the command refuses, and where it takes its settings from."""

import pytest
from click.testing import CliRunner

from dbt_artifacts_dataform import cli
from dbt_artifacts_dataform.secrets import Secrets
from dbt_artifacts_dataform.settings import Options, choose_settings
from tests.dataform_converter.running import write_files

PROFILES = """
shop:
  target: dev
  outputs:
    dev: {type: bigquery, project: "{{ env_var('PROJECT') }}", dataset: mine, location: EU, token: "{{ env_var('X') }}"}
    live: {type: snowflake, database: NOT_A_PROJECT, schema: theirs}
"""


def refusal(source, output, *options):
    result = CliRunner().invoke(cli.main, [str(source), str(output), *options], catch_exceptions=False)
    assert result.exit_code == 2
    return result.output


def test_an_output_with_files_is_refused(tmp_path):
    write_files(tmp_path, {"dbt/dbt_project.yml": "name: shop", "out/notes.txt": "mine"})
    assert "has files in it" in refusal(tmp_path / "dbt", tmp_path / "out")
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"README.md": ""}, "has no dbt_project.yml"),
        ({"dbt_project.yml": "name: [shop"}, "not valid YAML"),
        ({"dbt_project.yml": ""}, "does not give the project's name"),
        ({"dbt_project.yml": "name: shop", "models/a.yml": "models: [a"}, "a.yml"),
        ({"dbt_project.yml": "name: shop", "packages.yml": "packages: [local: ../gone]"}, "could not install"),
    ],
)
def test_a_broken_project_gets_a_message_and_no_output(tmp_path, files, message):
    assert message in refusal(write_files(tmp_path / "dbt", files), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_failed_install_does_not_print_its_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("PACKAGE_TOKEN", "s3cret-token")
    files = {"dbt_project.yml": "name: shop", "packages.yml": """packages: [local: "{{ env_var('PACKAGE_TOKEN') }}"]"""}
    message = refusal(write_files(tmp_path / "dbt", files), tmp_path / "out")
    assert "PACKAGE_TOKEN" in message
    assert "s3cret" not in message


def test_vars_must_be_a_mapping(tmp_path):
    assert "YAML mapping" in refusal(tmp_path, tmp_path / "out", "--vars", "days=7")


def test_node_is_named_when_it_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Node.js" in refusal(write_files(tmp_path / "dbt", {"dbt_project.yml": "name: shop"}), tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "environment", "expected"),
    [
        (Options(), {"PROJECT": "acme"}, ("acme", "mine", "EU", "dev")),
        (Options(), {}, ("your-gcp-project", "mine", "EU", "dev")),
        (Options(target="live"), {}, ("your-gcp-project", "theirs", "US", "live")),
        (Options(target="unknown", project="given"), {}, ("given", "shop", "US", "unknown")),
    ],
)
def test_settings(tmp_path, options, environment, expected):
    write_files(tmp_path, {"profiles.yml": PROFILES})
    settings = choose_settings(options, tmp_path, {"name": "shop", "profile": "shop"}, environment)
    assert (settings.project, settings.dataset, settings.location, settings.target) == expected


def test_which_variables_are_secret():
    secret = ["DBT_ENV_SECRET_X", "DB_PASSWORD", "api_key", "GITHUB_TOKEN", "MYSQL_PWD", "HASH_SALT", "SLACK_WEBHOOK"]
    plain = ["DBT_SCHEMA", "PWD", "MAX_TOKENS", "KEYWORDS", "BYPASS_CACHE", "PATH"]
    environment = {name: f"value-{number}." for number, name in enumerate(secret + plain)}
    masked = Secrets(environment).masked_environment()
    assert [name for name in environment if masked[name] != environment[name]] == secret
