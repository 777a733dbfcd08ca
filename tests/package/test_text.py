"""Whatever a project holds, the run is recorded and its text reads back as dbt had it."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from tests.package.agreement import assert_marts_agree
from tests.support.project import DBT_VERSION, from_json

LOOKS_LIKE_SQL = [
    "$$", "costs US$", "bob's", "''", "\\", "\\'", "ends in \\", 'say "hi"', "${env:HOME}", "$${HOME}",
    "\\u0024{", "%s", "%(name)s", "?", ":name", "-- no", "/* open", "; drop table x;", "😀",
    "a\nb\r\n\tc", "None", "null", "{0}", "`", "\u2028", "한글", "NaN", "\\ud800", "\\u0000", "-12345678901234567890",
]  # fmt: skip
ODD_YAML = """
models:
  - name: odd
    config:
      meta: {nan: .nan, big: 12345678901234567890, nested: {1: one, '1': one}, day: 2024-01-01, nul: "a\\0b"}
    columns:
      - name: id
        data_tests:
          - accepted_values: {ARGUMENTS}
"""
ODD_MODEL = """
{% set deep = namespace(value='end') %}
{% for _ in range(60) %}{% set deep.value = [deep.value, modules.datetime.date(2024, 1, 2)] %}{% endfor %}
{{ config(meta={'made': modules.datetime.date(2024, 1, 2), 'deep': deep.value}) }}
select '$$' as id"""
# dbt can report no such text itself, so this records a made-up result.
HALF_A_PAIR = """{% macro record_half_a_pair() %}
    {% set settings = dbt_artifacts.capture_settings() %}
    {% set text = 'a' ~ fromjson('"\\\\ud800"') ~ '😀' %}
    {% set node = {'unique_id': 'model.shop.half', 'config': {'meta': {'note': text}}, 'raw_code': text} %}
    {% set result = {'unique_id': 'model.shop.half', 'status': 'error', 'message': text, 'compiled_code': text} %}
    {% set run = dict(dbt_artifacts.capture_run([], settings), results=[result]) %}
    {% set project = dbt_artifacts.capture_project({'nodes': {node['unique_id']: node}}, [], settings) %}
    {% do dbt_artifacts.record_run(dbt_artifacts.open_log(), run, project, settings) %}
{% endmacro %}"""
ERROR = "line one \\\\n C:\\\\temp\\n  it\\'s $$ ${env:HOME} %s 😀"


def arbitrary_texts():
    texts = []
    awkward = st.sampled_from(["'", '"', "\\", "$", "{", "}", "\n", "%", ";", "-", "u0000"])
    characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")

    @seed(20)
    @settings(max_examples=200, database=None, deadline=None, phases=[Phase.generate])
    @given(st.lists(characters | awkward, max_size=30).map("".join))
    def collect(text):
        texts.append(text)

    collect()
    # dbt renders YAML as Jinja.
    return [text for text in texts if not any(tag in text for tag in ["{{", "{%", "{#", "}}", "%}", "#}"])]


@pytest.fixture(scope="module")
def odd(make_project):
    exposures = [
        {"name": f"e{number}", "type": "analysis", "owner": {"name": text or "-"}, "description": text}
        for number, text in enumerate(LOOKS_LIKE_SQL + arbitrary_texts())
    ]
    values = "values: [2024-01-01]"
    project = make_project(
        {
            "models/plain.sql": "{{ config(tags=[\"bob's\", '$$']) }} select 1 as id",
            "macros/half.sql": HALF_A_PAIR,
            "models/odd.sql": ODD_MODEL,
            "models/raises.sql": f"{{{{ exceptions.raise_compiler_error('{ERROR}') if execute }}}} select 1 as id",
            "models/odd.yml": ODD_YAML.replace(
                "ARGUMENTS", f"arguments: {{{values}}}" if DBT_VERSION >= (1, 10) else values
            ),
            "models/exposures.yml": {"exposures": exposures},
        },
        settings={"vars": {"dbt_vars": ["days", "broken"], "broken": "{{ not jinja", "env_vars": "DBT_ENV_SECRET_X"}},
    )
    project.build_marts("fct_dbt__executions", "fct_dbt__invocations", "dim_dbt__exposures", "dim_dbt__models", "tests")
    reason = "\n".join(LOOKS_LIKE_SQL)
    sample = ["--sample", "3 days"] if DBT_VERSION >= (1, 10) else []
    env = {"DBT_CLOUD_RUN_REASON": reason, "DBT_ENV_CUSTOM_ENV_JOB_RUN_ID": reason}
    run = project.dbt("run", "-s", "plain", "raises", "--vars", "{days: [2024-01-01]}", *sample, env=env, status=1)
    manifest = json.loads((project.folder / "target" / "manifest.json").read_bytes())
    return SimpleNamespace(project=project, run=run, manifest=manifest, reason=reason, is_sampled=bool(sample))


def test_arbitrary_text_reads_back_identical(odd):
    stored = odd.project.by_node("dim_dbt__exposures", odd.run)
    assert len(stored) > 150
    assert {node_id: (row["description"], from_json(row["owner"])["name"]) for node_id, row in stored.items()} == {
        node_id: (node["description"], node["owner"]["name"]) for node_id, node in odd.manifest["exposures"].items()
    }
    assert {row["description"] for row in stored.values()} >= {"${env:HOME}", "$$", "ends in \\", "😀", "None", "null"}


def test_an_error_message_reads_back_identical(odd):
    assert "${env:HOME}" in odd.run.results["model.shop.raises"]["message"]
    assert_marts_agree(odd.project, odd.run)


def test_the_environment_and_arguments_stay_text(odd):
    (row,) = odd.project.rows("fct_dbt__invocations", odd.run)
    assert row["dbt_cloud_run_reason"] == row["job_run_id"] == odd.reason
    assert from_json(row["dbt_vars"]) == {"days": ["2024-01-01"], "broken": "{{ not jinja"}
    assert from_json(row["env_vars"]) == {"DBT_ENV_SECRET_X": ""}
    assert row["is_sampled"] == odd.is_sampled


def test_values_that_json_has_no_form_for_become_text(odd):
    models = odd.project.by_node("dim_dbt__models", odd.run)
    assert from_json(models["model.shop.plain"]["tags"]) == ["$$", "bob's"]
    meta = from_json(models["model.shop.odd"]["meta"])
    assert "end" in str(meta.pop("deep"))
    assert meta == {
        "nan": "nan",
        "big": "12345678901234567890",
        "nested": {"1": "one"},
        "day": "2024-01-01",
        "made": "2024-01-02",
        "nul": "a\ufffdb",
    }
    (test,) = odd.project.rows("src_dbt__tests", odd.run)
    assert from_json(test["all_results"])["test_metadata"]["kwargs"]["values"] == ["2024-01-01"]


def test_half_a_surrogate_pair_is_replaced(odd):
    odd.project.dbt("run-operation", "record_half_a_pair")
    (execution,), (model,) = odd.project.execute(
        *(
            f"select * from @{name} where node_id = 'model.shop.half'"
            for name in ["fct_dbt__executions", "src_dbt__models"]
        )
    )
    stored = [execution["message"], from_json(model["meta"])["note"], from_json(model["all_results"])["raw_code"]]
    assert stored == ["a\ufffd😀"] * 3
