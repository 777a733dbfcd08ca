"""Measures the on-run-end hook from inside a dbt process."""

import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support import isolated
from tests.support.project import Project


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    statements: int = 0
    sql_bytes: int = 0
    largest_statement: int = 0
    peak_bytes: int = 0


def measure_hook(project: Project, *arguments: str, trace_memory: bool = False) -> Cost:
    """The cost of the hook alone. Tracing memory slows it, so a run that does gives no useful time."""
    return _call(_run_metered, project, list(arguments), trace_memory)


def measure_command(project: Project, *arguments: str) -> Cost:
    return _call(_run_timed, project, list(arguments))


def _call(function: Any, project: Project, *arguments: Any) -> Cost:
    environment = isolated.environment(project.engine.env, {"DBT_PROFILES_DIR": str(project.folder)})
    cost: Cost = isolated.call(function, environment, project.folder, *arguments)
    return cost


def _run_timed(folder: Path, arguments: list[str]) -> Cost:
    started, cpu_started = time.perf_counter(), time.process_time()
    status, output = isolated.run_dbt(folder, arguments)
    if status:
        lines = [line[:500] for line in output.splitlines() if not line.lstrip().startswith("at ")]
        raise RuntimeError("\n".join(lines[-40:]))
    return Cost(time.perf_counter() - started, time.process_time() - cpu_started)


def _run_metered(folder: Path, arguments: list[str], trace_memory: bool) -> Cost:
    from dbt.task.run import RunTask

    cost = Cost()
    run_hooks = RunTask.safe_run_hooks

    def metered(task: Any, adapter: Any, hook_type: Any, context: Any) -> Any:
        if hook_type.value != "on-run-end":
            return run_hooks(task, adapter, hook_type, context)
        _count_statements(adapter.connections, cost)
        if trace_memory:
            tracemalloc.start()
        started, cpu_started = time.perf_counter(), time.process_time()
        status = run_hooks(task, adapter, hook_type, context)
        cost.seconds, cost.cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        cost.peak_bytes = tracemalloc.get_traced_memory()[1]
        return status

    RunTask.safe_run_hooks = metered
    _run_timed(folder, arguments)
    return cost


def _count_statements(connections: Any, cost: Cost) -> None:
    method = "raw_execute" if hasattr(connections, "raw_execute") else "add_query"
    send = getattr(connections, method)

    def counted(sql: str, *args: Any, **options: Any) -> Any:
        # dbt opens and closes a transaction before any hook.
        if sql not in ("BEGIN", "COMMIT"):
            size = len(sql.encode())
            cost.statements += 1
            cost.sql_bytes += size
            cost.largest_statement = max(cost.largest_statement, size)
        return send(sql, *args, **options)

    setattr(connections, method, counted)
