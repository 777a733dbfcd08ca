import json
import os
import sys

import pytest
from airflow.serialization import serialized_objects

from dbt_artifacts_airflow import ConfigError
from tests.airflow_factory.projects import run, succeed


def parents(dag):
    """As the scheduler sees them, after the DAG has been stored."""
    dag.validate()
    serializer = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG
    stored = serializer.from_dict(serializer.to_dict(dag))
    stored.task_group.topological_sort()
    return {
        task.task_id.removeprefix("dbt."): {parent.removeprefix("dbt.") for parent in task.upstream_task_ids}
        for task in stored.tasks
    }


def add_package(folder, used_by=None, hook=False):
    file = folder.path / "manifest.json"
    manifest = json.loads(file.read_text())
    for name in ("invocations", "fct_dbt__invocations"):
        node = manifest["nodes"]["model.shop.lone"] | {"package_name": "dbt_artifacts", "name": name}
        manifest["nodes"][f"model.dbt_artifacts.{name}"] = node | {"depends_on": {"nodes": []}}
    if hook:
        code = {"resource_type": "operation", "raw_code": "{{ dbt_artifacts.upload_results(results) }}"}
        manifest["nodes"]["operation.shop.shop-on-run-end-0"] = manifest["nodes"]["model.shop.lone"] | code
    if used_by:
        manifest["nodes"][used_by]["depends_on"]["nodes"].append("model.dbt_artifacts.fct_dbt__invocations")
    file.write_text(json.dumps(manifest))
    return folder


def test_ephemeral_models_keep_the_chain_and_tests_follow_their_models(folder):
    dag = folder.dag()
    assert parents(dag) == {
        "start": set(),
        "lone_run": {"start"},
        "countries_seed": {"start"},
        "orders.run": {"countries_seed"},
        "orders.test": {"orders.run"},
        "paid.run": {"orders.test"},
        "paid.test": {"paid.run"},
        "recent_run": {"paid.test"},
        "revenue_run": {"recent_run"},
        "revenue_has_orders_test": {"revenue_run", "orders.run"},
        "end": {"lone_run", "revenue_has_orders_test"},
    }
    empty = {task.task_id for task in dag.tasks if task.task_type == "EmptyOperator"}
    assert empty == {"start", "end", "dbt.paid.run", "dbt.recent_run"}


def test_ephemeral_models_as_dbt_tasks(folder):
    dag = folder.write({"prod/cosmos": "render_config: {ephemeral_models_as_empty_operator: false}"}).dag()
    assert dag.get_task("dbt.recent_run").task_type == "DbtRunLocalOperator"


def test_hidden_ephemeral_models_keep_the_chain_and_their_tests(folder):
    graph = parents(folder.write({"prod/airflow": "show_ephemeral_models: false"}).dag())
    assert not {"paid.run", "recent_run"} & graph.keys()
    assert (graph["paid.test"], graph["revenue_run"]) == ({"orders.test"}, {"paid.test"})


def test_tests_after_all_without_seeds_or_ephemeral_models(folder):
    folder.write(
        {
            "prod/airflow": "show_ephemeral_models: false\nseed_task: false",
            "prod/cosmos": "render_config: {test_behavior: after_all}",
        }
    )
    assert parents(folder.dag()) == {
        "start": set(),
        "lone_run": {"start"},
        "orders_run": {"start"},
        "revenue_run": {"orders_run"},
        "shop_test": {"lone_run", "revenue_run"},
        "end": {"shop_test"},
    }


@pytest.mark.parametrize("kind", ["bash", "k8s", "docker"])
def test_the_packages_models_are_one_last_task(folder, kind):
    folder.write({"prod/execution_env": f"type: {kind}\nimage: dbt"})
    without = parents(folder.dag())
    dag = add_package(folder).dag()
    # `end` keeps its other parents, or a failed run would count as a success.
    assert parents(dag) == without | {"dbt_artifacts": without["end"], "end": without["end"] | {"dbt_artifacts"}}
    task = dag.get_task("dbt.dbt_artifacts")
    assert (task.select, task.trigger_rule) == ("package:dbt_artifacts", "all_done")


