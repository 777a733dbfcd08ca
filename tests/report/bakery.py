"""A made-up history for the page: nine nights, an hourly job that died, edits, and a failure that blocks hundreds."""

from datetime import timedelta

from tests.insights.history import at, manifest, node, result, run
from tests.report.shop import HOSTILE

PASSWORD = "hunter2-hunter2"
NIGHTS = 9
NOW = at(24 * NIGHTS + 3)
START_UP_SECONDS = 20
FAILURES_TABLE = '"db"."audit"."positive_total"'

STAGED, ORDERS, MARGIN, PAYMENTS, EVENTS, STOCK, CLICKS = (
    f"model.bakery.{name}"
    for name in ["stg_orders", "fct_orders", "fct_margin", "stg_payments", "events", "stock", "clicks"]
)
REPORTS = [f"model.bakery.a_fct_orders_report_{number:03}" for number in range(207)]
POSITIVE, STOCK_TEST, BOARD = "test.bakery.positive_total", "test.bakery.stock_is_counted", "exposure.bakery.board"
RESTOCK = "model.bakery.restock"
HOOKS = [f"operation.bakery.bakery-on-run-start-{number}" for number in range(2)]

FAST_CODE = f"-- postgres://baker:{PASSWORD}@db/shop\nselect *\nfrom stg_orders\nwhere is_paid"
SLOW_LINE = f"cross join every_order -- {HOSTILE}"
SLOW_CODE = FAST_CODE.replace("where is_paid", SLOW_LINE)


def graph(night):
    code = FAST_CODE if night < 7 else SLOW_CODE if night < 9 else f"-- A comment\n{SLOW_CODE}"
    margin = {"materialized": "incremental", "unique_key": "id"} if night < 8 else {"incremental_predicates": ["a > b"]}
    return manifest(
        [
            node(STAGED),
            node(
                ORDERS,
                [STAGED],
                code=code[:2] + str(len(code)),
                raw_code=code,
                description=f"One row an order. {HOSTILE}",
                tags=["money", "core"],
                meta={"owner": ["ana", "bo"]},
                columns={"total": {"name": "total", "data_type": "numeric", "description": "With tax."}},
            ),
            node(MARGIN, [ORDERS], config=margin, meta={"owner": "cy"}),
            node(PAYMENTS, meta={"owner": "cy"}, tags=["money"]),
            *(node(report, [PAYMENTS]) for report in REPORTS),
            node(BOARD, [REPORTS[-1]]),
            node(POSITIVE, [MARGIN], config={"store_failures": True}, relation_name=FAILURES_TABLE),
            node(STOCK),
            node(RESTOCK, [STOCK]),
            node(STOCK_TEST, [RESTOCK]),
            node(EVENTS),
            node(CLICKS, tags=["web"]),
        ]
    )


def night(number):
    hours, is_last = 24 * number, number == NIGHTS
    clocks = dict.fromkeys([1, 2], START_UP_SECONDS)

    def timed(thread, node_id, seconds, status="success", **rest):
        if status == "skipped":
            return result(node_id, 0, status)
        timing = [{"name": "compile", "started_at": (at(hours) + timedelta(seconds=clocks[thread])).isoformat()}]
        clocks[thread] += seconds
        return result(node_id, seconds, status, thread_id=f"Thread-{thread}", timing=timing, **rest)

    def failing(thread, node_id, status, when, **details):
        return timed(thread, node_id, 0.5, status, **details) if when else timed(thread, node_id, 0.5)

    batches = {
        "successful": [["2024-03-01T00:00:00", "2024-03-02T00:00:00"]],
        "failed": [["2024-03-02T00:00:00", "2024-03-03T00:00:00"]],
    }
    results = [
        *(result(hook) for hook in HOOKS),
        timed(1, STAGED, 1),
        timed(1, ORDERS, 1 if number < 7 else 12, response={"rows_affected": 1000 + number}),
        timed(1, MARGIN, 1 if number < 8 else 8),
        failing(1, POSITIVE, "fail", is_last, failures=3, message="Got 3 results"),
        failing(2, EVENTS, "partial success", is_last, batch_results=batches),
        failing(2, STOCK, "error", number == 3, message="Disk full"),
        *(timed(2, node_id, 0.5, "skipped" if number == 3 else "success") for node_id in (RESTOCK, STOCK_TEST)),
        failing(2, PAYMENTS, "error", is_last, message="No such column"),
        *(timed(2, report, 0.02, "skipped" if is_last else "success") for report in REPORTS),
        result(BOARD, 0, "skipped" if is_last else "no-op"),
    ]
    environment = {"JOB_NAME": "nightly", "JOB_RUN_ID": f"night-{number}", "GIT_SHA": f"{number}abcdef0123"}
    return run(f"night-{number}", hours, str(max(6, number)), results, project="bakery", environment=environment)


def small_run(job, hours, **where):
    name = f"{job}-{hours}"
    environment = {"JOB_NAME": job, "JOB_RUN_ID": name}
    return run(name, hours, "9", [result(CLICKS)], project="bakery", environment=environment, **where)


GRAPHS = {str(number): graph(number) for number in range(6, NIGHTS + 1)}
RUNS = [
    *map(night, range(1, NIGHTS + 1)),
    *({**small_run("hourly", hours + 0.5), "graph": "6"} for hours in range(24, 30)),
    small_run("exports", 24 * NIGHTS + 1),
    small_run("checks", 24 * NIGHTS, target="staging"),
    *(
        run(f"old{hours}", hours, "9", [result(CLICKS)], project="archive")
        for hours in (-24 * 900, -24 * 801, -24 * 800)
    ),
    run("only-ours", 5, "6", [result("model.dbt_artifacts.invocations")], project="bakery", target="marts"),
]
