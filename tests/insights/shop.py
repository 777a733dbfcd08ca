"""One history that holds a case for every rule of the marts. Each node is named for its case."""

from tests.insights.history import manifest, node, result, run

NIGHTS = range(10)
SLOW_NIGHTS = (8, 9)
DEPLOYS = (0, 3, 6, 8)
"""The nights on which the graph changes."""

VERDICTS = {
    "steady": "PPPPPPPPPP",
    "flaky": "PFPPWPPSPP",
    "mended": "PPFFPPPPPP",
    "broken": "FPPPPPPFEF",
    "relapsed": "PPFPPPPPPF",
    "never_passed": "FFFFFFFFFF",
    "follows_its_model": "PPPFFFPPFF",
    "follows_its_code": "FFFPPPFFPP",
    "deleted": "FFF",
}
STATUSES = {"P": "pass", "F": "fail", "W": "warn", "E": "error", "S": "skipped"}
TIMED = ["code", "config", "macro", "grown", "volatile", "edited_earlier", "jitter", "spiked", "refreshed", "young"]
OURS = "model.dbt_artifacts.invocations"
RAW, LATE = "source.shop.raw.orders", "source.shop.raw.late"


def model(name):
    return f"model.shop.{name}"


def graph(night):
    """The project as deployed on that night. dbt is upgraded on the third, which adds a key to every node."""
    is_slow, is_later = night >= 8, night >= 3
    columns = {
        "ID": {"description": "The key.", "data_type": "int"},
        "it's": {"description": " "},
        **({"added": {"description": ""}} if is_later else {}),
    }
    nodes = [
        *(node(model(name)) for name in [*TIMED, "fails", "blocked", "unbuilt", "start", "fast", "slow", "end"]),
        node(model("code"), code=str(is_slow), config={"cluster": is_slow}),
        node(model("config"), config={"cluster": is_slow}),
        node(model("edited_earlier"), code=str(is_later)),
        node(model("restless"), code=str(night)),
        node(model("described"), description="Later" if is_later else ""),
        node(model("rewired"), [model("code") if is_later else model("config")]),
        node(model("billed"), meta={"owner": "o'brien" if is_slow else "finance"}),
        node(RAW),
        node(LATE),
        node(model("staged"), [RAW], columns=columns),
        node(model("inline"), [model("staged")], config={"materialized": "ephemeral"}),
        node(model("mart"), [model("inline")]),
        node(model("above_fails"), [model("fails")]),
        node(model("above_late"), [LATE]),
        node(model("fast"), [model("start")]),
        node(model("between"), [model("start")], config={"materialized": "ephemeral"}),
        node(model("slow"), [model("between")]),
        node(model("end"), [model("fast"), model("slow")]),
        node(OURS, code=str(night), columns=columns),
        node(model("reads_ours"), [OURS]),
        node("metric.shop.revenue", [model("mart")]),
        *(node(f"test.shop.{name}") for name in VERDICTS if name != "deleted" or not is_later),
        node("test.shop.steady", [model("staged")], attached_node=model("staged"), column_name='"id"'),
        node("test.shop.follows_its_model", [model("restless")]),
        node("test.shop.follows_its_code", code=str(night)),
        node("exposure.shop.fine", ["metric.shop.revenue"], type="dashboard", owner={"name": "Finance"}),
        node("exposure.shop.failed", [model("above_fails"), model("above_late")]),
        node("exposure.shop.late", [model("above_late")]),
        node("exposure.shop.blocked", [model("blocked")]),
        node("exposure.shop.unbuilt", [model("unbuilt"), model("mart")]),
        node("exposure.shop.detached"),
        *([node(model("returns"))] if night in (0, 8) else []),
    ]
    return manifest([{**definition, "new_in_dbt": True} if is_later else definition for definition in nodes])


def freshness(source, status, loaded_at):
    return result(source, status=status, max_loaded_at=loaded_at, snapshotted_at="2024-03-11T00:00:00Z")


