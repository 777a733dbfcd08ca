"""Checks the replay of `advise` against real builds on Postgres, whose nodes sleep, so that it is not the limit."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.engines import start
from tests.support.project import Project

THREADS = [1, 4, 8]


def files(seed: int, count: int) -> dict[str, str]:
    """A random graph, in which one model in four has a slow test that holds its children back."""
    dice, made = random.Random(seed), {}
    for number in range(count):
        parents = dice.sample(range(number), min(dice.choice([0, 1, 1, 2]), number))
        refs = "".join(f"-- {{{{ ref('m{parent}') }}}}\n" for parent in parents)
        sleep = f"select 1 as id from pg_sleep({min(dice.lognormvariate(0.4, 0.7), 8):.2f})"
        made[f"models/m{number}.sql"] = f"{{{{ config(materialized='table') }}}}\n{refs}{sleep}"
        if dice.random() < 0.25:
            made[f"tests/t{number}.sql"] = f"-- {{{{ ref('m{number}') }}}}\n{sleep} where random() > 1"
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--models", type=int, default=40)
    options = parser.parse_args()

    for seed in options.seeds:
        with start("postgres") as engine, tempfile.TemporaryDirectory() as scratch:
            project = Project(engine, Path(scratch), files(seed, options.models))
            project.dbt("run", "--select", "m0", new_interpreter=True)
            for threads in THREADS:
                job = {f"DBT_ENV_CUSTOM_ENV_{key}": f"with-{threads}" for key in ["JOB_NAME", "JOB_RUN_ID"]}
                project.dbt("build", "-s", "package:shop", "--threads", str(threads), env=job, new_interpreter=True)
            real = {
                row["job_run_id"]: (row["run_completed_at"] - row["run_started_at"]).total_seconds()
                for row in project.rows("dbt_artifacts_log__invocations")
            }
            for seen in THREADS:
                command = [sys.executable, "-m", "dbt_artifacts", "advise", "--job-name", f"with-{seen}", "--json"]
                advice = json.loads(subprocess.check_output(command, cwd=project.folder))
                said = {row["threads"]: row["seconds"] for row in advice["threads"]}
                cells = [
                    f"{n}: {said[n]:5.1f} s for {real[f'with-{n}']:5.1f} ({said[n] / real[f'with-{n}'] - 1:+.1%})"
                    for n in THREADS
                ]
                print(f"seed {seed}, from the run with {advice['job']['threads']}.  {'  '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
