"""A project with a credential in each place where users really have one, and with names that only look like them."""

from tests.support.project import DBT_VERSION

LONG_TOKEN = "FAKE4token" + "0a1B2c" * 12
ENV = {
    "DB_URL": "postgresql://etl:FAKE-url@db.invalid/x",
    "SLACK_WEBHOOK": "https://chat.invalid/FAKE-hook",
    "SNOWFLAKE_PWD": "FAKE",
    "AZURE_STORAGE_KEY": "FAKE-storage",
    "DB_PASS": "FAKE-listed",
    "DBT_ENV_CUSTOM_ENV_REPO": "https://ci:FAKE-repo@git.invalid/r.git",
    "DBT_PASS": "FAKE-pass",
    "API_TOKEN": LONG_TOKEN,
    "LOADER_PASSWORD": "FAKE-loader",
    "DBT_ENV_SECRET_SUFFIX": "FAKE-from-the-shell",
}
VARS = f"{{pw: FAKE-var, suffix: {ENV['DBT_ENV_SECRET_SUFFIX']}}}"
SETTINGS = {
    "vars": {
        "env_vars": ["DB_PASS", "AZURE_STORAGE_KEY"],
        "token_chains": ["ethereum", "polygon"],
        "secret_scope": "production",
    }
}
TABLE = "{{ config(materialized='table') }} "
ARGUMENTS = {"api_token": "FAKE-argument", "pw": "FAKE"}
FILES = {
    "models/orders.sql": "{{ config(meta={'token_source': 'orders'}) }} select 1 as id",
    "models/stg_ethereum.sql": "select 1 as id",
    "models/stg_polygon.sql": TABLE + "select no_such_column from {{ ref('orders') }}",
    "models/hooked.sql": "{{ config(post_hook=\"select 1 -- create user u password 'FAKE-typed'\") }} select 1 as id",
    **{
        f"models/{name}.sql": TABLE + f"select cast('{text}' as {{{{ dbt.type_int() }}}}) as id"
        for name, text in {
            "from_env": "{{ env_var('DBT_PASS') }}",
            "from_var": "{{ var('pw', '') }}",
            "cut_short": "{{ env_var('API_TOKEN')[:32] }}",
            "from_a_column": "{{ 'FAKE' ~ '-column' }}",
        }.items()
    },
    "models/loaded.sql": "{{ config(materialized='loader') }} select 1 as id",
    "macros/loader.sql": """{% materialization loader, default %}
        {% call statement('main') %}
            select cast('{{ env_var('LOADER_' ~ 'PASSWORD') }}' as {{ dbt.type_int() }})
        {% endcall %}
        {{ return({'relations': []}) }}
    {% endmaterialization %}""",
    "macros/answers.sql": """{% test answers(model, api_token, pw) %}
        select * from {{ model }} where id = cast('{{ api_token }}' as {{ dbt.type_int() }})
    {% endtest %}
    {% macro log_in(pwd) %}{% endmacro %}""",
    "models/properties.yml": {
        "models": [
            {
                "name": "stg_ethereum",
                "config": {
                    "meta": {
                        "alerts": "{{ env_var('SLACK_WEBHOOK') }}",
                        "login": "{{ env_var('SNOWFLAKE_PWD') }}",
                        "connection": "host=h user=u password=FAKE-meta",
                    }
                },
                "columns": [{"name": "password", "description": "Hashed", "meta": {"password": "FAKE-column"}}],
                "data_tests": [{"answers": {"arguments": ARGUMENTS} if DBT_VERSION >= (1, 10) else ARGUMENTS}],
            }
        ],
        "sources": [
            {
                "name": "raw",
                "tables": [
                    {"name": "a", "external": {"location": "{{ env_var('DB_URL') }}"}},
                    {"name": "b", "external": {"location": "s3://bucket/b?{{ var('suffix', '') }}"}},
                ],
            }
        ],
    },
}
BUILD = ["build", "--exclude", "package:dbt_artifacts", "--vars", VARS, "--target", "production"]


def make_leaky(make_project, **options):
    project = make_project(FILES, settings=SETTINGS, **options)
    project.add_target("production", project.schema)
    return project


def leaks(text):
    """Where a made-up secret stands in text. One model's code spells its secret in two halves."""
    text = text.replace("\\", "").replace("'FAKE' ~ '-column'", "").lower()
    return [text[max(at - 40, 0) : at + 30] for at in range(len(text)) if text.startswith("fake", at)]
