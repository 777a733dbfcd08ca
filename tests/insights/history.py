"""Made-up runs and graphs, shaped like dbt's artifacts, and a way to store them through the package's writer."""

import json
from datetime import datetime, timedelta

START = datetime(2024, 3, 1, 22)

RECORD = """
{% macro record(history) %}
    {% set runs, graphs = fromjson(history) %}
    {% set settings = dbt_artifacts.capture_settings() %}
    {% set store = dbt_artifacts.open_log(also=['starts']) %}
    {% set projects = {} %}
    {% for name, manifest in graphs.items() %}
        {% do projects.update({name: dbt_artifacts.capture_project(manifest, [], settings)}) %}
    {% endfor %}
    {% for run in runs %}
        {% if run.completed_at %}
            {% do dbt_artifacts.record_run(store, run, projects[run.graph], settings) %}
        {% else %}
            {% do dbt_artifacts.insert_rows(store, 'starts', [dbt_artifacts.start_row(run)]) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
"""


def at(hours):
    return START + timedelta(hours=hours)


def node(node_id, parents=(), *, code="1", config=None, **properties):
    config = {"materialized": "table", **(config or {})}
    return {
        "unique_id": node_id,
        "name": node_id.split(".")[-1],
        "checksum": {"checksum": code},
        "config": config,
        "unrendered_config": config,
        "depends_on": {"nodes": list(parents)},
        **properties,
    }


def manifest(nodes):
    sections = {}
    for definition in nodes:
        kind = definition["unique_id"].split(".")[0]
        section = f"{kind}s" if kind in ("source", "exposure", "metric") else "nodes"
        sections.setdefault(section, {})[definition["unique_id"]] = definition
    return sections


def result(node_id, seconds=0.125, status="success", *, sql="select 1", response=None, **rest):
    return {
        "unique_id": node_id,
        "status": status,
        "execution_time": seconds,
        "compiled_code": sql,
        "adapter_response": response or {},
        **rest,
    }


def run(name, hours, graph, results, *, project="shop", target="prod", environment=None, **args):
    """An invocation whose id is `name`, which starts `hours` after START and takes a minute."""
    return {
        "invocation_id": name,
        "graph": graph,
        "project_name": project,
        "started_at": at(hours).isoformat(),
        "completed_at": (at(hours) + timedelta(minutes=1)).isoformat(),
        "target": {"name": target},
        "args": {"which": "build", **args},
        "custom_envs": environment or {},
        "recorded_by": "hook",
        "results": results,
    }


def record(project, runs, graphs):
    project.write({"macros/record.sql": RECORD})
    project.dbt("run-operation", "record", "--args", json.dumps({"history": json.dumps([runs, graphs])}))
