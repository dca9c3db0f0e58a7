"""These tests use the dashboard in a real Chromium, and through its API."""

import csv
import io
import json
import re
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.support.crawling import Crawl, wait_until
from tests.support.dashboard import Dashboard
from tests.support.site import Reply, Site, article, links, plain
from webcrawl.dashboard.safety import AccessControl
from webcrawl.dashboard.server import make_app
from webcrawl.repository.job import Job
from webcrawl.results.reports.registry import REPORTS

pytestmark = pytest.mark.xdist_group("dashboard")

TRICK = '"><img src=x onerror=alert(1)><script>alert(2)</script>\u202e'
WRITTEN = TRICK.replace("<", "&lt;")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    site = Site({f"/{n}": f"<title>Page {n}</title>{article(n)} lighthouse" for n in range(12)})
    site.pages["/trick"] = f"<title>={WRITTEN}</title><p>odd {WRITTEN}<a href=/0>{WRITTEN}</a><p>1"
    site.pages["/"] = links(*site.pages, "/copy", "/missing", "/no", "http://outside.test/")
    site.pages |= {"/copy": site.pages["/1"], "/robots.txt": plain("User-agent: *\nDisallow: /no")}
    results = [{"url": site.url("/unlinked"), "title": TRICK}, {"url": "javascript:alert(3)"}]
    engine = Site(otherwise=Reply(json.dumps({"results": results}), type="application/json"))
    (crawl := Crawl(tmp_path_factory.mktemp("dashboard")))(site, WEBCRAWL_READERS=1)
    site.pages["/trick"] += " and 2"
    crawl(refresh="all")
    board = Dashboard(crawl, "-s", f"WEBCRAWL_SEARXNG_URL={engine.url()}")
    yield SimpleNamespace(site=site, crawl=crawl, board=board)
    board.process.popen.terminate()
    board.process.wait()
    for server in (site, engine):
        server.stop()


def test_opening_a_result_counts_a_visit_and_lifts_it(job, tab):
    tab.goto(job.board.url + "/search")
    tab.get_by_label("Query").fill("lighthouses")
    tab.keyboard.press("Enter")
    expect(tab.locator("#results mark").first).to_have_text("lighthouse")
    tab.get_by_role("link", name="Next").click()
    title = (last := tab.locator("#results h2 a").last).inner_text()

    last.click()

    expect(tab).to_have_url(job.site.url(f"/{title.split()[1]}"))
    tab.goto(job.board.url + "/visited")
    expect(tab.get_by_role("heading", level=2)).to_have_text(f"1. {job.site.host} 1 visit")
    tab.goto(job.board.url + "/search?q=lighthouse")
    expect(tab.locator("#results h2").first).to_have_text(title)
    tab.locator("#results h2 a").first.click()
    wait_until(lambda: job.board.json("/visited")["sites"][0]["visits"] == 2)
    assert job.board.ask("/api/visit", {"url": "http://elsewhere.test/"}).status == 404


def test_crawled_text_stays_text_and_fits_a_narrow_screen(job, tab):
    job.board.json("/search")
    tab.set_viewport_size({"width": 360, "height": 700})
    trick = f"/url?url={quote(job.site.url('/trick'))}"
    for path in (trick, "/reports/changes", "/search?q=odd"):
        tab.goto(job.board.url + path)
        expect(tab.locator("main")).to_contain_text(TRICK.replace("\u202e", "\\u202e"))
        assert tab.locator("main img, main script").count() == 0
    tab.get_by_role("button", name="Add as a seed").click()
    expect(tab.locator(".notice.done")).to_contain_text("Added 1 seed")
    assert job.board.json("/controls")["waiting_seeds"] == 1
    for path in (
        "/",
        "/hosts",
        f"/hosts/{job.site.host}",
        trick,
        "/controls",
        "/reports",
        "/audit",
    ):
        assert tab.goto(job.board.url + path).status == 200
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_the_api(job):
    board, site = job.board, job.site
    overview = board.json("/overview")
    assert overview["outcomes"] == {"stored": 14, "duplicate": 1, "http_error": 1, "refused": 2}
    assert overview["timeline"][-1]["pages"] == 2 * overview["pages"] == 32
    [host] = board.json("/hosts")["rows"]
    assert (host["host"], host["errors"], host["forbids"]) == (site.host, 2, 1)
    board.json("/search")
    page = board.json(f"/url?url={quote(site.url('/trick'))}")
    assert (page["diff"], page["links_in"]) == ("@@ line 3\n-1\n+1 and 2", [site.url()])
    assert [visit["change"] for visit in page["visits"]] == ["changed", "new"]
    assert board.json(f"/url?url={quote(site.url('/1'))}")["duplicates"] == [site.url("/copy")]

    families = text_string_to_metric_families(board.ask("/metrics").read().decode())
    samples = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert (samples["webcrawl_pages_total",], samples["webcrawl_refused", "robots_txt"]) == (16, 1)


