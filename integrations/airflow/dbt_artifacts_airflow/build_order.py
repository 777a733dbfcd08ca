"""Has the tasks run each test that `dbt build` runs, and hold back what it holds back.

Cosmos leaves out unit tests and the tests of sources and of no node, and lets nothing wait for a test of several nodes.
"""

# mypy: disable-error-code=import-untyped
import hashlib
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any

from cosmos.constants import DbtResourceType, TestBehavior

from dbt_artifacts_airflow.configuration import PACKAGE
from dbt_artifacts_airflow.dbt_tasks import DbtTasks

LONGEST_NAME = 200


class BuildOrder:
    def __init__(self, tasks: DbtTasks) -> None:
        graph = tasks.group.dbt_graph
        self._tasks, self._render = tasks, tasks.cosmos["render_config"]
        self._nodes = {key: node for key, node in graph.nodes.items() if node.resource_type != DbtResourceType.TEST}
        self._selected = graph.filtered_nodes
        self._tests = {key: node for key, node in self._selected.items() if key not in self._nodes}
        names = (node.fqn or [] for node in graph.nodes.values())
        self._folders = {tuple(name[:end]) for name in names for end in range(len(name))}
        # By node: the task that builds it, and all of its tasks in order.
        self._builds = {key: own[0] for key in self._nodes if (own := tasks.of_node(key))}
        self._chains = {key: tasks.of_node(key) for key in self._builds}
        # By task id, the nodes whose results it would give.
        self.results = {task.task_id: [key] for key, task in self._builds.items() if hasattr(task, "base_cmd")}

    def apply(self) -> None:
        for key, task in self._builds.items():
            if getattr(task, "select", None) and tuple(self._nodes[key].fqn or "?") in self._folders:
                task.select = self._exactly(self._nodes[key])
        if self._render.test_behavior not in (TestBehavior.AFTER_EACH, TestBehavior.BUILD):
            for task in self._tasks.of_node(f"{self._tasks.config.project_name}_test"):
                self.results[task.task_id] = list(self._tests)
            self._connect({})
            return
        own_tests, shared = defaultdict(list), {}
        for key, test in self._tests.items():
            if len(test.depends_on) == 1:
                own_tests[test.depends_on[0]].append(key)
            elif task := next(iter(self._tasks.of_node(key)), None):
                task.select = self._exactly(test)
                shared[key] = task
            elif not test.depends_on:
                shared[key] = self._add_test(test.resource_name.split(".")[0], self._exactly(test))
        self.results |= {task.task_id: [key] for key, task in shared.items()}
        for key in self._selected.keys() & self._nodes.keys():
            self._complete_tests(key, own_tests[key])
        self._connect(shared)

    def _complete_tests(self, key: str, tests: list[str]) -> None:
        node, build = self._nodes[key], self._builds.get(key)
        is_source, unit_tests = node.resource_type == DbtResourceType.SOURCE, self._tasks.config.unit_tests.get(key, [])
        if not build and not is_source:
            return
        chain = self._chains.setdefault(key, [])
        if (
            build
            and not is_source
            and build.task_id in self.results
            and self._render.test_behavior == TestBehavior.BUILD
        ):
            self.results[build.task_id] += [*unit_tests, *tests]
            return
        selection = f"source:{node.resource_name}" if is_source else self._exactly(node)
        if tests:
            if len(chain) < 2:
                chain.append(self._add_test(f"{node.name}_source" if is_source else node.name, selection))
            chain[-1].select = selection
            if unit_tests:
                chain[-1].exclude = " ".join(filter(None, [chain[-1].exclude, "test_type:unit"]))
            self.results[chain[-1].task_id] = tests
        if unit_tests:
            chain.insert(0, self._add_test(f"{node.name}_unit", f"{selection},test_type:unit"))
            self.results[chain[0].task_id] = unit_tests

    def _add_test(self, name: str, selection: str) -> Any:
        task_id = f"{name[:LONGEST_NAME]}_test"
        if self._tasks.group.child_id(task_id) in self._tasks.group.dag.task_dict:
            task_id += "_" + hashlib.sha256(selection.encode()).hexdigest()[:8]
        # A test of several nodes has a task of its own.
        indirect = "cautious" if self._render.should_detach_multiple_parents_tests else None
        exclude = " ".join(self._render.exclude) or None
        return self._tasks.add("Test", task_id, select=selection, exclude=exclude, indirect_selection=indirect)

    def _connect(self, shared: dict[str, Any]) -> None:
        """As in dbt, a test holds back the nodes that have all of its parents among their ancestors."""
        tested = sorted({parent for key in shared for parent in self._tests[key].depends_on})
        bits = {key: 1 << place for place, key in enumerate(tested)}
        needs = [
            (sum(bits[parent] for parent in set(self._tests[key].depends_on)), task) for key, task in shared.items()
        ]
        ancestors: dict[str, int] = defaultdict(int)
        # What comes before a node's children, and before its tests. A node with no task hands on what it waits for.
        passed: dict[str, set[Any]] = {}
        built: dict[str, set[Any]] = {}
        for key in TopologicalSorter({key: node.depends_on for key, node in self._nodes.items()}).static_order():
            parents = self._nodes[key].depends_on if key in self._nodes and key.split(".")[1] != PACKAGE else []
            for parent in parents:
                ancestors[key] |= ancestors[parent] | bits.get(parent, 0)
            waits = {task for parent in parents for task in passed[parent]}
            if all(ancestors[key] != ancestors[parent] for parent in parents):
                waits |= {
                    task
                    for need, task in needs
                    if need and need & ancestors[key] == need
                    if all(need & ancestors[parent] != need for parent in parents)
                }
            built[key] = {self._builds[key]} if key in self._builds else waits
            for task in self._chains.get(key, []):
                _follow(task, waits)
                waits = {task}
            passed[key] = waits
        for key, task in shared.items():
            _follow(task, {before for parent in self._tests[key].depends_on for before in built.get(parent, ())})

    def _exactly(self, node: Any) -> str:
        """To dbt, a name also stands for a folder of that name."""
        if not node.fqn:
            return str(node.resource_name)
        in_file = f",file:{node.original_file_path.name}" if tuple(node.fqn) in self._folders else ""
        return f"fqn:{'.'.join(node.fqn)}{in_file}"


def _follow(task: Any, others: set[Any]) -> None:
    """Makes it wait for these and no others."""
    for parent in set(task.upstream_list) - others:
        task.upstream_task_ids.remove(parent.task_id)
        parent.downstream_task_ids.remove(task.task_id)
    task.set_upstream([other for other in others if other.task_id not in task.upstream_task_ids])
