"""Accidents to a job's files lose no record, and the advice in each message works."""

import os
import shutil
import signal
import threading
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

from tests.support.crawling import scaled, wait_until
from tests.support.site import Reply, article, links, plain, prose, redirect
from tests.support.spells import CHALLENGE

NOINDEX = '<meta name="robots" content="noindex">'
# Without these capabilities, root is bound by a file's mode like anyone else.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
STOPS_ONCE = """
import os, pathlib, signal

def convert(content):
    if not (note := pathlib.Path("reader")).exists():
        note.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGSTOP)
    return '<a href="/after">on</a>'
"""


@pytest.fixture
def site(serve):
    pages = {f"/p{n}": Reply(article(n, f"/p{n}/more"), headers={"ETag": '"1"'}) for n in range(20)}
    more = {f"{target}/more": article(target) for target in pages}
    odd = {"/copy-of-p3": pages["/p3"], "/old": redirect("/new", 301), "/gone": None}
    odd |= {"/quiet": NOINDEX + links("/behind"), "/logo": '<img src="/a.png">'}
    home = links(*pages, *odd, "/private", "http://elsewhere.test/")
    site = serve({"/": home, **pages, **more, **odd, "/new": article("new")})
    site.pages |= {"/behind": article("behind"), "/listed": article("listed")}
    site.pages["/a.png"] = Reply(b"\x89PNG", type="image/png")
    site.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /private")
    sitemap = f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>"
    site.pages["/sitemap.xml"] = Reply(sitemap, type="application/xml")
    return site


def pages_of(crawl):
    kept = ("outcome", "status", "title", "text", "duplicate_of")
    return {url: [row[name] for name in kept] for url, row in crawl.rows().items()}


def record_ids(crawl):
    return {record.headers["WARC-Record-ID"] for record in crawl.records()}


def test_a_catalogue_from_an_older_copy_cuts_nothing(site, any_crawl):
    crawl, path = any_crawl, any_crawl.path / "catalogue.sqlite"
    crawl(site, max_pages=5)
    older = path.read_bytes()
    crawl(max_pages="none")
    pages, records = pages_of(crawl), record_ids(crawl)
    path.unlink()
    assert "Restore it from a copy" in crawl(status=2).err
    path.write_bytes(older)
    assert "older than the archive" in crawl.webcrawl("verify", status=1).out
    assert "outdated_catalogue" in crawl.warnings()
    site.log.clear()

    assert "finished and complete" in crawl().err

    assert record_ids(crawl) >= records
    assert pages_of(crawl) == pages
    assert site.asked == ["/quiet"]
    crawl.webcrawl("verify")


@pytest.mark.parametrize("accident", ["deleted", "overwritten"])
def test_rebuild_makes_a_lost_catalogue_from_the_archive(site, any_crawl, accident):
    crawl, path = any_crawl, any_crawl.path / "catalogue.sqlite"
    crawl(site, assets=1)
    site.pages["/p1/more"] = article("changed")
    crawl(refresh="all")
    pages, before = pages_of(crawl), crawl.rows(site)
    (crawl.path / "frontier.sqlite").unlink(missing_ok=True)
    path.unlink() if accident == "deleted" else path.write_text("rubbish" * 1000)
    assert "webcrawl rebuild" in crawl.webcrawl("verify", status=1).out
    site.log.clear()

    crawl.webcrawl("rebuild")

    assert site.log == []
    unarchived = {site.url("/quiet"), site.url("/private")}
    assert all(pages_of(crawl)[url] == pages[url] for url in pages.keys() - unarchived)
    rows = crawl.rows(site)
    assert [rows["/p7/more"][n] for n in ("depth", "parent", "fetched_at")] == [
        before["/p7/more"][n] for n in ("depth", "parent", "fetched_at")
    ]
    crawl.webcrawl("verify")
    assert "finished and complete" in crawl().err
    assert (site.asked, pages_of(crawl)) == (["/quiet"], pages)
    crawl(refresh="all")
    assert site.hits("/p5")[-1].headers["if-none-match"] == '"1"'


def test_records_that_were_never_committed_are_set_aside(site, crawl):
    crawl(site, max_pages=5)
    shutil.copytree(crawl.path, older := crawl.directory / "older")
    [path] = crawl.path.glob("warc/*")
    whole = path.read_bytes()
    (older / "warc" / path.name).write_bytes(whole + whole + whole[:50])
    shutil.rmtree(crawl.path)
    older.rename(crawl.path)
    crawl()
    assert path.read_bytes() == whole
    assert [one.read_bytes() for one in crawl.path.glob("set-aside/*")] == [whole + whole[:50]]


def test_a_damaged_record_costs_no_other(site, crawl):
    crawl(site)
    pages, [path] = pages_of(crawl), crawl.path.glob("warc/*")
    [(offset,)] = crawl.query("SELECT warc_offset FROM visits WHERE url = ?", site.url("/p5"))
    content = bytearray(path.read_bytes())
    content[offset + 3] ^= 4
    path.write_bytes(content)
    (crawl.path / "catalogue.sqlite").unlink()
    site.log.clear()
    crawl.webcrawl("rebuild")
    crawl()
    assert (sorted(site.asked), pages_of(crawl)) == (["/p5", "/quiet"], pages)
    assert path.read_bytes() == content


