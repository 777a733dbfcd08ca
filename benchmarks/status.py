"""The cost of the commands that read, as history grows, with 400 one-model invocations a day."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.cost import COMMAND, measure_in
from benchmarks.hook import ONE_MODEL, make_project
from tests.engines import start
from tests.engines.engine import REPOSITORY
from tests.support.project import Project

MODELS = 400
TASK = {"AIRFLOW_CTX_DAG_ID": "daily", "AIRFLOW_CTX_DAG_RUN_ID": "0", "AIRFLOW_CTX_TASK_ID": "task"}
NUMBERS = "generate_series({first}, {last}) as days (day), generate_series(0, {models}) as models (model)"
NAME = "'model_' || lpad(cast(model as text), 5, '0')"
TIME = "template.run_started_at - day * interval '1 day' - model * interval '20 seconds'"
ID = "md5(day || '-' || model)"


def grow(project: Project, first: int, last: int, *, is_one_job: bool) -> None:
    """Repeats the recorded invocation for each model and day. One result in 2,000 is a failure."""
    numbers = NUMBERS.format(first=first, last=last, models=MODELS - 1)
    fails = "(day * 400 + model) % 2000 = 1999"
    shared = {"upload_id": ID, "command_invocation_id": ID, "run_started_at": TIME}
    detail = f"replace(cast(template.detail as text), 'model_00000', {NAME})"
    changes = {
        "invocations": {
            "job_run_id": "'airflow:daily:' || day" if is_one_job else ID,
            "run_completed_at": f"{TIME} + interval '10 seconds'",
            "detail": f"cast({detail} as jsonb)" if project.engine.name == "postgres" else detail,
        },
        "executions": {
            "node_id": f"'model.synthetic.' || {NAME}",
            "name": NAME,
            "status": f"case when {fails} then 'error' else 'success' end",
            "query_completed_at": TIME,
            "total_node_runtime": "5 + random()",
        },
    }
    for name, changed in changes.items():
        table = f"@dbt_artifacts_log__{name}"
        (template,) = project.query(f"select * from {table} order by run_started_at desc limit 1")
        values = ", ".join((shared | changed).get(column, f"template.{column}") for column in template)
        project.execute(
            f"insert into {table} select {values} from {numbers}, "
            f"(select * from {table} order by run_started_at desc limit 1) as template order by day desc",
            f"analyze {table}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["postgres", "duckdb"], default="postgres")
    parser.add_argument("--days", type=int, nargs="+", default=[35, 350])
    parser.add_argument("--lone", action="store_true", help="each invocation is a job run of its own, with no name")
    options = parser.parse_args()

    with start(options.engine) as engine, tempfile.TemporaryDirectory() as scratch:
        project = make_project(engine, Path(scratch), REPOSITORY, MODELS)
        project.dbt(*ONE_MODEL, env={} if options.lone else TASK)
        for first, last in zip([0, *options.days], options.days, strict=False):
            grow(project, first + 1, last, is_one_job=not options.lone)
            (run,) = project.query("select * from @dbt_artifacts_log__invocations where upload_id = md5('2-2')")
            commands = {"status": ["status"], "one job run": ["status", "--job-run-id", run["job_run_id"]]}
            commands |= {"report": ["report"], "alert": ["alert", "--dry-run"], "advise": ["advise"]}
            commands |= {"review": ["review", "--job-run-id", run["job_run_id"], "--against", "dev"]}
            for label, arguments in commands.items():
                cost = measure_in(project, *COMMAND, *arguments, statuses=(0, 1))
                print(f"{last:4} days, {label:<12}{cost}", flush=True)


if __name__ == "__main__":
    main()
