"""Runs brooklyn-data/dbt_artifacts on a small project.

`python -m tests.history.peer CHECKOUT ENGINE` rewrites that engine's file in fixtures/, for Postgres or Trino.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from tests.engines import start
from tests.support.project import Project

FIXTURES = {
    engine: Path(__file__).parent / "fixtures" / f"peer_2_10_1{suffix}.json.gz"
    for engine, suffix in (("postgres", ""), ("trino", "_trino"))
}
KINDS = ["model", "seed", "snapshot", "test"]
DEFINITIONS = ["models", "seeds", "snapshots", "tests", "sources", "exposures"]
TABLES = ["invocations", *(f"{kind}_executions" for kind in KINDS), *DEFINITIONS]
MARTS = ["fct_dbt__" + table if table not in DEFINITIONS else "dim_dbt__" + table for table in TABLES]

SECRETS = {"var": "FAKE-var-secret", "hook": "FAKE-hook-value", "meta": "FAKE-meta-secret", "unnamed": "FAKE-region"}
META = {"pii": True, "owner": "O'Neil", "note": 'a "b" \\ é 🙂 None', "tier": None, "limits": [1, 2.5]}
ENV = {"ROLE": SECRETS["hook"], "API_TOKEN": SECRETS["meta"], "DBT_ENV_CUSTOM_ENV_TEAM": "data"}
FILES = {
    "seeds/statuses.csv": "id,label\n1,open\n2,done\n",
    "models/orders.sql": "{{ config(materialized='table', tags=['daily'], "
    "post_hook='select 1 -- ' ~ env_var('ROLE')) }}"
    "select * from {{ ref('statuses') }}",
    "models/back\\slash/report.sql": "select * from {{ ref('orders') }}",
    "models/broken.sql": "select * from {{ var('api_token', 'no_such_table') | replace('FAKE', '\"FAKE') }}"
    "{{ '\"' if var('api_token', '') }}",
    "models/after_broken.sql": "select * from {{ ref('broken') }}",
    "snapshots/history.sql": "{% snapshot history %}"
    "{{ config(target_schema=target.schema, unique_key='id', strategy='check', check_cols='all') }}"
    "select * from {{ ref('statuses') }}{% endsnapshot %}",
    "models/schema.yml": {
        "version": 2,
        "models": [
            {
                "name": "orders",
                "config": {"meta": META},
                "columns": [{"name": "id", "tests": ["not_null"]}],
            },
            {
                "name": "report",
                "config": {"meta": {"api_token": "{{ env_var('API_TOKEN') }}"}},
                "columns": [{"name": "id", "tests": [{"accepted_values": {"values": [1], "quote": False}}]}],
            },
        ],
        "sources": [{"name": "raw", "schema": "landing", "tables": [{"name": "events", "identifier": "event_log"}]}],
        "exposures": [
            {"name": "board", "type": "dashboard", "owner": {"name": "Sales"}, "depends_on": ["ref('report')"]}
        ],
    },
}


def run_peer(project, checkout):
    """Five invocations, each after a full parse. `report` is edited before the last two."""
    project.install(Path(checkout))
    project.write(FILES)
    variables = {"api_token": SECRETS["var"], "region": SECRETS["unnamed"], "day": "monday", "dbt_vars": ["day"]}
    build = ["--no-partial-parse", "build", "--exclude", "package:dbt_artifacts"]
    run = ["--no-partial-parse", "run", "--select"]
    project.dbt(*run, "package:dbt_artifacts", env=ENV)
    project.dbt(*build, "--vars", json.dumps(variables), "--threads", "1", env=ENV, status=1)
    project.dbt(*run, "orders", "--full-refresh", env={**ENV, "DBT_CLOUD_RUN_ID": "77", "DBT_CLOUD_JOB_ID": "5"})
    project.write({"models/back\\slash/report.sql": "select id from {{ ref('orders') }}"})
    project.dbt(*run, "report", env=ENV)
    project.dbt(*run, "orders", "--vars", "{dbt_artifacts_exclude_all_results: true}", env=ENV)


def read(project, names):
    """Leaves out the rows about the peer's own models, which hold its code."""
    answers = project.execute(*(f"select * from @{name}" for name in names))
    return {
        name: [row for row in rows if ".dbt_artifacts." not in row.get("node_id", "")]
        for name, rows in zip(names, answers, strict=True)
    }


def saved(engine="postgres"):
    return json.loads(gzip.decompress(FIXTURES.get(engine, FIXTURES["postgres"]).read_bytes()))


if __name__ == "__main__":
    with start(sys.argv[2]) as engine, tempfile.TemporaryDirectory() as folder:
        scratch = Project(engine, folder)
        run_peer(scratch, sys.argv[1])
        text = json.dumps(read(scratch, TABLES + MARTS), default=str).replace(folder, "")
        FIXTURES[engine.name].write_bytes(gzip.compress(text.encode(), mtime=0))
