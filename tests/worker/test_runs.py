"""Runs of revisits: when they begin and end, and which pages they take."""

import itertools
import signal
import threading
from datetime import UTC, datetime

import pytest

from tests.support.changing import AT_ONCE, changes, report, rerun, sitemap, tagged
from tests.support.crashing import crash_after
from tests.support.crawling import wait_until
from tests.support.site import NO_ANSWER, Reply, article, links, plain


def small_site(serve, count):
    pages = {f"/{n}": article(n) for n in range(count)}
    return serve({"/": links(*pages), **pages})


def now():
    return datetime.now(UTC).isoformat()


def test_an_interrupted_run_resumes_and_a_finished_one_is_not_repeated(serve, any_crawl):
    def stalling(page):
        return lambda hit: NO_ANSWER if len(site.asked) == 11 else page

    site = small_site(serve, 40)
    any_crawl(site, host_concurrency=8)
    assert rerun(any_crawl, site, refresh="due") == []
    edited = site.pages | {f"/{n}": article(f"new {n}") for n in range(40)}
    site.pages = {target: stalling(page) for target, page in edited.items()}

    process = any_crawl.start(refresh="all", host_concurrency=1)
    wait_until(lambda: len(site.asked) == 11)
    any_crawl.settle()
    process.kill()
    settled = site.asked[:10]
    any_crawl(status=-signal.SIGKILL, **crash_after("index", 1))
    assert "3 (refresh=all, finished)" in any_crawl().err

    assert set(site.asked) == set(site.pages)
    assert [len(site.hits(target)) for target in settled] == [1] * 10
    assert changes(any_crawl, site) == {f"/{n}": "changed" for n in range(40)}
    assert rerun(any_crawl, site) == []


def test_a_run_can_be_called_off_and_each_has_its_own_budget(serve, crawl):
    site = small_site(serve, 30)
    crawl(site)
    assert 0 < len(rerun(crawl, site, refresh="all", max_bytes="8kB")) < 15
    assert rerun(crawl, site) == []
    assert 0 < len(rerun(crawl, site, refresh="due")) < 15  # what the last one had left

    assert rerun(crawl, site, refresh="off") == []

    assert "finished and complete" in crawl.webcrawl("status").out


@pytest.mark.parametrize("budget", ["max_pages", "max_pages_per_host"])
def test_a_spent_page_budget_holds_back_only_new_pages(serve, any_crawl, budget):
    site = small_site(serve, 10)
    any_crawl(site, **{budget: 4})
    known = sorted(site.asked)

    assert rerun(any_crawl, site, refresh="all") == known

    assert "finished): 4 unchanged" in any_crawl.webcrawl("status").out


@pytest.mark.parametrize(("store", "share"), [("sqlite", 0.25), ("redis", 0.8)])
def test_the_two_queues_share_the_turns_and_keep_the_delay(
    serve, new_crawl, redis_url, store, share
):
    site = small_site(serve, 120)
    crawl = new_crawl(REDIS_URL=redis_url) if store == "redis" else new_crawl()
    crawl(site, max_pages=60)
    known = set(site.asked)

    rerun(crawl, site, refresh="all", max_pages="none", delay=0.01, WEBCRAWL_REFRESH_SHARE=share)

    assert sorted(site.asked) == sorted(site.pages)
    assert sum(target in known for target in site.asked[:60]) / 60 == pytest.approx(share, abs=0.07)
    assert min(site.gaps) >= 0.01


def test_lastmod_and_feeds_bring_visits_forward_until_they_prove_idle(serve, any_crawl):
    def feed(date):
        item = f"<item><link>{site.url('/1')}</link><pubDate>{date}</pubDate></item>"
        return plain(f"<rss><channel>{item}</channel></rss>")

    site = small_site(serve, 40)
    dates = {f"/{n}": "2020-01-01" for n in range(40)}
    site.pages |= {"/sitemap.xml": sitemap(site, dates), "/feed": feed("1 Jan 2020 00:00 GMT")}
    site.pages["/"] += links("/feed")
    any_crawl(site, **AT_ONCE)
    site.pages |= {"/0": article("edited"), "/1": article("posted"), "/late": article("late")}
    site.pages["/sitemap.xml"] = sitemap(site, dates | {"/0": now(), "/late": now()})
    site.pages["/feed"] = feed(now())

    assert rerun(any_crawl, site, refresh="due") == ["/0", "/1", "/feed", "/late"]

    site.pages["/sitemap.xml"] = sitemap(site, dict.fromkeys(dates, now()))
    assert 5 < len(rerun(any_crawl, site, refresh="due")) < 15
    site.pages["/sitemap.xml"] = sitemap(site, dict.fromkeys(dates, now()))
    assert rerun(any_crawl, site, refresh="due") == ["/feed"]


