"""The pages of the reports and of the audit, in a real Chromium."""

import csv
import io
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.audit.planted import a, page
from tests.support.crawling import Crawl
from tests.support.dashboard import Dashboard
from tests.support.site import Site, redirect
from webcrawl.dashboard.row_store import RowStore, View, write_rows

pytestmark = pytest.mark.xdist_group("dashboard")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    footer = a("/café", "Our menu") + '<img src="/lost.png" alt="Logo">'
    pages = {f"/{n:02}": page(f"p{n}", footer) for n in range(12)}
    pages["/twin"] = pages["/00"] + "<p>A postscript."
    home = page("home", "".join(map(a, [*pages, "/zoo", "/old", "http://outside.test/"])))
    site = Site({"/": home, **pages, "/old": redirect("/01", 301)})
    (crawl := Crawl(tmp_path_factory.mktemp("findings")))(site, assets=True)
    board = Dashboard(crawl)
    for path in ("/audit", "/reports/broken", "/reports/redirects", "/reports/duplicates"):
        board.ask(f"/api{path}")  # They are made side by side.
    yield SimpleNamespace(site=site, board=board)
    board.process.kill()
    site.stop()


def test_from_the_audits_summary_to_a_check_and_a_url(job, tab):
    tab.goto(job.board.url + "/audit")
    expect(tab.locator(".why")).to_contain_text("3 errors")
    tab.get_by_role("link", name="Broken link").click()
    tab.get_by_role("link", name="and 8 more").click()
    expect(tab.locator("main li")).to_have_count(13)
    tab.get_by_role("link", name=job.site.url("/11")).click()
    expect(tab.locator("section .severity-error + a")).to_have_text(["Broken link", "Broken image"])
    expect(tab.locator("section").first).to_contain_text("Our menu")

    tab.goto(f"{job.board.url}/url?url={quote(job.site.url('/lost.png'))}")
    expect(tab.locator("#in li")).to_have_count(13)


def test_a_report_is_filtered_sorted_opened_and_downloaded_as_shown(job, tab):
    tab.goto(job.board.url + "/reports/broken")
    expect(tab.locator("#rows")).to_contain_text("Our menu")
    for _ in range(2):
        with tab.expect_navigation():
            tab.locator("#rows th").get_by_text("URL").click()
    tab.get_by_role("searchbox").fill("/zoo")
    tab.keyboard.press("Enter")
    expect(tab.locator("#count")).to_have_text("1 of 3 rows has “/zoo”.")
    tab.get_by_role("searchbox").fill("an error")
    tab.keyboard.press("Enter")
    expect(tab.locator("#count")).to_contain_text("3 of 3")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download CSV").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text()))
    assert [row["url"].rpartition("/")[2] for row in rows] == ["zoo", "lost.png", "caf%C3%A9"]
    assert job.board.json(f"/reports/broken?q={quote('CAFÉ')}")["total"] == 1
    assert job.board.json("/reports/broken?q=None")["total"] == 0
    tab.get_by_role("link", name="and 5 more").first.click()
    expect(tab.locator("main li")).to_have_count(13)
    assert job.board.json("/reports/redirects")["rows"][0]["linked_from"] == [job.site.url()]


def test_two_duplicates_are_compared(job, tab):
    tab.goto(job.board.url + "/reports/duplicates")
    tab.get_by_role("link", name="Compare").click()
    expect(tab.locator("section .diff ins")).to_have_text(["A postscript."])


def test_a_phone_gets_large_links_and_a_chart_of_its_own(job, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(job.board.url)
    assert min(link.bounding_box()["height"] for link in tab.locator("header nav a").all()) >= 44
    assert "narrow" in tab.locator("#charts img").first.evaluate("image => image.currentSrc")


def test_a_filter_and_a_sort_cover_all_rows(tmp_path):
    rows = ({"n": n, "size": f"{n} to 0", "name": f"row {n}" if n else None} for n in range(10_500))
    write_rows(tmp_path / "rows", rows, "section")
    store = RowStore(tmp_path / "rows")
    assert [row["n"] for row in store.rows(View(text="ROW 10499"))] == [10_499]
    firsts = [next(store.rows(View(sort=sort)))["n"] for sort in ("-n", "-size", "name", "'\"")]
    assert firsts == [10_499, 10_499, 1, 0]
