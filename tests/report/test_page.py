"""The page in Chromium. Every test also checks that it logs no error, opens no dialog and requests nothing."""

import json
import re

import duckdb
import pytest
from playwright.sync_api import expect

from tests.report import commands, shop
from tests.report.browser import chromium

pytestmark = pytest.mark.engines("duckdb")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    complaints = []
    with browser.new_context(offline=True, viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("dialog", lambda dialog: (complaints.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
        yield page
    assert complaints == []


@pytest.fixture
def demo_page(page, demo):
    page.goto((demo / "report.html").as_uri())
    return page


@pytest.fixture
def shop_page(page, shop_report):
    page.goto(shop_report.as_uri())
    return page


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True).first


def column(within, number):
    return within.locator(f"tbody td:nth-child({number})")


def charted(within):
    return within.locator("canvas").first.evaluate("canvas => Chart.getChart(canvas).data.datasets[0].data")


def test_the_first_screen_tells_what_failed_what_got_slower_and_why(demo_page):
    expect(demo_page.locator("h1")).to_have_text("The latest job run failed")
    model, test = (card(demo_page, "Failures").locator("li", has_text=f"{kind} failed") for kind in ("model", "test"))
    expect(model).to_contain_text(
        re.compile(r"stg_tpch_shipments.*l_shipmode.*Blocked\s*fct_delivery_times and 1 test", re.S)
    )
    expect(test).to_contain_text(re.compile(r"is_positive.*Blocked\s*fct_daily_sales.*Affects\s*sales_dashboard", re.S))
    slower = card(demo_page, "Slower than usual").locator("li").first
    expect(slower).to_contain_text(re.compile(r"fct_orders.*× slower.*Its code changed before night-6"))
    for finding in (model, test, slower):
        expect(finding.locator("h3")).to_be_in_viewport()
    expect(card(demo_page, "Flaky tests")).to_contain_text(re.compile("orders_have_line_items.*Passed 5 of 7 runs"))
    expect(card(demo_page, "Stale exposures").locator("h3")).to_have_text(["carrier_scorecard", "sales_dashboard"])


def test_a_job_run_is_a_timeline_with_its_critical_path(demo_page, demo):
    link(demo_page, "See its timeline").click()
    timeline = card(demo_page, "Timeline")

    expect(timeline.locator(".lane-name")).to_have_text(["", "Critical path", "Thread 1", "Thread 2"])
    with duckdb.connect(demo / "warehouse.duckdb", read_only=True) as warehouse:
        path = warehouse.sql(
            "select split_part(node_id, '.', 3) from analytics.fct_dbt__critical_path"
            " where job_run_id = 'night-7' order by step"
        ).fetchall()
    bars = timeline.locator(".path .bar")
    assert [bar.get_attribute("aria-label").split(",")[0] for bar in bars.all()] == [name for (name,) in path]
    expect(timeline.locator(".lane:not(.path) .flag .icon.error")).to_have_count(2)

    slowest = timeline.get_by_role("link", name=re.compile("^fct_orders, success")).first
    width = slowest.bounding_box()["width"]
    timeline.get_by_role("button", name="4×").click()
    assert slowest.bounding_box()["width"] > 4 * width
    slowest.click()
    expect(demo_page.locator("h1 .name")).to_have_text("fct_orders")


def test_a_node_charts_its_runtime_and_rows_with_the_code_change(demo_page, demo):
    link(card(demo_page, "Slower than usual"), "fct_orders").click()
    runtime = card(demo_page, "Runtime")

    expect(runtime.get_by_role("img")).to_have_attribute("aria-label", re.compile("over 7 runs; code changed before"))
    results = json.loads((demo / "target" / "run_results.json").read_bytes())["results"]
    (last,) = (result for result in results if result["unique_id"] == "model.tpch.fct_orders")
    assert charted(runtime)[-1] == pytest.approx(last["execution_time"], abs=0.001)
    assert charted(card(demo_page, "Rows"))[-1] == last["adapter_response"]["rows_affected"]

    point = runtime.locator("canvas").evaluate("c => Chart.getChart(c).getDatasetMeta(0).data[5].getCenterPoint()")
    runtime.locator("canvas").click(position=point)
    expect(demo_page.locator("h1 .name")).to_have_text("night-6")
    demo_page.go_back()
    expect(demo_page.locator("h1 .name")).to_have_text("fct_orders")


def test_a_link_keeps_the_filter_and_the_order(demo_page):
    link(demo_page, "Nodes").click()
    demo_page.get_by_role("button", name="model", exact=True).click()
    demo_page.get_by_role("button", name="Runtime").click()
    expect(column(demo_page, 1).first).to_have_text("fct_orders")
    demo_page.get_by_role("button", name="Node").click()
    names = column(demo_page, 1).all_text_contents()
    assert names == sorted(names)
    assert set(column(demo_page, 2).all_text_contents()) == {"model"}

    shared = demo_page.url
    demo_page.goto("about:blank")
    demo_page.goto(shared)
    expect(column(demo_page, 1)).to_have_text(names)


def test_search_finds_nodes_messages_and_job_runs(demo_page):
    demo_page.keyboard.press("/")
    demo_page.keyboard.type("BINDER shipmode")
    expect(column(demo_page, 1)).to_have_text(["stg_tpch_shipments"])
    demo_page.get_by_role("searchbox").fill("night-3")
    demo_page.reload()
    expect(column(card(demo_page, "Job runs"), 1)).to_have_text(["night-3"])
    demo_page.get_by_role("searchbox").fill("(.*")
    expect(demo_page.locator("main")).to_contain_text("Nothing matches")


def test_the_theme_follows_the_system_and_the_button(demo_page):
    body = demo_page.locator("body")
    expect(body).to_have_css("background-color", "rgb(246, 247, 249)")
    demo_page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(16, 19, 25)")
    demo_page.get_by_role("button", name="Switch to the light theme").click()
    expect(body).to_have_css("background-color", "rgb(246, 247, 249)")


def test_every_view_fits_a_phone(demo_page):
    demo_page.set_viewport_size({"width": 360, "height": 740})
    home = demo_page.url
    for view in ["", "page=jobs", "page=job&id=night-7", "page=nodes", "page=node&id=model.tpch.fct_orders", "q=order"]:
        demo_page.goto("about:blank")
        demo_page.goto(f"{home}#{view}")
        expect(demo_page.locator(".card").first).to_be_visible()
        assert demo_page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_each_status_has_a_word_and_a_shape_of_its_own(demo_page):
    link(demo_page, "Job runs").click()
    badges = card(demo_page, "All job runs").locator(".badge")
    expect(badges).to_have_count(7)
    shapes = {badge.text_content(): badge.locator("path").get_attribute("d") for badge in badges.all()}
    assert set(shapes) == {"Failed", "Succeeded", "Warnings"}
    assert len(set(shapes.values())) == 3


def test_a_link_to_what_is_not_there_says_so(demo_page):
    home = demo_page.url
    for view, what in [
        ("page=node&id=__proto__", "node"),
        ("page=job&id=%", "job run"),
        ("target=x", "project and target"),
    ]:
        demo_page.goto(f"{home}#{view}")
        expect(demo_page.locator("h1")).to_have_text(f"This report does not have that {what}")
    link(demo_page, "Go to the overview").click()
    expect(card(demo_page, "Failures")).to_be_visible()


def test_the_policy_stops_any_other_script(browser, demo):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((demo / "report.html").as_uri())
        assert "default-src 'none'" in page.locator("meta[http-equiv]").get_attribute("content")
        page.evaluate("document.body.appendChild(document.createElement('script')).append('window.didRun_ = true')")
        assert page.evaluate("window.didRun_") is None


def test_tasks_have_lanes_and_a_passing_job_hides_no_failure(shop_page):
    expect(shop_page.locator("h1")).to_have_text("The latest job run succeeded")
    link(card(shop_page, "Failures"), "airflow:nightly:2").click()

    expect(shop_page.locator(".lane-name")).to_have_text(["", "Critical path", "refunds", "orders"])
    expect(card(shop_page, "Failures and warnings").locator("h3")).to_have_text(["orders"])
    shop_page.get_by_role("button", name="by thread").click()
    # Two tasks ran at once, each on its thread 1.
    expect(shop_page.locator(".lane", has_text="Thread 1").locator(".track")).to_have_count(2)


def test_a_target_can_be_chosen(shop_page):
    shop_page.get_by_role("combobox", name="Target").select_option("staging")
    expect(shop_page.locator("main")).to_contain_text("Nothing needs attention")
    shop_page.get_by_role("combobox", name="Target").select_option("ci")
    shop_page.reload()
    expect(shop_page.locator("main")).to_contain_text("dbt was stopped before it finished")


def test_names_and_messages_stay_text(shop_page, shop_report):
    def assert_inert():
        expect(shop_page.locator("img, a:not([href^='#'])")).to_have_count(0)

    link(shop_page, "board").click()
    expect(shop_page.locator("h1 .name")).to_have_text("board")
    assert_inert()
    shop_page.get_by_role("combobox", name="Project").select_option("odd")
    expect(column(shop_page, 1)).to_have_text([shop.HOSTILE, "constructor"])
    link(shop_page, "Overview").click()
    assert card(shop_page, "Failures").locator("pre", has_text="Broken").text_content() == shop.SHOWN_MESSAGE
    for destination, within in [("Job run", shop_page.locator(".headline")), ("Model", card(shop_page, "Results"))]:
        assert_inert()
        link(within, shop.HOSTILE).click()
        expect(shop_page.locator(".headline p")).to_have_text(destination)
        assert shop_page.locator("h1 .name").text_content() == shop.HOSTILE
    assert_inert()
    link(shop_page, "constructor").click()
    expect(shop_page.locator("h1 .name")).to_have_text("constructor")
    assert "<img" not in shop_report.read_text(encoding="utf-8")


def test_a_duckdb_file_needs_no_project_and_an_empty_one_says_what_to_do(page, demo, tmp_path):
    options = ["--duckdb", tmp_path / "history.duckdb"]
    commands.run(tmp_path, "upload", demo / "target" / "run_results.json", *options)
    commands.run(tmp_path, "report", "--output", "full.html", *options)
    page.goto((tmp_path / "full.html").as_uri())
    expect(card(page, "Failures").locator("h3")).to_have_count(2)

    with duckdb.connect(tmp_path / "history.duckdb") as history:
        history.execute("delete from dbt_artifacts_log__invocations")
    _, stderr = commands.run(tmp_path, "report", "--output", "empty.html", *options)
    assert "No job run has been recorded" in stderr
    page.goto((tmp_path / "empty.html").as_uri())
    expect(page.locator("h1")).to_have_text("No runs have been recorded yet")
    expect(page.locator("main")).to_contain_text("{{ dbt_artifacts.upload_results(results) }}")


def test_a_failing_job_shows_although_the_latest_run_passed(shop_page, tmp_path):
    expect(shop_page.get_by_role("heading", level=1)).to_contain_text("succeeded")
    expect(card(shop_page, "Jobs and trends")).to_contain_text("Job nightly is failing since 2024-03-02 22:00 UTC")
    expect(shop_page.get_by_text("Nothing needs attention")).to_have_count(0)
    shop_page.screenshot(path=tmp_path / "overview.png")
