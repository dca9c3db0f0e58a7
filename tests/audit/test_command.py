"""`webcrawl audit` as a step in CI: its formats, its exit statuses, and what it may leave out."""

import csv
import io
import json
import os
from contextlib import closing
from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.audit.planted import a, page
from tests.support.crawling import Crawl
from tests.support.site import Reply, Site, plain
from webcrawl.repository.job import Job
from webcrawl.results.audit import examination, run
from webcrawl.results.query import Query

pytestmark = pytest.mark.xdist_group("audit")

TRICK = '=1+1 <script>alert("x")</script> \u202e \ufffe'


def shop(*more):
    """Return eight pages whose template has a dead link and lacks a description."""
    footer = a("/terms?v=1", TRICK.replace("<", "&lt;")) + "".join(map(a, more))
    pages = {f"/{n}": page(f"p{n}", footer, description="") for n in range(8)}
    return pages | {"/": page("home", "".join(map(a, pages)))}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    site = Site(shop())
    (crawl := Crawl(tmp_path_factory.mktemp("audit")))(site, audit=True)
    site.stop()
    return crawl, site


def audit(crawl, *flags, status=0):
    """Return the rows, apart from those that depend on how busy the machine is."""
    rows = json.loads(crawl.webcrawl("audit", "--format=json", *flags, status=status).out)
    return [row for row in rows if row["check"] != "slow_page"]


def test_a_fault_in_a_template_is_shown_once_with_its_pages(job):
    crawl, site = job
    dead, undescribed = audit(crawl, "--fail-on=error", status=1)
    pages = [site.url(f"/{n}") for n in range(8)]
    assert [page["url"] for page in dead["pages"]] == pages
    assert ([page["url"] for page in undescribed["pages"]], undescribed["shared"]) == (pages, True)
    assert "and 3 more: see --check broken_link" in crawl.webcrawl("audit").out
    assert site.url("/7") in crawl.webcrawl("audit", "--check=broken_link").out


def test_crawled_text_stays_text_in_every_format(job):
    crawl, site = job
    shown = TRICK.replace("\u202e", "\\u202e")
    assert shown in crawl.webcrawl("audit").out
    row = next(csv.DictReader(io.StringIO(crawl.webcrawl("audit", "--format=csv").out)))
    assert (row["url"], row["pages"].count(shown)) == (site.url("/terms?v=1"), 8)

    crawl.webcrawl("audit", "-o", "audit.html")
    report = LexborHTMLParser((crawl.directory / "audit.html").read_text())
    assert report.css("script, link, img, [src]") == []
    assert [node.text() for node in report.css("#broken_link q")] == [shown] * 8

    suites = ElementTree.fromstring(crawl.webcrawl("audit", "--format=junit").bytes)
    assert [case.get("classname") for case in suites.findall(".//failure/..")] == ["broken_link"]
    assert suites.find("*[@name='missing_description']").get("skipped") == "1"


def test_an_ignore_file(job):
    crawl, site = job
    rules = f"# Known\r\nbroken_link {site.url('/terms?v=1')}  # Legal has it\r\n\r\n/never/\r\n"
    (crawl.directory / "known.txt").write_text(rules, "utf-16")
    done = crawl.webcrawl("audit", "--ignore-file=known.txt", "--fail-on=error")
    assert "Ignored: findings at 1 URL." in done.err
    assert "known.txt, line 4, ignored nothing." in done.err
    assert audit(crawl, "--ignore=terms", "--ignore=missing_description") == []
    for rule, cause in (("missing_titel", "mean missing_title"), ("(", "not a regular expression")):
        assert cause in crawl.webcrawl("audit", "--ignore", rule, status=2).err


def test_only_new_findings_fail_beside_a_baseline_from_another_port(job, serve, crawl):
    job[0].webcrawl("audit", "-o", baseline := crawl.directory / "baseline.json")
    crawl(site := serve(shop("/new")), audit=True)
    [new] = audit(crawl, "--baseline", baseline, "--fail-on=warning", status=1)
    assert new["url"] == site.url("/new")
    assert audit(job[0], "--baseline", baseline, "--fail-on=warning") == []
    assert (
        "To renew" in crawl.webcrawl("audit", "--baseline", baseline, "-o", baseline, status=2).err
    )
    assert "is not a baseline" in crawl.webcrawl("audit", "--baseline", __file__, status=2).err


def test_an_incomplete_crawl_never_passes(serve, crawl):
    crawl(serve({"/": page("home", a("/a")), "/a": page("a")}), max_pages=1)
    rows = audit(crawl, "--fail-on=error", status=3)
    assert [row["check"] for row in rows] == ["incomplete_crawl", "not_checked", "not_checked"]
    (crawl.directory / "baseline.json").write_text(json.dumps(rows))
    evasions = ["--baseline=baseline.json", "--ignore=.", "--check=orphan", "--fail-on=error"]
    assert [row["check"] for row in audit(crawl, *evasions, status=3)] == ["incomplete_crawl"]

    crawl(max_pages="none", audit=True)

    assert audit(crawl, "--fail-on=warning") == []


def test_several_processes_find_the_same(job, monkeypatch, tmp_path):
    monkeypatch.setattr(examination, "MANY_PAGES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with closing(Query(Job(job[0].path), form="json", output=tmp_path / "rows")) as query:
        run.audit(query)
    assert (tmp_path / "rows").read_text() == job[0].webcrawl("audit", "--format=json").out


def test_pages_that_were_not_seen_whole_make_the_audit_incomplete(serve, crawl):
    pages = {"/long": page("long", "<!---->" * 2000 + a("/lost")), "/busy": Reply("Later", 429)}
    pages["/app"] = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
    site = serve({"/": page("home", "".join(map(a, pages))), **pages, "/app.js": plain("")})
    crawl(site, audit=True, DOWNLOAD_MAXSIZE=8000, RETRY_TIMES=0, WEBCRAWL_BACK_OFF=0.01)
    rows = audit(crawl, "--fail-on=error", status=3)
    assert {row["url"] for row in rows if row["severity"] == "error"} == {*map(site.url, pages)}


def test_the_usual_sitemap_is_missed_only_if_robots_txt_names_it(serve, crawl):
    site = serve({"/": page("home")})
    site.pages["/robots.txt"] = plain(f"Sitemap: {site.url('/sitemap.xml')}\r\n")
    crawl(site, audit=True)
    assert [row["check"] for row in audit(crawl)] == ["sitemap_broken"]
