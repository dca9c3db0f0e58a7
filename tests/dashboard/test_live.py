"""A running crawl in the dashboard: its rate and end, its controls, and the parts that update."""

import time

import pytest
from playwright.sync_api import expect

from tests.support.crawling import wait_until
from tests.support.dashboard import Dashboard
from tests.support.site import Reply, article, links

pytestmark = pytest.mark.xdist_group("dashboard")


@pytest.fixture
def live(serve, crawl):
    """Start a crawl of a site that answers slowly, and has many more pages than the budget."""
    site = serve(
        {"/": links(*(f"/{n}" for n in range(9000)))},
        lambda hit: Reply(article(hit.target), after=0.25),
    )
    process = crawl.start(site, max_pages=2000, WEBCRAWL_SITEMAPS=False)
    wait_until(lambda: len(site.asked) > 6)
    return site, process, Dashboard(crawl)


def refreshed(tab):
    """Wait until the page has been given a new version of itself from start to end."""
    for _ in range(2):
        tab.wait_for_event("requestfinished", lambda r: "x-live" in r.headers, timeout=120_000)


def test_the_overview_of_a_crawl_that_is_paused_and_resumed(live, crawl, tab):
    site, process, board = live
    wait_until(lambda: board.json("/overview")["seconds_left"], every=0.3)
    overview = board.json("/overview")
    assert (overview["ended_by"], 0 < overview["rate"] < 8) == ("max_pages", True)
    left = 2000 - overview["pages"]
    assert left * 0.25 <= overview["seconds_left"] < 8000 / overview["rate"]
    [host] = board.json(f"/hosts?q={site.url('/a/path')}")["rows"]
    assert (host["delay"], host["cause"]) == (0, "slow responses")
    tab.set_viewport_size({"width": 800, "height": 400})
    tab.goto(board.url)
    expect(tab.locator("#tiles")).to_contain_text("by its budget")

    tab.get_by_role("button", name="Pause").press("Enter")

    expect(tab.locator("h1 .badge")).to_have_text("paused")
    expect(tab.get_by_role("button", name="Resume")).to_be_focused()
    crawl.wait_until_paused(process)
    count, began = len(site.log), time.monotonic()
    before = board.json("/overview")["seconds"]
    # Chromium would otherwise scroll by itself, to make up for lines that come and go above.
    tab.evaluate("document.documentElement.style.overflowAnchor = 'none'; scrollTo(0, 300)")
    board.json("/controls/delay", {"host": "other.test", "seconds": 1})
    refreshed(tab)
    assert len(site.log) == count
    wait_until(
        lambda: board.json("/overview")["seconds"] - before < (time.monotonic() - began) / 2,
        every=0.3,
    )

    board.json("/controls/resume", {})

    expect(tab.locator("h1 .badge")).to_have_text("running")
    expect(tab.get_by_role("button", name="Pause")).to_be_focused()
    refreshed(tab)
    assert tab.evaluate("scrollY") == 300
    wait_until(lambda: len(site.log) > count)
    process.interrupt()
    expect(tab.locator(".why").first).to_contain_text("The crawl is paused, and incomplete")
    expect(tab.locator("h1 .badge")).to_have_text("paused")


def test_a_control_says_what_it_did_or_keeps_what_was_typed(serve, crawl, tab):
    site = serve({"/": links("/a", "/b", "/c")})
    crawl(site, max_pages=1, WEBCRAWL_SITEMAPS=False)
    board = Dashboard(crawl)
    tab.goto(board.url + "/controls")
    field, notice = tab.get_by_label("Host to block"), tab.get_by_role("status")

    def send(text):
        field.fill(text)
        with tab.expect_navigation():
            field.press("Enter")

    tab.set_viewport_size({"width": 700, "height": 400})
    field.scroll_into_view_if_needed()
    send("/calendar/")
    expect(notice).to_be_in_viewport()
    expect(field).to_be_in_viewport()
    expect(notice).to_contain_text("by a pattern")
    expect(field).to_have_value("/calendar/")
    board.json("/controls/block", {"pattern": "/b$"})
    field.focus()
    expect(tab.locator("code")).to_have_text("/b$")  # The page follows, though it has the focus.
    expect(field).to_have_value("/calendar/")
    expect(field).to_be_focused()

    send(f".{site.host}:{site.port}")
    expect(notice).to_contain_text("holds back 3 queued URLs")
    expect(notice).to_contain_text("--max-pages=none")
    seeds = {"seeds": f"{site.url('/x')}, {site.url('/y')}"}
    assert "Added 2 seeds" in board.json("/controls/add", seeds)["message"]
    with crawl.store() as store:
        assert f"{site.url('/x')}\n{site.url('/y')}" in store.crawl_state("controls").values()
