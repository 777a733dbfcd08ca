import re

import pytest
from playwright.sync_api import expect

from tests.report import bakery
from tests.report.looking import button, card, go_back, link, open_anew, title, visit

pytestmark = pytest.mark.engines("duckdb")

BARS_IN_VIEW = """view => {
    const { right, top, bottom } = view.getBoundingClientRect();
    const left = view.querySelector(".lane-name").getBoundingClientRect().right;
    return [...view.querySelectorAll("a.bar")].filter((bar) => {
        const box = bar.getBoundingClientRect();
        return box.right > left && box.left < right && box.bottom > top && box.top < bottom;
    }).map((bar) => bar.getAttribute("aria-label"));
}"""


@pytest.fixture
def timeline(bakery_page):
    visit(bakery_page, page="job", id="night-8")
    return card(bakery_page, "Timeline")


def in_view(timeline):
    return timeline.locator(".scrolls").evaluate(BARS_IN_VIEW)


def test_it_has_the_critical_path_and_labels_dbts_start_up(timeline):
    expect(timeline.locator(".lane-name")).to_have_text(["", "Critical path", "Start-up", "Thread 1", "Thread 2"])
    path = [bar.get_attribute("aria-label").split(",")[0] for bar in timeline.locator(".path .bar").all()]
    assert path == ["stg_orders", "fct_orders", "fct_margin", "positive_total"]

    start_up = timeline.locator(".bar.start-up")
    expect(start_up).to_have_text(f"dbt start-up, {bakery.START_UP_SECONDS}.0 s")
    blank, first = start_up.bounding_box(), timeline.locator(".path .bar").first.bounding_box()
    assert blank["x"] + blank["width"] == pytest.approx(first["x"], abs=1)


def test_zooming_keeps_the_work_in_view(timeline):
    width = timeline.locator(".path .bar").first.bounding_box()["width"]
    button(timeline, "16×").click()
    assert timeline.locator(".path .bar").first.bounding_box()["width"] >= 16 * width
    assert len(in_view(timeline)) > 50

    # From the empty lanes of the start-up, too.
    visit(timeline.page, page="job", id="night-8", zoom="16×", at=5)
    assert in_view(timeline) == []
    button(timeline, "64×").click()
    assert any(label.startswith("stg_orders") for label in in_view(timeline))


def test_a_link_keeps_the_position(timeline):
    page = timeline.page
    button(timeline, "16×").click()
    before, address = in_view(timeline), page.url
    timeline.locator(".scrolls").evaluate("view => view.scrollBy(900, 0)")
    expect(page).not_to_have_url(address)
    after = in_view(timeline)
    assert after != before

    open_anew(page, page.url)
    assert in_view(timeline) == after


def test_the_bars_are_one_tab_stop_and_the_arrows_name_each(timeline):
    page, name = timeline.page, timeline.locator(".readout a")
    assert timeline.locator("a.bar").count() > 200

    button(timeline, "64×").focus()
    page.keyboard.press("Tab")
    expect(name).to_have_text("stg_orders")
    for keys, expected in [
        (["ArrowRight"], "fct_orders"),
        (["ArrowDown", "ArrowDown", "Home"], "events"),
        (["End", "ArrowLeft"], "a_fct_orders_report_205"),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect(name).to_have_text(expected)
    page.keyboard.press("Tab")
    expect(button(timeline, "Previous bar")).to_be_focused()

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("a_fct_orders_report_205")
    go_back(page)
    expect(timeline.locator(".bar:focus")).to_have_attribute("aria-label", re.compile("^a_fct_orders_report_205,"))


def test_on_a_phone_a_tap_names_a_short_bar_and_buttons_step_to_the_next(browsers, bakery_report):
    browser = browsers("chromium").browser
    with browser.new_context(offline=True, has_touch=True, viewport={"width": 360, "height": 740}) as phone:
        page = phone.new_page()
        page.goto(f"{bakery_report.as_uri()}#page=job&id=night-8")
        timeline = card(page, "Timeline")
        bar = timeline.get_by_role("link", name=re.compile("^a_fct_orders_report_100,"))
        bar.scroll_into_view_if_needed()
        page.touchscreen.tap(bar.bounding_box()["x"], bar.bounding_box()["y"] + 5)

        name = timeline.locator(".readout a")
        expect(name).to_have_text(re.compile(r"a_fct_orders_report_\d+"))
        following = f"a_fct_orders_report_{int(name.text_content()[-3:]) + 1:03}"
        button(timeline, "Next bar").tap()
        link(timeline.locator(".readout"), following).tap()
        expect(title(page)).to_have_text(following)


def test_tasks_have_lanes(shop_page):
    visit(shop_page, page="job", id="airflow:nightly:2")

    expect(shop_page.locator(".lane-name")).to_have_text(["", "Critical path", "refunds", "orders"])
    expect(card(shop_page, "Failures and warnings").locator("h3")).to_have_text(["orders"])
    button(shop_page, "by thread").click()
    # Two tasks ran at once, each on its thread 1.
    expect(shop_page.locator(".lane", has_text="Thread 1").locator(".track")).to_have_count(2)
