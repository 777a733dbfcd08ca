"""What one process costs."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from tests.engines.engine import quiet_environment
from tests.support import isolated
from tests.support.project import Project

DBT = Path(sys.executable).with_name("dbt")
COMMAND = (sys.executable, "-m", "dbt_artifacts")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} s CPU {self.megabytes:6.0f} MB"


def measure(*command: object, folder: Path | None = None, statuses: tuple[int, ...] = (0,)) -> Cost:
    environment = isolated.environment(quiet_environment())
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        text, complaints = output.read(), errors.read()
    if os.waitstatus_to_exitcode(status) not in statuses or b"Error" in complaints:
        sys.exit(f"{command} failed:\n{(text + complaints).decode()[-2000:]}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, text)


def measure_in(project: Project, *command: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    """With the CPU time of the project's Postgres server, but not its memory."""
    before = server_seconds(project)
    cost = measure(*command, folder=project.folder, statuses=statuses)
    return replace(cost, cpu_seconds=cost.cpu_seconds + server_seconds(project) - before)


def server_seconds(project: Project) -> float:
    """What Postgres's finished connections have used, which its first process adds up."""
    if project.engine.name != "postgres":
        return 0
    (row,) = project.query("select pg_read_file('postmaster.pid') as text")
    fields = Path(f"/proc/{row['text'].split()[0]}/stat").read_text().rsplit(")")[1].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
