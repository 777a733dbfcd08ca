"""On generated projects, for each node that could fail, a DAG must run just what `dbt build` runs."""

import json
import random
import shlex
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter

import duckdb
import pytest
import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from dbt.task.base import BaseRunner

from tests.airflow_factory.projects import DagFolder

# A model named like the folder beside it, and a folder named like a model in it.
PLACES = ["m0", "m0/m1", "m2/m2", "m2/m3", "m4", "m5"]


def generated(seed):
    dice, files = random.Random(seed), {"seeds/codes.csv": "id\n1\n"}
    tested = {"columns": [{"name": "id", "data_tests": ["not_null"]}]}
    tables = [{"name": name} | (tested if name == "a" or dice.random() < 0.5 else {}) for name in "ab"]
    properties = {"sources": [{"name": "raw", "schema": "main", "tables": tables}], "models": [], "unit_tests": []}
    names = ["source('raw', 'a')", "source('raw', 'b')", "ref('codes')"]

    def reading(parents):
        return "".join(f"-- {{{{ {parent} }}}}\n" for parent in parents)

    for number, place in enumerate(PLACES):
        parents = dice.sample(names[-4:], dice.choice([0, 1, 2, 2]))
        kind = dice.choice(["table", "table", "ephemeral"]) if parents else "table"
        files[f"models/{place}.sql"] = f"{{{{ config(materialized='{kind}') }}}}\n{reading(parents)}select 1 as id"
        properties["models"].append({"name": f"m{number}"} | (tested if dice.random() < 0.5 else {}))
        if kind == "table" and dice.random() < 0.3:
            given = [{"input": parent, "format": "sql", "rows": "select 1 as id"} for parent in parents]
            unit_test = {"name": f"u{number}", "model": f"m{number}", "given": given, "expect": {"rows": [{"id": 1}]}}
            properties["unit_tests"].append(unit_test)
        names.append(f"ref('m{number}')")
    for number, count in enumerate([0, 1, 2, 2, 2]):
        files[f"tests/t{number}.sql"] = f"{reading(dice.sample(names[:-2], count))}select 1 as id where false"
    return files | {"models/properties.yml": yaml.safe_dump(properties)}


class Dbt:
    """Real dbt on the parsed project. A node is not sent to the warehouse, but passes or fails as it is told."""

    def __init__(self, project, monkeypatch):
        self.place = ["--project-dir", str(project), "--profiles-dir", str(project), "--log-level", "none"]
        self.place += ["--log-level-file", "none", "--no-write-json", "--no-populate-cache"]
        self.runner = dbtRunner(dbtRunner().invoke(["parse", *self.place]).result)
        self.failing = None

        def run(runner, _manifest):
            status = "error" if runner.node.unique_id == self.failing else "success"
            return runner._build_run_result(runner.node, 0, status, [], "")

        monkeypatch.setattr(BaseRunner, "safe_run", run)

    def runs(self, arguments, failing=None):
        self.failing = failing
        # dbt inspects each frame of the stack, which is slow under pytest's.
        with ThreadPoolExecutor() as thread:
            done = thread.submit(self.runner.invoke, [*arguments, *self.place]).result()
        assert done.exception is None
        return {result.node.unique_id for result in done.result.results if result.status != "skipped"}


def dag_runs(dag, nodes_of, failing):
    ran, stopped = set(), set()
    for task_id in TopologicalSorter({task.task_id: task.upstream_task_ids for task in dag.tasks}).static_order():
        if dag.get_task(task_id).upstream_task_ids & stopped:
            stopped.add(task_id)
            continue
        assert not ran & nodes_of[task_id], "nothing runs twice"
        ran |= nodes_of[task_id]
        if failing in nodes_of[task_id]:
            stopped.add(task_id)
    return ran, "end" in stopped


@pytest.mark.parametrize(
    ("seed", "select", "show_ephemeral"),
    [(1, None, True), (2, None, False), (3, None, True), (4, "+m5 t0 source:raw.a", True), (5, "m1 m3 m5", False)],
    ids=["first", "hidden", "third", "ancestors", "with_gaps"],
)
def test_a_dag_runs_what_dbt_build_runs(tmp_path, monkeypatch, seed, select, show_ephemeral):
    folder = DagFolder(tmp_path).with_project(generated(seed), package=False)
    duckdb.connect(folder.database).close()
    folder.write(
        {
            "base/airflow": f"dag: {{dag_id: shop}}\nshow_ephemeral_models: {show_ephemeral}",
            "base/dbt": "target: dev\nproject_dir_path: project\nprofile_dir_path: project",
            "base/execution_env": "type: bash",
            "base/cosmos": json.dumps({"render_config": {"select": select} if select else {}}),
        }
    )
    dag, dbt = folder.dag(), Dbt(folder.project, monkeypatch)
    try:
        nodes_of = {task.task_id: set() for task in dag.tasks}
        for task in (task for task in dag.tasks if hasattr(task, "base_cmd")):
            flags = [*task.add_global_flags(), *task.add_cmd_flags()]
            flags += ["--indirect-selection", task.indirect_selection] if task.indirect_selection else []
            nodes_of[task.task_id] = dbt.runs([*task.base_cmd, *flags])
        build = ["build", *(["--select", *shlex.split(select)] if select else [])]
        everything = dbt.runs(build)
        assert dag_runs(dag, nodes_of, None) == (everything, False)
        held_back = 0
        for failing in sorted(everything):
            expected = dbt.runs(build, failing)
            assert dag_runs(dag, nodes_of, failing) == (expected, True), failing
            held_back += len(everything - expected)
        assert held_back
    finally:
        DuckDBConnectionManager.close_all_connections()
