"""`dbt-artifacts run -- dbt …`, around real dbt processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dbt_artifacts.wrapping import arguments
from tests.support import isolated
from tests.support.project import HOOK, START_HOOK, from_json

DBT = isolated.DBT_2 or str(Path(sys.executable).with_name("dbt"))
JOB = {"GITHUB_RUN_ID": "7", "GITHUB_WORKFLOW": "Nightly", "PYTHONUNBUFFERED": "1"}
FILES = {
    "models/quick.sql": "select 1 as id",
    "models/broken.sql": "{{ config(materialized='table') }} select no_such_column",
    "models/slow.sql": "{{ config(materialized='table') }} -- {{ ref('quick') }}\n"
    "select cast(sleep_ms(6000) as text) as slept",
}
ENDING = "operation.shop.dbt"

pytestmark = pytest.mark.engines("duckdb")


def start(project, *command, env=None):
    return subprocess.Popen(
        [sys.executable, "-m", "dbt_artifacts", "run", "--", *command],
        cwd=project.folder,
        env=isolated.environment(project.engine.env, JOB, env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wrapped(project, *words, status, env=None):
    process = start(project, DBT, *words, env=env)
    stdout, stderr = process.communicate()
    assert process.returncode == status, stdout + stderr
    return stdout, stderr


def latest(project):
    """The upload that the views show of the last invocation, and its results."""
    row = project.query("select * from @dbt_artifacts_log__invocations order by run_started_at desc, upload_id")[0]
    results = project.query(f"select * from @dbt_artifacts_log__executions where upload_id = '{row['upload_id']}'")
    return row | from_json(row["detail"]), {result["node_id"]: result for result in results}


@pytest.fixture
def project(make_project):
    return make_project(FILES, settings={"on-run-start": [START_HOOK]})


def test_with_the_hooks_nothing_is_doubled_and_the_commit_is_added(project):
    git = ["git", "-C", project.folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "start"], check=True)

    stdout, stderr = wrapped(project, "run", "-s", "quick", "broken", status=1)

    assert ("PASS=" in stdout, stderr) == (True, "")
    assert (project.log_counts()["invocations"], project.log_counts()["executions"]) == (1, 2)
    assert latest(project)[0]["git_sha"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.mark.parametrize(
    ("files", "words", "status", "cause"),
    [
        ({"models/bad.sql": "select {{ ref('gone') }}"}, ["-s", "quick"], 2, "depends on a node named 'gone'"),
        ({}, ["--selector", "nope"], 2, "Could not find selector named nope"),
        ({}, ["-s", "tag:nope"], 0, "'tag:nope' does not match"),
    ],
)
def test_a_command_that_never_reaches_a_hook_is_a_failure(project, files, words, status, cause):
    project.write(files)
    wrapped(project, "build", *words, "--vars", "{pw: FAKE-var}", status=status)

    invocation, results = latest(project)
    assert (invocation["outcome"], invocation["dbt_command"]) == ("error", "build")
    assert (invocation["job_run_id"], invocation["job_name"]) == ("github_actions:7", "Nightly")
    assert (invocation["target_name"], invocation.get("selection") or invocation["selector"]) == ("dev", words[1])
    assert cause in results[ENDING]["message"]
    assert "FAKE" not in project.log_text()


@pytest.mark.parametrize(
    ("number", "log_format", "status"),
    [
        (signal.SIGTERM, "default", -15),
        (signal.SIGTERM, "text", -15),
        (signal.SIGKILL, "json", -9),
        (signal.SIGINT, "default", 2),
    ],
)
def test_a_stopped_dbt_keeps_the_nodes_that_had_finished(project, number, log_format, status):
    process = start(project, DBT, "run", "-s", "broken", "+slow", "--log-format", log_format)
    next(line for line in process.stdout if "3 of 3 START" in line)
    if number == signal.SIGKILL:
        (dbt,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(dbt), number)
    else:
        process.send_signal(number)
    process.communicate()

    invocation, results = latest(project)
    assert (process.returncode, invocation["outcome"]) == (status, "error")
    assert (results["model.shop.quick"]["status"], results[ENDING]["status"]) == ("success", "error")
    assert "no_such_column" in results["model.shop.broken"]["message"]
    assert results["model.shop.quick"]["version_hash"]
    (started,) = project.rows("dbt_artifacts_log__starts")
    assert started["command_invocation_id"] == invocation["command_invocation_id"]


@pytest.mark.parametrize(
    "hook", ["select * from no_such_table", "{{ exceptions.raise_compiler_error('no') if execute }}"]
)
def test_a_hook_that_fails_after_ours_fails_the_run(project, hook):
    project.configure({"on-run-end": [HOOK, hook]})
    process = start(project, DBT, "run", "-s", "quick")
    process.communicate()

    invocation, results = latest(project)
    assert process.returncode
    assert (invocation["outcome"], invocation["recorded_by"]) == ("error", "hook")
    assert sorted(result["status"] for result in results.values()) == ["error", "success"]


def test_failing_to_record_changes_nothing(project):
    project.execute(f"create schema {project.schema}", "create table @dbt_artifacts_log__executions as select 1 as x")
    assert "this run was not recorded" in wrapped(project, "run", "-s", "quick", status=0)[1]


def test_any_other_command_just_runs(project):
    process = start(project, "sh", "-c", "echo out; echo err >&2; exit 7")
    assert (*process.communicate(), process.returncode) == ("out\n", "err\n", 7)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("uv run dbt -d source freshness -t=x --target=prod", {"which": "freshness", "target": "prod"}),
        ("dbt --target run test -s build -s b c", {"which": "test", "target": "run", "select": ["build", "b", "c"]}),
        ("dbt ls -s test", {"select": ["test"]}),
        ("dbt run-operation seed", {}),
        ("dbt build --help", {}),
    ],
)
def test_dbts_arguments(line, expected):
    args = arguments.read(line.split())
    del args["invocation_command"]
    assert args == expected