def test_each_run_reads_robots_txt_again(serve, any_crawl):
    site, closed = small_site(serve, 2), small_site(serve, 1)
    site.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /0")
    closed.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /")
    any_crawl(site, closed)
    site.pages["/robots.txt"], closed.pages["/robots.txt"] = (
        plain("User-agent: *\nDisallow: /1"),
        None,
    )

    assert rerun(any_crawl, site, refresh="all") == ["/", "/0"]

    assert closed.asked == ["/", "/0"]


def test_a_continuous_run_favours_what_changes_and_survives_a_kill(serve, any_crawl):
    versions, visitors = itertools.count(), itertools.count()
    pages = {"/fast": lambda hit: article(next(versions)), "/still": tagged(article("still"))}
    pages["/counter"] = lambda hit: f"{article('counter')}<p>Seen {next(visitors)} times</p>"
    site = serve({"/": links(*pages), **pages})
    short = {"WEBCRAWL_MIN_INTERVAL": 0.1, "WEBCRAWL_MAX_INTERVAL": 5, "WEBCRAWL_MAX_AGE": 0.1}
    process = any_crawl.start(site, refresh="continuous", **short)
    sql = "SELECT change FROM visits WHERE url = ? ORDER BY id"
    wait_until(lambda: site.asked and len(any_crawl.query(sql, site.url("/counter"))) > 5)
    process.kill()
    logged, before = any_crawl.query("SELECT * FROM visits"), len(site.hits("/fast"))
    site.pages["/"] += links("/later")

    process = any_crawl.start()
    wait_until(lambda: len(site.hits("/fast")) > before + 12 and site.hits("/later"))
    wait_until(lambda: len(site.hits("/fast")) > 1.4 * len(site.hits("/still")))
    assert "Run 1 is paused" in process.interrupt().err

    assert any_crawl.query("SELECT * FROM visits")[: len(logged)] == logged
    assert all("if-none-match" in hit.headers for hit in site.hits("/still")[1:])
    seen = [change for (change,) in any_crawl.query(sql, site.url("/counter"))]
    assert (seen[:4], set(seen[5:])) == (["new", *["changed"] * 3], {"unchanged"})
    story = any_crawl.webcrawl("explain", site.url("/fast")).out
    assert all(words in story for words in ("run 1: changed", "changes a day", "next visit"))


def test_a_continuous_run_comes_back_to_a_host_that_it_set_aside(serve, crawl):
    site = small_site(serve, 2)
    short = {"WEBCRAWL_MIN_INTERVAL": 0.1, "WEBCRAWL_MAX_INTERVAL": 0.2, "WEBCRAWL_PATIENCE": 0.6}
    process = crawl.start(site, refresh="continuous", WEBCRAWL_BACK_OFF=0.05, **short)
    wait_until(lambda: len(site.hits("/1")) > 1)
    site.stop()
    wait_until(lambda: "set aside" in process.err)
    site.log.clear()
    site.start()

    wait_until(lambda: set(site.asked) == set(site.pages))

    wait_until(lambda: set(crawl.fates(site).values()) == {"stored"})


def test_a_fleet_shares_a_run(serve, new_crawl, redis_url):
    site = small_site(serve, 60)
    workers = [new_crawl(REDIS_URL=redis_url, crawl_id=f"id{site.port}") for _ in range(3)]
    workers[0](site)
    site.log.clear()
    may_answer = threading.Event()
    site.pages["/"] = Reply(site.pages["/"], until=may_answer.is_set)
    processes = [worker.start(site, refresh="all", delay=0.01) for worker in workers[:2]]
    wait_until(lambda: site.hits("/") and all("Run 2" in process.err for process in processes))
    assert "is in run 2" in workers[2](site, refresh="due", status=2).err
    may_answer.set()

    assert all("2 (refresh=all, finished)" in process.wait().err for process in processes)
    assert sorted(site.asked) == sorted(site.pages)
    assert site.most_at_once == 1


def test_a_budget_goes_to_the_pages_that_others_link_to(serve, any_crawl):
    pages = {f"/{n}": article(n, "/hub") for n in range(20)}
    site = serve({"/": links(*pages), "/hub": article("hub"), **pages})
    any_crawl(site)
    [_, as_set, needed] = report(any_crawl, "freshness", "--target", "0.8")
    assert needed["freshness"] == pytest.approx(0.8)
    assert needed["fetches_a_day"] > as_set["fetches_a_day"] > 0

    any_crawl(refresh="due", WEBCRAWL_REFRESH_BUDGET=40)

    def next_visit(target):
        return any_crawl.webcrawl("explain", site.url(target)).out.partition("next visit")[2]

    assert next_visit("/hub") < next_visit("/1")
    assert report(any_crawl, "freshness")[1]["fetches_a_day"] == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"refresh": "al"}, "Did you mean all?"),
        ({"WEBCRAWL_MIN_INTERVAL": "60d"}, "is longer than WEBCRAWL_MAX_INTERVAL"),
        ({"WEBCRAWL_MAX_AGE": "1d", "WEBCRAWL_REFRESH_BUDGET": 5}, "not both"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(serve, crawl, options, message):
    assert message in crawl(serve(), status=2, **options).err
    assert not crawl.path.exists()