def nightly(night):
    is_slow = night in SLOW_NIGHTS
    seconds = 15 if is_slow else 0.1
    rows = {"rows_affected": 5000 if is_slow else 100}
    usage = {"rows_affected": 7, "bytes_processed": 2**39, "bytes_billed": 2**40, "slot_ms": 7_200_000}
    results = [
        *(result(model(name), seconds, sql=str(is_slow), response=rows) for name in ["code", "config", "macro"]),
        result(model("grown"), seconds, response=rows),
        result(model("volatile"), seconds, sql=f"select {night}"),
        result(model("edited_earlier"), seconds),
        result(model("jitter"), 0.99 if is_slow else 0.01),
        result(model("spiked"), {2: 900, 9: 15}.get(night, 0.1)),
        result(model("refreshed"), 0.1),
        result(model("young"), seconds, "success" if night >= 6 else "skipped"),
        result(model("billed"), 1800, response=usage),
        result(model("fails"), seconds, "error" if is_slow else "success"),
        result(model("blocked"), 0, "skipped" if is_slow else "success"),
        result(model("staged"), status="error" if night == 4 else "success"),
        *(result(model(name)) for name in ["mart", "above_late", "above_fails"] if night < 5 or name != "above_fails"),
        result(OURS, seconds),
        freshness(RAW, "error" if night == 1 else "pass", f"2024-03-{night + 1:02}T20:00:00Z"),
        freshness(LATE, "warn" if is_slow else "pass", "2024-02-01T00:00:00Z"),
        *(
            result(f"test.shop.{name}", status=STATUSES[verdicts[night]])
            for name, verdicts in VERDICTS.items()
            if night < len(verdicts)
        ),
    ]
    return run(f"night_{night}", night * 24, f"night_{max(day for day in DEPLOYS if day <= night)}", results)


def task(name, hours, task_id, attempt, results):
    airflow = {"DAG_ID": "daily", "DAG_RUN_ID": "1", "TASK_ID": task_id, "TRY_NUMBER": str(attempt)}
    return run(name, hours, "night_8", results, environment={f"AIRFLOW_CTX_{k}": v for k, v in airflow.items()})


def cloud(name, hours, job, **args):
    return run(name, hours, "none", [], environment={"DBT_CLOUD_RUN_ID": job}, **args)


def cut_short(name, hours, job):
    return {**cloud(name, hours, job), "is_interrupted": True}


HOOK = "operation.shop.shop-on-run-start-0"
TRIAL = [result(model("code"), 60), result(model("fails")), result("test.shop.steady", status="fail")]
PIPELINE = {"target": "ci", "environment": {"CI_PIPELINE_ID": "7"}}

GRAPHS = {"none": {}, **{f"night_{night}": graph(night) for night in DEPLOYS}}
RUNS = [
    run("long_ago", -24 * 60, "none", [result(f"test.shop.{name}", 1, "fail") for name in ["mended", "never_passed"]]),
    cut_short("cut_1", -5, "rerun"), cloud("again", -4, "rerun"),
    cut_short("cut_2", -3, "moved_on"), cloud("other", -2, "moved_on", which="test"),
    *map(nightly, NIGHTS),
    run("empty", 217, "night_8", TRIAL, empty=True),
    run("sampled", 217.5, "night_8", TRIAL, sample="3 days"),
    run("refresh", 218, "night_8", [result(model("refreshed"), 60), result(OURS, 1, "error")], full_refresh=True),
    run("ci_1", 219, "none", [result(model("code"), 60), result(model("end"), 1, "error")], **PIPELINE),
    run("ci_2", 220, "none", [result(model("end"), 0, "skipped")], **PIPELINE),
    task("try_1", 221, "first", 1, [
        result(model("start"), 1), result(model("fast"), 2.5), result(model("slow"), 2, "error"),
        result(model("end"), 0, "skipped"), result(HOOK, 0, "error"),
    ]),
    task("try_2", 222, "first", 2, [result(model("slow"), 2), result(model("end"), 0.5), result(OURS, 99)]),
]  # fmt: skip
