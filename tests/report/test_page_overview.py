"""The opening view, the incidents, the filters and the search."""

import re

import pytest
from playwright.sync_api import expect

from tests.report import bakery
from tests.report.looking import button, card, column, finding, go_back, link, menu, open_anew, title, visit

pytestmark = pytest.mark.engines("duckdb")


def test_it_opens_on_every_job_with_the_age_of_its_last_run(bakery_page):
    jobs = card(bakery_page, "Jobs")

    expect(bakery_page.locator("h1")).to_have_text("2 of 3 jobs need attention")
    expect(column(jobs, 1)).to_have_text(["nightly", "hourly", "exports"])
    expect(column(jobs, 2)).to_have_text(["Failed", "Overdue", "Succeeded"])
    expect(column(jobs, 3)).to_have_text(["3 hours ago", "7 days ago", "2 hours ago"])
    expect(card(bakery_page, "Other projects and targets")).to_contain_text(re.compile("checks Succeeded 3 hours ago"))
    link(jobs, "7 days ago").click()
    expect(title(bakery_page)).to_have_text("hourly, 3 Mar 2024 03:30")


def test_incidents_stand_under_their_root_cause(bakery_page):
    failures = card(bakery_page, "Failures")

    expect(failures.locator("h3")).to_have_text(["stg_payments", "events", "positive_total"])
    expect(finding(failures, "stg_payments")).to_contain_text(
        re.compile("No such column.*Led to.*board is not healthy")
    )
    expect(failures).to_contain_text("Job nightly is failing")
    expect(card(bakery_page, "Unhealthy exposures")).to_have_count(0)
    expect(card(bakery_page, "Overdue jobs")).to_contain_text("It runs every 1 h, and was due 3 Mar 2024 22:30 UTC")
    expect(card(bakery_page, "Slower than usual").locator("h3")).to_have_text(["fct_orders", "fct_margin"])


@pytest.fixture(scope="module")
def staging_report(write_bakery_report):
    return write_bakery_report("--target-name", "staging")


def test_the_headline_is_green_only_if_every_job_is(bakery_page, staging_report):
    headline, green = bakery_page.locator("h1"), bakery_page.locator("h1 .icon.success")
    expect(headline.locator(".icon.error")).to_be_visible()
    menu(bakery_page, "Job").select_option("exports")
    expect(headline).to_have_text("2 of 3 jobs need attention")

    menu(bakery_page, "Target").select_option("staging")
    expect(headline).to_have_text("The job is fine here, but 1 other target is not")
    expect(green).to_have_count(0)

    bakery_page.goto(staging_report.as_uri())
    expect(headline).to_have_text("The job is fine")
    expect(green).to_be_visible()


def test_a_passing_latest_run_hides_no_failed_or_interrupted_job(shop_page):
    expect(column(card(shop_page, "Jobs"), 2).first).to_have_text("Failed")
    expect(finding(card(shop_page, "Failures"), "orders")).to_contain_text("Job nightly is failing")
    menu(shop_page, "Target").select_option("ci")
    shop_page.reload()
    expect(shop_page.locator("main")).to_contain_text("dbt was stopped before it finished")


def test_ended_incidents_have_a_history(bakery_page):
    bakery_page.get_by_role("link", name=re.compile("^2 incidents ended since")).click()
    ended = card(bakery_page, "Ended")

    expect(ended.locator("tbody tr")).to_have_count(2)
    expect(ended.locator("tr", has_text="Job nightly")).to_contain_text("follows stock")
    link(ended, "stock").click()
    expect(bakery_page.locator(".facts")).to_contain_text(
        re.compile("Opened4 Mar 2024 22:00 UTC, night-3.*Ended5 Mar 2024 22:00 UTC: resolvedLasted24 hours")
    )
    expect(card(bakery_page, "What happened")).to_contain_text("Disk full")