def test_a_repair_keeps_the_controls_and_the_challenges(site, any_crawl):
    site.pages["/p2"] = CHALLENGE
    any_crawl(site, max_pages=15)
    any_crawl.webcrawl("block", "--pattern", "/p19")
    (any_crawl.path / "catalogue.sqlite").unlink()
    any_crawl.webcrawl("rebuild")
    any_crawl(max_pages="none")
    assert any_crawl.warnings().keys() == {"blocked", "bot_challenge"}
    assert site.hits("/p19") == []


def test_the_bodies_of_a_lost_file_are_stored_again(site, any_crawl):
    site.pages["/p0"] = lambda hit: Reply(status=304) if "if-none-match" in hit.headers else first
    first = Reply(article("first"), headers={"ETag": '"1"'})
    any_crawl(site)
    stored = [url for url, row in any_crawl.rows().items() if row["outcome"] == "stored"]
    next(any_crawl.path.glob("warc/*")).unlink()
    assert "refresh=all" in any_crawl.webcrawl("verify", status=1).out

    any_crawl.paste(any_crawl.warnings()["lost_bodies"]["remedy"])

    records = any_crawl.records()
    assert {r.url for r in records if r.type == "response"} >= set(stored) - {site.url("/p3")}
    assert {r.headers["WARC-Refers-To"] for r in records} - {None} <= record_ids(any_crawl)
    assert any_crawl.warnings() == {}
    any_crawl.webcrawl("verify")


def test_a_body_that_is_stored_again_serves_a_copy_that_was_asked_for_earlier(serve, crawl):
    def first_answered_last(hit):
        # A run's first request may have the host to itself, and must then not wait for another.
        if next(turns) == 0 and other_has_come.wait(scaled(5)):
            wait_until(lambda: crawl.query(f"SELECT 1 FROM visits WHERE {is_new_copy}"))
        other_has_come.set()
        return article("same")

    turns, is_new_copy = count(), "run = 2 AND url LIKE '%/copy%'"
    other_has_come = threading.Event()
    site = serve(
        {"/": links("/copy1", "/copy2"), "/copy1": article("same"), "/copy2": article("same")}
    )
    crawl(site, host_concurrency=4)
    next(crawl.path.glob("warc/*")).unlink()
    site.pages["/copy1"] = site.pages["/copy2"] = first_answered_last
    crawl(refresh="all")
    assert crawl.warnings() == {}


@pytest.mark.parametrize("options", [{}, {"refresh": "all"}], ids=["resume", "refresh"])
def test_a_cut_body_is_fetched_whole_once_the_limit_allows(serve, any_crawl, options):
    file = Reply(prose(1, 2000), type="text/plain", headers={"ETag": '"1"'})
    site = serve({"/": links("/file"), "/file": file})
    any_crawl(site, DOWNLOAD_MAXSIZE=5000)
    any_crawl()
    any_crawl(DOWNLOAD_MAXSIZE=50_000, **options)
    assert Counter("if-none-match" in hit.headers for hit in site.hits("/file")) == {False: 2}
    assert any_crawl.rows(site)["/file"]["text"] == file.body
    assert any_crawl.warnings() == {}


def test_a_job_that_cannot_be_written_is_read(site, crawl):
    def run(*words, status=0):
        env = {"XDG_CACHE_HOME": str(crawl.directory / "cache")}
        command = ("webcrawl", words[0], crawl.path, *words[1:])
        return crawl.command(*command, env=env, under=UNPRIVILEGED).wait(status)

    crawl(site)
    for path in [crawl.path, *crawl.path.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    assert "finished and complete" in run("status").out
    assert site.url("/p7") in run("export").out
    assert site.url("/new") in run("search", prose("new", 1)).out
    assert "Sound" in run("verify").out
    assert "cannot be changed: permission denied" in run("retry", status=2).err
    crawl.path.chmod(0)
    for command in ("status", "export", "verify", "rebuild"):
        assert "cannot be read: permission denied" in run(command, status=2).err
    crawl.path.chmod(0o755)


def test_a_page_is_read_again_if_its_reader_was_stopped(serve, crawl):
    site = serve({"/": plain("text"), "/after": article("after")})
    (crawl.directory / "stops.py").write_text(STOPS_ONCE)
    converters, limit = {"text/plain": "stops.convert"}, scaled(3)
    running = crawl.start(site, WEBCRAWL_CONVERTERS=converters, WEBCRAWL_READ_TIMEOUT=limit)
    note = crawl.directory / "reader"
    wait_until(lambda: note.exists() and note.read_text())
    status = Path("/proc", note.read_text(), "status")
    wait_until(lambda: "ShdPnd:\t0000000000002000" in status.read_text())  # The alarm is pending.
    os.kill(int(note.read_text()), signal.SIGCONT)
    running.wait()
    assert crawl.fates(site) == {"/": "stored", "/after": "stored"}
