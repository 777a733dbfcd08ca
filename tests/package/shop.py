"""One project with every kind of node and result, run once for many tests."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from tests.support.project import DBT_VERSION

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
FAILING_DAY = TODAY - timedelta(days=1)
FRESHNESS = {"loaded_at_field": "loaded_at", "freshness": {"error_after": {"count": 1, "period": "hour"}}}
CLOUD = {
    "DBT_CLOUD_PROJECT_ID": "11",
    "DBT_CLOUD_JOB_ID": "22",
    "DBT_CLOUD_RUN_ID": "33",
    "DBT_CLOUD_RUN_REASON_CATEGORY": "other",
    "DBT_CLOUD_RUN_REASON": "Bob's button",
}

FILES = {
    "seeds/people.csv": "id\n" + "".join(f"{number}\n" for number in range(7)),
    "models/seven.sql": "{{ config(materialized='table', tags=['b', 'a'], meta={'pii': true}) }}"
    "select id from {{ ref('people') }}",
    "models/passing.sql": "{{ config(materialized='ephemeral') }} select id from {{ ref('seven') }}",
    "models/kept.sql": "{{ config(materialized='table', full_refresh=false) }} select id from {{ ref('passing') }}",
    "models/loads.sql": "select cast('2020-01-02 03:04:05' as timestamp) as loaded_at",
    "models/broken.sql": "select no_such_column from {{ ref('people') }}",
    "models/blocked.sql": "select * from {{ ref('broken') }}",
    "models/doubled.sql": "select id * 2 as id from {{ ref('people') }}",
    "tests/fails.sql": "select * from {{ ref('kept') }} where id < 3",
    "tests/warns.sql": "{{ config(severity='warn') }} select * from {{ ref('kept') }} where id < 2",
    "tests/raises.sql": "{{ exceptions.raise_compiler_error('no') if execute }} select 1 from {{ ref('kept') }}",
}
SNAPSHOT = """{% snapshot history %}
{{ config(target_schema=target.schema, unique_key='id', strategy='check', check_cols='all') }}
select * from {{ ref('seven') }}
{% endsnapshot %}"""
# dbt 1.10 deadlocks on concurrent batches when it has one thread.
MICROBATCH = f"""{{{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='day',
    concurrent_batches=false, event_time='day',
    batch_size='day', begin='{FAILING_DAY - timedelta(days=1):%Y-%m-%d}') }}}}
{{% set start = model.config.get('__dbt_internal_microbatch_event_time_start') ~ '' %}}
select {{{{ 'no_such_column' if start[:10] == '{FAILING_DAY:%Y-%m-%d}' else 'current_date' }}}} as day
from {{{{ ref('seven') }}}}"""


def properties():
    freshness = {"config": FRESHNESS} if DBT_VERSION >= (1, 10) else FRESHNESS
    tables = [{"name": "stale", "identifier": "loads", **freshness}, {"name": "missing", **freshness}]
    given = [{"input": "ref('people')", "rows": [{"id": 1}]}]
    return {
        "models": [{"name": "seven", "columns": [{"name": "id", "data_tests": ["unique"]}]}],
        "sources": [{"name": "raw", "schema": "{{ target.schema }}", "loader": "van", "tables": tables}],
        "unit_tests": [{"name": "triples", "model": "doubled", "given": given, "expect": {"rows": [{"id": 3}]}}],
        "exposures": [
            {"name": "board", "type": "dashboard", "owner": {"name": "Sales"}, "depends_on": ["ref('seven')"]}
        ],
    }


def run_shop(make_project):
    settings = {
        "vars": {"env_vars": ["REGION", "NOT_SET"], "dbt_vars": ["team", "not_set"], "team": "{{ target.name }} team"},
        "flags": {"source_freshness_run_project_hooks": True},
    }
    project = make_project({**FILES, "models/properties.yml": properties()}, settings=settings)
    # Spark without Delta has no MERGE, and the stand-ins lack what a microbatch needs.
    has_snapshot = project.engine.name != "spark"
    has_microbatch = project.engine.name in ("duckdb", "postgres") and DBT_VERSION >= (1, 9)
    if has_snapshot:
        project.write({"snapshots/history.sql": SNAPSHOT})
    if has_microbatch:
        project.write({"models/daily.sql": MICROBATCH})

    # The insights take minutes to plan on these, and tests/insights/test_same_as_duckdb.py builds them there.
    has_insights = project.engine.name not in ("spark", "trino", "athena", "bigquery")
    left_out = [] if has_insights else ["--exclude", "dbt_artifacts.marts.insights+"]

    env = {"REGION": "north", "DBT_ENV_CUSTOM_ENV_SHIFT": "night", "TZ": "America/Lima"}
    return SimpleNamespace(
        project=project,
        has_snapshot=has_snapshot,
        has_microbatch=has_microbatch,
        seed=project.dbt("seed", env=env),
        build=project.dbt("build", "-s", "package:shop", "--exclude", "nothing_else", env={**env, **CLOUD}, status=1),
        retry=project.dbt("retry", env=env, status=1),
        refresh=project.dbt("run", "-s", "seven", "kept", "--full-refresh", env=env),
        freshness=project.dbt("source", "freshness", env=env, status=1),
        marts=project.dbt("run", "--select", "package:dbt_artifacts", *left_out, env=env),
    )
