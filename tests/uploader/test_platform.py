"""`upload --dbt-cloud`, against a stand-in. No real account is used."""

import json

import pytest

from tests.uploader.stand_ins import PLATFORM_TOKEN, Platform, serving
from tests.uploader.support import SMALL_PROJECT, query, upload

SUCCESS, ERROR, CANCELLED, RUNNING, QUEUED = 10, 20, 30, 3, 1
CLONE, DEPS = "Clone git repository", "Invoke dbt with `dbt deps`"
BUILD, TEST = "Invoke dbt with `dbt build --select tag:a`", "Invoke dbt with `dbt test`"


def add_run(platform, run_id, status, steps, job_id=5, **more):
    """A step is its name, its status, and its files by name."""
    day = f"2024-03-{min(run_id, 28):02}"
    platform.runs[run_id] = {
        "id": run_id,
        "job_definition_id": job_id,
        "project_id": 9,
        "status": status,
        "git_sha": f"{run_id}" * 8,
        "href": f"https://cloud.invalid/deploy/7/projects/9/runs/{run_id}/",
        "created_at": f"{day} 02:00:00.123456+00:00",
        "finished_at": f"{day} 02:10:00+00:00",
        "job": {"name": "Nightly", "settings": {"target_name": "prod"}},
        "trigger": {"cause": "Scheduled"},
        "run_steps": [],
        **more,
    }
    for index, (name, ending, artifacts) in enumerate(steps, 1):
        started_at = None if ending == QUEUED else f"{day} 02:0{index}:00+00:00"
        logs = "\x1b[31mNo node named 'x'\x1b[0m at postgres://dbt:fakePassw0rd@db/x" if ending == ERROR else ""
        step = {"index": index, "name": name, "status": ending, "started_at": started_at, "logs": logs}
        platform.runs[run_id]["run_steps"].append(step)
        platform.artifacts |= {(run_id, index, file): content for file, content in artifacts.items()}


@pytest.fixture
def platform(saved_build):
    def files(invocation_id, day):
        documents = {file.name: json.loads(file.read_bytes()) for file in saved_build.iterdir()}
        for document in documents.values():
            times = dict.fromkeys(
                ["invocation_started_at", "generated_at"], f"2024-03-{day:02}T02:0{len(invocation_id) % 9}:00Z"
            )
            document["metadata"] |= {"invocation_id": invocation_id, **times}
        return {name: json.dumps(document).encode() for name, document in documents.items()}

    made, start = Platform(), [(CLONE, SUCCESS, {}), (DEPS, SUCCESS, {})]
    add_run(made, 1, ERROR, [(CLONE, ERROR, {}), (BUILD, QUEUED, {})], status_message="Could not clone.")
    add_run(made, 2, SUCCESS, [*start, (BUILD, SUCCESS, files("b-2", 2)), (TEST, SUCCESS, files("tt-2", 2))])
    add_run(made, 3, ERROR, [*start, (BUILD, SUCCESS, files("b-3", 3)), (TEST, ERROR, files("b-3", 3))])
    add_run(made, 4, CANCELLED, [*start, (BUILD, CANCELLED, files("b-4", 4)), (TEST, QUEUED, {})])
    add_run(made, 5, CANCELLED, [])
    add_run(made, 6, SUCCESS, [*start, (BUILD, SUCCESS, {})])
    add_run(made, 7, SUCCESS, [*start, (BUILD, SUCCESS, files("b-7", 7))], job_id=6)
    for run_id in range(8, 130):
        add_run(made, run_id, RUNNING, [])
    with serving(made) as address:
        made.options = ["--dbt-cloud", "--host", address, "--account-id", "7", "--json"]
        yield made


def fetch(platform, *arguments, token=PLATFORM_TOKEN, **options):
    outcome = upload(*platform.options, *arguments, env={"DBT_CLOUD_API_TOKEN": token}, **options)
    assert token not in outcome.stdout + outcome.stderr
    return outcome


def test_each_run_is_one_job_run_with_its_outcome_and_an_upload_resumes(platform, tmp_path):
    file, runs = tmp_path / "history.duckdb", "/api/v2/accounts/7/runs"
    platform.troubles = {f"{runs}/": [429], f"{runs}/3/artifacts/manifest.json": [400]}
    first = fetch(platform, "--job-id", 5, "--duckdb", file, status=1)
    assert "Waiting" in first.stderr
    assert first.summary["errors"] == [{"path": "dbt_cloud:3", "cause": "gave the HTTP status 400"}]

    platform.downloads.clear()
    fetch(platform, "--job-id", 5, "--duckdb", file)
    assert {run_id for run_id, *_ in platform.downloads} == {3}

    rows = query(file, "select * from fct_dbt__job_runs order by job_run_id")
    assert [(row["job_run_id"], row["outcome"], row["invocation_count"]) for row in rows] == [
        (f"dbt_cloud:{number}", *expected)
        for number, expected in enumerate(
            [("error", 1), ("success", 2), ("error", 2), ("error", 1), ("error", 1), ("success", 1)], 1
        )
    ]
    for number, row in enumerate(rows, 1):
        assert (row["job_url"], row["git_sha"]) == (platform.runs[number]["href"], platform.runs[number]["git_sha"])
    assert query(file, "select project_name, target_name, job_name from dim_dbt__jobs") == [
        {"project_name": "shop", "target_name": "prod", "job_name": "Nightly"}
    ]
    failures = query(file, "select message from fct_dbt__executions where status = 'error' order by job_run_id")
    assert [row["message"].split("\n")[0] for row in failures] == [
        "Could not clone.",
        TEST,
        *["The run was cancelled."] * 2,
    ]
    assert "No node named 'x'" in failures[1]["message"] and "fakePassw0rd" not in str(failures)


def test_dates_and_a_dry_run(platform, tmp_path):
    dates = ["--since", "2024-03-04", "--until", "2024-03-05"]
    summary = fetch(platform, *dates, "--duckdb", tmp_path / "none.duckdb", "--dry-run").summary
    assert [run["path"] for run in summary["uploaded"]] == ["dbt_cloud:4/step-3/run_results.json"]


def test_a_wrong_token_or_host_is_refused_and_not_shown(platform, tmp_path):
    file = ["--duckdb", tmp_path / "none.duckdb"]
    assert "refused the token" in fetch(platform, *file, token="fakeWrongToken", status=1).stderr
    assert "no token has" in fetch(platform, *file, token="fake\nToken", status=2).stderr
    assert "must be an https" in fetch(platform, *file, "--host", "http://cloud.invalid", status=2).stderr


@pytest.mark.engines("duckdb")
def test_a_run_that_the_hook_saw_counts_once_and_gains_its_failure(make_project, platform):
    project = make_project(SMALL_PROJECT)
    run = project.dbt("build", "-s", "package:shop", env={"DBT_CLOUD_RUN_ID": "200", "DBT_CLOUD_JOB_ID": "8"})
    files = {name: (project.folder / "target" / name).read_bytes() for name in ["manifest.json", "run_results.json"]}
    add_run(platform, 200, ERROR, [(BUILD, SUCCESS, files), (TEST, ERROR, {})], job_id=8)

    summary = fetch(platform, "--job-id", 8, project=project).summary
    assert [row["invocation_id"] for row in summary["already_recorded"]] == [run.id]
    assert (200, 1, "manifest.json") not in platform.downloads
    rows = project.rows("dbt_artifacts_log__invocations")
    assert sorted((row["outcome"], row["target_name"], json.loads(row["detail"])["job_name"]) for row in rows) == [
        ("error", "dev", "8"),
        ("success", "dev", "8"),
    ]
