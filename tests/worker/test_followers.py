"""`workers=N`: several processes on one machine, as one job."""

import base64
import os
import signal
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest

from tests.support.crawling import scaled, wait_until
from tests.support.maze import maze, outcome
from tests.support.site import Reply, article, endless, links
from webcrawl.repository.job import Job


@pytest.fixture
def job(new_crawl, redis_url):
    """With one request at a time in each process, a request that is held keeps one busy."""
    return new_crawl(REDIS_URL=redis_url, workers=2, CONCURRENT_REQUESTS=1)


def followers_of(process):
    children = psutil.Process(process.popen.pid).children()
    return [child for child in children if "webcrawl.cli.follower" in child.cmdline()]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def writers(job):
    return {path.name.split("-")[1] for path in job.path.glob("warc/*")}


def until_both_have_stored(job):
    """Return a page that holds one process up, until the follower has stored a page or soon will.

    If the follower itself asks for it first, the leader shows that by going on meanwhile.
    """

    def visits():
        return job.query("SELECT count(*) FROM visits")[0][0]

    def answer(hit):
        enough = visits() + 10
        return Reply(
            article("slow"),
            until=lambda: any("." in name for name in writers(job)) or visits() >= enough,
        )

    return answer


def test_two_workers_make_the_job_that_one_makes(serve, job, new_crawl):
    sites = [serve(maze(30, salt=n // 2)) for n in range(4)]  # They are two pairs of copies.
    (alone := new_crawl())(*sites)
    for site in sites:
        site.log.clear()
    slow = serve({"/": until_both_have_stored(job)})

    done = job(slow, *sites, delay=0.05)

    assert done.err.count("The crawl is") == done.err.count("Starting crawl") == 1
    assert "Resuming" not in done.err
    assert len(writers(job)) == 2
    assert outcome(job.rows(), sites) == outcome(alone.rows())
    assert min(gap for site in sites for gap in site.gaps) >= 0.05
    assert "Not checked" not in job.webcrawl("verify").out
    merged = new_crawl()
    merged.command("webcrawl", "merge", job.path, "--into", merged.path).wait()
    merged()
    assert outcome(merged.rows(), sites) == outcome(alone.rows())


def test_copies_that_two_workers_store_at_one_moment_are_merged(serve, job):
    both = threading.Barrier(2)

    def together(hit):
        both.wait()
        return article("the same")

    job(serve({"/": together}), serve({"/": together}))
    assert sorted(job.fates().values()) == ["duplicate exact_copy", "stored"]
    job.webcrawl("verify")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_one_signal_stops_all_and_a_resume_loses_nothing(serve, job, new_crawl, how):
    sites = [serve(maze(30, salt=n)) for n in range(2)]
    (alone := new_crawl())(*sites)
    for site in sites:
        site.hold_after(8)
    process = job.start(*sites, WEBCRAWL_LEASE_TIME=10_000, DOWNLOAD_TIMEOUT=10_000)
    wait_until(lambda: all(site.is_holding for site in sites))
    [follower] = followers_of(process)

    process.popen.send_signal(how)
    if how == signal.SIGINT:
        assert process.wait().err.count("The crawl is paused") == 1
        assert is_gone(follower)
    wait_until(lambda: is_gone(follower))
    for site in sites:
        site.release()

    assert "Workers" not in job(workers=1).err  # It need not wait for the follower's lease.
    assert outcome(job.rows()) == outcome(alone.rows())
    job.webcrawl("verify")


def test_the_leader_takes_over_from_a_follower_that_is_killed(serve, job):
    sites = [serve(maze(20, salt=n)) for n in range(2)]
    for site in sites:
        site.hold_after(6)
    process = job.start(*sites, WEBCRAWL_LEASE_TIME=scaled(4))
    wait_until(lambda: all(site.is_holding for site in sites))
    os.kill(followers_of(process)[0].pid, signal.SIGKILL)
    for site in sites:
        site.release()

    assert "Process 2 was ended by SIGKILL" in process.wait().err
    assert "finished and complete" in process.err
    job.webcrawl("verify")


def test_a_follower_has_the_leaders_options_and_secrets_and_shows_none(serve, job):
    login = f"Basic {base64.b64encode(b'owl:hoot').decode()}"
    site = serve(otherwise=endless(until=lambda: len(writers(job)) == 2))
    slow = serve({"/": until_both_have_stored(job)})
    seed = site.url().replace("//", "//owl:hoot@")

    process = job.start(slow, seed, deny="never", WEBCRAWL_OPTIONS={"deny": "."}, delay=0.05)
    wait_until(lambda: followers_of(process))
    assert "hoot" not in str(followers_of(process)[0].cmdline())
    process.wait()

    assert {hit.headers.get("authorization") for hit in site.log} == {login}
    assert "refused denied" not in job.fates().values()
    assert not job.holds("hoot")


@pytest.mark.parametrize(
    ("given", "advice"),
    [({"REDIS_URL": None}, "needs Redis"), ({"FEEDS": {"a.jsonl": {"format": "jl"}}}, "same feed")],
)
def test_workers_that_cannot_be_one_job(serve, job, given, advice):
    site = serve({"/": article("home")})
    assert advice in job(site, status=2, **given).err
    assert site.log == []
    assert not job.path.exists()


def test_a_lost_catalogue_is_read_back_from_the_files_of_several_processes(serve, crawl):
    pages = {f"/{n}": article(min(n, 5), f"/{n + 1}" if n < 5 else "/6") for n in range(7)}
    site = serve(pages)
    crawl(site.url("/0"), WEBCRAWL_WARC_SIZE=1, delay=0.01)
    before = crawl.rows()
    for path in sorted(crawl.path.glob("warc/*"))[1::2]:
        writer, _, serial = path.name.rpartition("-")
        path.rename(path.with_name(f"{writer}.2-{serial}"))
    (crawl.path / "catalogue.sqlite").unlink()

    crawl.webcrawl("rebuild")

    assert crawl.rows() == before


SCRIPT = """
import sys
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.project import get_project_settings

settings = get_project_settings()
settings.setdict({"JOBDIR": "job", "REDIS_URL": sys.argv[1], "CONCURRENT_REQUESTS": 1})
settings.set("DEFAULT_REQUEST_HEADERS", {"X-From": "script"})
process = AsyncCrawlerProcess(settings)
process.crawl("site", seeds=" ".join(sys.argv[2:]), workers=2, delay=0.05)
process.start()
"""


def test_a_follower_has_the_settings_that_a_script_gave(serve, job, redis_url):
    site = serve(otherwise=endless(until=lambda: len(writers(job)) == 2))
    slow = serve({"/": until_both_have_stored(job)})
    job.command("python", "-c", SCRIPT, redis_url, slow.url(), site.url()).wait()
    assert {hit.headers.get("x-from") for hit in site.log} == {"script"}


def test_a_seed_that_is_added_meanwhile_stays_in_the_job(serve, job):
    added = [serve({"/": article(n)}) for n in range(3)]
    site = serve(otherwise=endless(until=lambda: all(one.asked for one in added)))
    process = job.start(serve({"/": until_both_have_stored(job)}), site, delay=0.05)
    wait_until(lambda: len(writers(job)) == 2)
    for one in added:
        job.webcrawl("add", one.url())
    process.wait()
    assert {one.url() for one in added} <= set(Job(job.path).manifest().seeds)


def test_a_copy_that_names_a_displaced_original_is_classified_again(serve, job):
    """One process can name an original at the moment at which another displaces it."""
    site = serve({"/": links("/a", "/bb", "/ccc")}, lambda hit: article("the same"))
    job(site, workers=1, WEBCRAWL_SITEMAPS=False)
    with closing(sqlite3.connect(job.path / "catalogue.sqlite")) as db, db:
        sql = "UPDATE urls SET duplicate_of = ? WHERE key = ?"
        db.execute(sql, (site.url("/bb"), site.url("/ccc")))

    job(workers=2)

    assert job.rows(site)["/ccc"]["duplicate_of"] == site.url("/a")