def test_warnings_show_in_the_overview_and_the_metrics(serve, crawl):
    site = serve({"/": article("home", "/<b>"), "/%3Cb%3E": Reply("Oops", 500)})
    crawl(site, RETRY_TIMES=0)
    board = Dashboard(crawl)
    try:
        assert board.json("/overview")["warnings"] == list(crawl.warnings().values())
        assert b"--reason failures &amp;&amp; webcrawl crawl" in board.ask("/").read()
        assert b'webcrawl_warnings{name="failures"} 1.0' in board.ask("/metrics").read()
    finally:
        board.process.kill()


def test_every_endpoint_that_a_template_names_exists(job):
    app = make_app(Job(job.crawl.path), {}, AccessControl(None, []))
    templates = app.jinja_env
    sources = [templates.loader.get_source(templates, n)[0] for n in templates.list_templates()]
    named = set(re.findall(r"""url_for\(["']([\w.]+)""", "".join(sources)))
    assert named
    assert named <= app.view_functions.keys()


def test_every_report_is_shown_sorted_and_downloaded(job):
    board, names = job.board, list(REPORTS)
    for name in names:  # Asking for all first lets them be made side by side.
        board.ask(f"/api/reports/{name}")
    for name in names:
        assert board.json(f"/reports/{name}")["problem"] is None
        assert board.ask(f"/reports/{name}").status == 200
    for path in ("/reports/graph.svg", "/reports/orders.svg?dark", "/reports/host-graph.svg"):
        assert b"<svg" in board.ask(path).read()
    assert b"<svg" in board.ask("/charts/bytes.svg").read()

    assert board.json("/reports/rank?sort=-out_degree")["rows"][0]["url"] == job.site.url()
    assert board.json("/reports/refused?q=ROBOTS")["total"] == 1
    assert len(json.load(board.ask("/reports/rank.json"))) == 14
    [row] = csv.DictReader(io.StringIO(board.ask("/reports/changes.csv").read().decode()))
    assert row["title"].startswith("'=")


def test_strangers_pages_can_neither_read_nor_control(job):
    board = job.board
    assert "default-src 'none'" in board.ask("/").headers["Content-Security-Policy"]
    assert board.ask("/api/overview", Host="rebound.test").status == 421
    assert board.ask("/api/controls/pause", {}, Origin="http://other.test").status == 403
    assert board.ask("/controls/pause", b"secret=guess").status == 403
    assert board.ask("/controls/pause").status == 405
    assert (
        board.ask("/api/controls/pause", b"{", **{"Content-Type": "application/json"}).status == 400
    )
    for action, body in (("block", {"host": None}), ("delay", {"host": "a.test"})):
        assert board.ask(f"/api/controls/{action}", body).status == 400
    assert board.json("/controls")["paused"] is False
    assert b"as no URL" in board.ask("/api/controls/add", {"seeds": __file__}).read()


def test_a_token_is_needed_beyond_loopback_and_guards_everything(job, tab):
    assert "Give a token" in job.crawl.webcrawl("serve", "--host", "0.0.0.0", status=2).err
    board = Dashboard(job.crawl, "--token", "sesame")
    try:
        assert {board.ask(path).status for path in ("/", "/metrics", "/api/overview")} == {401}
        assert board.ask("/metrics", Authorization="Bearer sesame").status == 200
        tab.goto(board.url + "/hosts?q=127")
        for token in ("wrong", "sesame"):
            tab.get_by_label("token").fill(token)
            with tab.expect_navigation():
                tab.keyboard.press("Enter")
        expect(tab).to_have_url(board.url + "/hosts?q=127")

        tab.goto(board.url + "/controls")
        board.process.kill()
        expect(tab.locator("#offline")).to_be_visible()
        board = Dashboard(job.crawl, "--token", "sesame", "--port", board.url.rpartition(":")[2])
        expect(tab.locator("#logged-out")).to_be_visible()
        tab.get_by_role("button", name="Pause").click()
        expect(tab.get_by_role("alert")).to_contain_text("that was not done")
        tab.get_by_label("token").fill("sesame")
        tab.keyboard.press("Enter")
        expect(tab.locator("h1")).to_have_text("Controls")

        tab.get_by_role("button", name="Log out").click()
        expect(tab.locator("h1")).to_have_text("Log in")
        assert tab.goto(board.url + "/hosts").status == 401
    finally:
        board.process.kill()