@pytest.mark.parametrize("page", ["chromium"], indirect=True)
@pytest.mark.parametrize(
    ("name", "value", "jobs", "findings", "nodes"),
    [
        ("Job", "hourly", ["hourly"], ["hourly"], ["clicks"]),
        ("Status", "Slow", [], ["fct_orders", "fct_margin"], ["fct_orders", "fct_margin"]),
        ("Tag", "core", ["nightly"], ["fct_orders"], ["fct_orders"]),
        ("Owner", "bo", ["nightly"], ["fct_orders"], ["fct_orders"]),
    ],
)
def test_each_filter_narrows_jobs_incidents_and_nodes(bakery_page, name, value, jobs, findings, nodes):
    menu(bakery_page, name).select_option(value)

    expect(column(card(bakery_page, "Jobs"), 1)).to_have_text(jobs)
    expect(bakery_page.locator(".finding-title h3")).to_have_text(findings)
    link(bakery_page, "Nodes").click()
    expect(bakery_page.locator("h1")).to_have_text("Nodes")
    assert sorted(column(bakery_page, 1).all_text_contents()) == sorted(nodes)


def test_a_link_keeps_the_filters_and_the_order(bakery_page):
    link(bakery_page, "Nodes").click()
    expect(bakery_page.locator("h1")).to_have_text("Nodes")
    for name, value in {"Job": "nightly", "Status": "Failed", "Owner": "cy"}.items():
        menu(bakery_page, name).select_option(value)
    button(bakery_page, "Node").click()
    # A test has the owner of what it tests.
    expect(column(bakery_page, 1)).to_have_text(["positive_total", "stg_payments"])
    menu(bakery_page, "Tag").select_option("money")

    open_anew(bakery_page, bakery_page.url)
    expect(column(bakery_page, 1)).to_have_text(["stg_payments"])
    expect(bakery_page.locator("th[aria-sort=ascending]")).to_have_text("Node")
    expect(bakery_page.locator(".card header")).to_contain_text("1 of 220")
    button(bakery_page, "Clear filters").click()
    expect(column(bakery_page, 1)).to_have_count(25)


def test_the_job_chip_filters_the_table_as_well_as_the_chart(bakery_page):
    link(bakery_page, "Job runs").click()
    expect(card(bakery_page, "Duration").locator("h3")).to_have_text(["nightly", "hourly"])

    button(bakery_page, "hourly").click()
    expect(card(bakery_page, "Duration").locator("h3")).to_have_text(["hourly"])
    expect(column(card(bakery_page, "All job runs"), 1).locator("a")).to_have_text(["hourly"] * 6)


def test_search_puts_an_exact_name_first_and_opens_it_on_enter(bakery_page):
    bakery_page.keyboard.press("/")
    bakery_page.keyboard.type("FCT_orders")
    expect(card(bakery_page, "Nodes").locator("header")).to_contain_text(str(1 + len(bakery.REPORTS)))
    expect(column(bakery_page, 1).first).to_have_text("fct_orders")

    bakery_page.keyboard.press("Enter")
    expect(bakery_page.locator(".headline p")).to_have_text("Model")
    expect(title(bakery_page)).to_have_text("fct_orders")
    go_back(bakery_page)
    expect(bakery_page.get_by_role("searchbox")).to_have_value("FCT_orders")
    go_back(bakery_page)
    expect(card(bakery_page, "Jobs")).to_be_visible()


def test_search_covers_tags_messages_and_job_runs(bakery_page):
    box = bakery_page.get_by_role("searchbox")
    for query, names in {"web": ["clicks"], "column such": ["stg_payments"]}.items():
        box.fill(query)
        expect(column(bakery_page, 1)).to_have_text(names)
    box.fill("(.*")
    expect(bakery_page.locator("main")).to_contain_text("Nothing matches")

    visit(bakery_page, q="night-3")
    box.press("Enter")
    expect(title(bakery_page)).to_have_text("nightly, 4 Mar 2024 22:00")
