"""The page with a keyboard, on a phone, through the browser's history, and with hostile text."""

import re

import pytest
from playwright.sync_api import expect

from tests.report import bakery, shop
from tests.report.looking import button, card, column, go_back, link, menu, title, visit

pytestmark = pytest.mark.engines("duckdb")

LIGHT, DARK = "rgb(246, 247, 249)", "rgb(16, 19, 25)"


def test_back_returns_to_where_one_was(bakery_page):
    link(bakery_page, "Nodes").click()
    bakery_page.get_by_role("button", name="Show more").click()
    far_down = link(bakery_page, "a_fct_orders_report_090")
    far_down.scroll_into_view_if_needed()
    top = far_down.bounding_box()["y"]
    far_down.click()
    expect(title(bakery_page)).to_have_text("a_fct_orders_report_090")
    assert bakery_page.evaluate("scrollY") == 0

    go_back(bakery_page)
    expect(far_down).to_be_focused()
    assert far_down.bounding_box()["y"] == pytest.approx(top, abs=1)


def test_the_theme_survives_a_reload(bakery_page):
    body = bakery_page.locator("body")
    for theme, colour in {"dark": DARK, "light": LIGHT}.items():
        button(bakery_page, f"Switch to the {theme} theme").click()
        bakery_page.reload()
        expect(body).to_have_css("background-color", colour)


# Playwright cannot set the colour scheme of a stock Firefox.
@pytest.mark.parametrize("page", ["chromium"], indirect=True)
def test_the_theme_follows_the_system_until_one_is_chosen(bakery_page):
    expect(bakery_page.locator("body")).to_have_css("background-color", LIGHT)
    bakery_page.emulate_media(color_scheme="dark")
    expect(bakery_page.locator("body")).to_have_css("background-color", DARK)


def test_an_arrow_in_a_menu_keeps_the_focus_there(bakery_page):
    menu(bakery_page, "Status").press("ArrowDown")
    expect(column(card(bakery_page, "Jobs"), 1)).to_have_text(["nightly"])
    expect(menu(bakery_page, "Status")).to_be_focused()

    menu(bakery_page, "Project").press("ArrowDown")
    expect(column(card(bakery_page, "Jobs"), 1)).to_have_text(["dbt build"])
    expect(menu(bakery_page, "Project")).to_be_focused()
    bakery_page.keyboard.press("ArrowUp")
    expect(menu(bakery_page, "Project")).to_have_value("bakery")


def test_a_tile_and_show_more_put_the_focus_on_what_they_show(bakery_page):
    bakery_page.locator(".tile", has_text="Slower than usual").press("Enter")
    expect(card(bakery_page, "Slower than usual").locator("h2")).to_be_focused()
    bakery_page.keyboard.press("Tab")
    expect(link(card(bakery_page, "Slower than usual"), "fct_orders")).to_be_focused()

    for view, rows, shown in [
        ({"page": "nodes"}, bakery_page.locator("tbody tr"), 25),
        ({"page": "node", "id": bakery.PAYMENTS}, card(bakery_page, "Used by").locator("li"), 5),
    ]:
        visit(bakery_page, **view)
        bakery_page.locator("button.more:visible").first.press("Enter")
        expect(rows.nth(shown).get_by_role("link")).to_be_focused()


def test_every_view_fits_a_phone_and_job_runs_have_their_job_and_time(bakery_page):
    bakery_page.set_viewport_size({"width": 360, "height": 740})
    links = [link(bakery_page, name).get_attribute("href") for name in ("Its code changed", "Open the incident")]
    views = ["", "page=incidents", "page=job&id=night-9", "page=nodes", f"page=node&id={bakery.ORDERS}", "q=order"]
    for view in [*links, *(f"#{view}" for view in [*views, "page=left-out", "page=jobs"])]:
        bakery_page.evaluate("view => new Promise((done) => { onhashchange = done; location.hash = view })", view)
        expect(bakery_page.locator(".card").first).to_be_visible()
        assert bakery_page.evaluate("document.documentElement.scrollWidth") <= 360, view

    row = card(bakery_page, "All job runs").locator("tr", has_text="night-9")
    for shown in (link(row, "nightly"), row.get_by_text("10 Mar 2024 22:00")):
        assert 0 < shown.bounding_box()["x"] + shown.bounding_box()["width"] <= 360


def test_each_state_has_a_word_and_a_shape_of_its_own(bakery_page):
    badges = card(bakery_page, "Jobs").locator(".badge")
    shapes = {badge.text_content(): badge.locator("path").get_attribute("d") for badge in badges.all()}
    assert set(shapes) == {"Failed", "Overdue", "Succeeded"}
    assert len(set(shapes.values())) == 3


def test_a_link_to_what_is_not_there_says_so(bakery_page):
    home = bakery_page.url
    for view, what in [
        ("page=node&id=__proto__", "node"),
        ("page=job&id=%", "job run"),
        ("page=incident", "incident"),
        (f"page=change&id={bakery.ORDERS}&from=x", "change"),
        ("target=x", "project and target"),
    ]:
        bakery_page.goto(f"{home}#{view}")
        expect(bakery_page.locator("h1")).to_have_text(f"This report does not have that {what}")
    link(bakery_page, "Go to the overview").click()
    expect(card(bakery_page, "Failures")).to_be_visible()


@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_the_policy_allows_one_script_and_stops_any_other(browsers, name, bakery_report):
    with browsers(name).new_page() as page:
        page.goto(bakery_report.as_uri())
        policy = page.locator("meta[http-equiv]").get_attribute("content")
        assert re.match(r"default-src 'none'; script-src 'sha256-\S+'; style-src 'sha256-\S+';", policy)
        page.evaluate("document.body.appendChild(document.createElement('script')).append('window.didRun_ = true')")
        assert page.evaluate("window.didRun_") is None


def test_names_and_messages_stay_text(shop_page, shop_report):
    def assert_inert():
        expect(shop_page.locator("img, a:not([href^='#'])")).to_have_count(0)

    visit(shop_page, page="node", id=shop.BOARD)
    expect(title(shop_page)).to_have_text("board")
    assert_inert()
    menu(shop_page, "Project").select_option("odd")
    expect(column(shop_page, 1)).to_have_text([shop.HOSTILE, "constructor"])
    link(shop_page, "Overview").click()
    assert card(shop_page, "Failures").locator("pre", has_text="Broken").text_content() == shop.SHOWN_MESSAGE
    for destination, way in [
        ("Job run", link(card(shop_page, "Jobs"), "25 hours ago")),
        ("Model", link(card(shop_page, "Results"), shop.HOSTILE)),
        ("Incident", link(shop_page, "Open the incident")),
    ]:
        assert_inert()
        way.click()
        expect(shop_page.locator(".headline p")).to_have_text(destination)
        assert title(shop_page).text_content().startswith(shop.HOSTILE)
    assert_inert()
    link(shop_page, "constructor").click()
    expect(title(shop_page)).to_have_text("constructor")
    assert "<img" not in shop_report.read_text(encoding="utf-8")