@pytest.mark.parametrize("kind", ["bash", "k8s", "docker"])
def test_the_outcome_waits_for_every_task_and_does_not_decide_the_run(folder, kind):
    folder.write(
        {
            "prod/execution_env": f"type: {kind}\nimage: dbt",
            "prod/cosmos": "operator_args: {full_refresh: true, dbt_cmd_flags: [--fail-fast]}",
        }
    )
    dag = add_package(folder, hook=True).dag()
    graph, task = parents(dag), dag.get_task("dbt_artifacts_outcome")
    assert {leaf.task_id for leaf in dag.leaves} == {"end", task.task_id}
    # The test of both is held back as soon as either fails.
    assert {"revenue_run", "dbt_artifacts"} <= graph[task.task_id]
    assert task.trigger_rule == "all_done"
    assert not {"--full-refresh", "--fail-fast"} & {*task.add_cmd_flags(), *task.dbt_cmd_flags}
    assert kind != "docker" or "--project-dir" in task.dbt_cmd_flags


def test_the_packages_models_are_no_task(folder):
    without = parents(folder.dag())
    assert parents(add_package(folder).write({"prod/cosmos": "dbt_artifacts: {build_models: false}"}).dag()) == without


def test_a_model_built_on_the_package_waits_for_it(folder):
    graph = parents(add_package(folder, used_by="model.shop.revenue").dag())
    assert graph["revenue_run"] == {"recent_run", "dbt_artifacts"}
    assert graph["dbt_artifacts"] == {"recent_run", "lone_run"}


def test_a_selector_does_not_bring_the_packages_models_back(folder):
    folder.write({"prod/cosmos": "render_config: {selector: nightly}"})
    assert parents(add_package(folder).dag()).keys() == {"start", "lone_run", "dbt_artifacts", "end"}
    with pytest.raises(ConfigError, match=r"`render_config\.selector`.*Did you mean `nightly`"):
        folder.write({"prod/cosmos": "render_config: {selector: nihgtly}"}).dag()


@pytest.mark.parametrize("enable", [True, False])
def test_dbt_waits_for_airbyte(folder, enable):
    airbyte = """
        airbyte_connection_id: airbyte
        tasks:
          - {task_id: crm, connection_id: a, asyncrounous: false, api_version: v1, wait_seconds: 3, timeout: 110.0}
          - {task_id: shop, connection_id: b, asyncrounous: true}
    """
    graph = parents(folder.write({"base/airbyte": airbyte, "base/ingestion": f"enable: {enable}"}).dag())
    assert graph["lone_run"] == graph["countries_seed"] == ({"crm", "shop_wait"} if enable else {"start"})


PARSE = """
import json, sys
from airflow.serialization import serialized_objects
from dbt_artifacts_airflow import DbtAirflowFactory
from dbt_artifacts_airflow.links import IS_AIRFLOW_2

events = []
watched = ("socket.connect", "socket.getaddrinfo", "sqlite3.connect", "subprocess.Popen", "os.system", "os.exec")
sys.addaudithook(lambda event, details: event in watched and events.append([event, str(details)[:200]]))
environments = ("prod", "k8s", "docker")
dags = [DbtAirflowFactory(dag_path=sys.argv[1], environment=name).create() for name in environments]
seen = {"events": list(events), "imported_dbt": "dbt.cli.main" in sys.modules}
# Airflow 2 keeps no versions of a DAG.
stored = not IS_AIRFLOW_2 and serialized_objects.LazyDeserializedDAG
print(json.dumps(seen | {"versions": stored and [stored.from_dag(dag).hash for dag in dags]}))
"""


def test_parsing_runs_nothing_opens_nothing_and_always_gives_the_same_version(folder):
    add_package(folder, hook=True).write(
        {
            "base/airflow": "dag: {dag_id: shop}\nfailure_handlers: [{type: slack, connection_id: absent}]",
            "base/cosmos": "load_mode: dbt_ls\noperator_args: {envs: {A: '{{ var.value.absent }}'}}",
            "base/ingestion": "enable: true",
            "base/airbyte": "airbyte_connection_id: x\ntasks: [{task_id: a, connection_id: b, asynchronous: true}]",
            "prod/dbt": "connection_id: absent",
            "prod/cosmos": "dbt_artifacts: {upload: true}",
            "k8s/execution_env": "type: k8s\nimage: dbt",
            "k8s/k8s": "resources: {limit: {cpu: 1}}\nsecrets: [{secret: a, deploy_type: env}]",
            "docker/execution_env": "type: docker\nimage: dbt",
        }
    )
    first, second = (
        succeed(run(sys.executable, "-c", PARSE, folder.path, env=os.environ | {"PYTHONHASHSEED": seed}))
        for seed in ("1", "2")
    )
    seen = json.loads(first.stdout.splitlines()[-1])
    assert (seen["events"], seen["imported_dbt"]) == ([], False)
    assert json.loads(second.stdout.splitlines()[-1])["versions"] == seen["versions"]
