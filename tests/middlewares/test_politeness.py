"""What the server's own log must show."""

import gzip
import json
from contextlib import closing
from itertools import pairwise

import pytest

from tests.support.crawling import wait_until
from tests.support.site import Raw, Reply, article, in_turn, links, plain, prose, redirect
from webcrawl import __version__
from webcrawl.frontier.sqlite.store import SqliteStore


def pages(count, **reply):
    targets = [f"/{n}" for n in range(count)]
    return {"/": links(*targets)} | {target: Reply(article(target), **reply) for target in targets}


def robots(*lines):
    return {"/robots.txt": plain("\n".join(["User-agent: *", *lines]))}


def test_robots_redirects_and_retries_all_keep_the_delay(serve, any_crawl):
    site = serve(
        {
            "/robots.txt": redirect("/rules.txt"),
            "/rules.txt": plain("User-agent: *\nDisallow: /no"),
            "/": links("/moved", "/flaky", "/no", "/to-no"),
            "/moved": redirect("/here"),
            "/to-no": redirect("/no/entry"),
            "/here": "here",
            "/flaky": in_turn(Reply(status=500), Raw(b""), "well again"),
        }
    )
    any_crawl(site, delay=0.3, host_concurrency=8)
    assert min(site.gaps) >= 0.3
    assert not [target for target in site.asked if target.startswith("/no")]
    assert any_crawl.fates(site)["/flaky"] == "stored"


def test_the_default_is_a_second_and_an_honest_name(serve, crawl):
    site = serve(pages(1))
    crawl(site, delay=None, WEBCRAWL_CONTACT="mailto:me@a.test")
    assert min(site.gaps) >= 1
    agents = {hit.headers["user-agent"] for hit in site.log}
    assert agents == {f"webcrawl/{__version__} (+mailto:me@a.test)"}


def test_sites_can_slow_us_down_but_not_speed_us_up(serve, crawl):
    slower = serve(pages(2) | robots("Crawl-delay: 0.8"))
    by_rate = serve(pages(2) | robots("Request-rate: 2/1s"))
    faster = serve(pages(2) | robots("Crawl-delay: 0.01"))
    sluggish = serve(pages(2) | {"/0": Reply("slow", after=0.3)})
    crawl(slower, by_rate, faster, sluggish, delay=0.2)
    assert min(slower.gaps) >= 0.8
    assert min(by_rate.gaps) >= 0.5
    assert min(faster.gaps) >= 0.2
    assert sluggish.gaps[sluggish.log.index(sluggish.hits("/0")[0])] >= 1.5


def test_concurrency_applies_only_where_no_delay_does(serve, any_crawl):
    free = serve(pages(12, until=lambda: free.most_at_once >= 4, after=0.1))
    delayed = serve(pages(4, after=0.1) | robots("Crawl-delay: 0.1"))
    any_crawl(free, delayed, host_concurrency=4)
    assert (free.most_at_once, delayed.most_at_once) == (4, 1)
    assert min(delayed.gaps) >= 0.1


def test_a_waiting_host_holds_no_download_slot(serve, crawl):
    slow, quick = serve(pages(1) | robots("Crawl-delay: 9000")), serve(pages(10))
    process = crawl.start(slow, quick, CONCURRENT_REQUESTS=1, WEBCRAWL_MAX_WAIT=10_000)
    wait_until(lambda: slow.log and len(quick.asked) == 11)
    process.interrupt()
    assert [hit.target for hit in slow.log] == ["/robots.txt"]


def test_retry_after_holds_the_whole_host(serve, any_crawl):
    busy = Reply(status=429, headers={"Retry-After": "2"})
    site = serve(pages(3) | {"/0": in_turn(busy, "fine")})
    any_crawl(site)
    assert site.gaps[site.log.index(site.hits("/0")[0])] >= 2
    assert set(any_crawl.fates(site).values()) == {"stored"}


@pytest.mark.parametrize("status", [429, 503])
def test_back_off_grows(serve, crawl, status):
    site = serve({"/": in_turn(*[Reply(status=status)] * 3, "fine")})
    crawl(site, WEBCRAWL_BACK_OFF=0.2)
    gaps = [after.arrived - before.answered for before, after in pairwise(site.hits("/"))]
    assert all(gap >= least for gap, least in zip(gaps, (0.2, 0.4, 0.8), strict=True))
    assert crawl.fates(site) == {"/": "stored"}


@pytest.mark.parametrize("failure", [Reply("<p>Down</p>", 503), Raw(b"")], ids=["503", "no answer"])
def test_nothing_is_fetched_while_robots_txt_fails(serve, crawl, failure):
    rules = plain("User-agent: *\nDisallow: /staff/")
    site = serve({"/robots.txt": in_turn(*[failure] * 5, rules), "/": links("/staff/a", "/open")})
    crawl(site, WEBCRAWL_BACK_OFF=0.02)
    assert [hit.target for hit in site.log[:6]] == ["/robots.txt"] * 6
    assert site.asked == ["/", "/open"]


@pytest.mark.parametrize("status", [401, 404])
def test_a_4xx_robots_txt_allows_all_whatever_its_body_says(serve, crawl, status):
    site = serve(pages(1) | {"/robots.txt": Reply("User-agent: *\nDisallow: /", status)})
    crawl(site)
    assert site.asked == ["/", "/0"]


def test_robots_txt_may_redirect_to_another_host(serve, any_crawl):
    keeper = serve(
        {"/": "x", "/rules": in_turn(Reply(status=503), plain("User-agent: *\nDisallow: /0"))}
    )
    site = serve(pages(2) | {"/robots.txt": redirect(keeper.url("/rules"))})
    any_crawl(site, keeper, delay=0.1)
    assert site.asked == ["/", "/1"]
    assert min(keeper.gaps) >= 0.1


def test_robots_txt_is_read_again_after_a_day(serve, crawl):
    site = serve(pages(2))
    crawl(site, max_pages=1)
    with closing(SqliteStore(crawl.path / "frontier.sqlite")) as store:
        name = f"robots {site.url('')}"
        read_at, *rules = json.loads(store.host_state(site.host)[name])
        store.set_host_state({site.host: {name: json.dumps([read_at - 24 * 3600, *rules])}})
    site.pages |= robots("Disallow: /1")
    crawl(max_pages="none")
    assert site.asked == ["/", "/0"]


def test_a_host_that_asks_for_too_long_a_wait_is_deferred_with_the_reason(serve, crawl):
    slow, other = serve(pages(1) | robots("Crawl-delay: 900")), serve(pages(1))
    assert "host_too_slow" in crawl(slow, other).err
    crawl()
    assert len(slow.log) == 1
    assert crawl.fates(slow) == {"/": "queued host_too_slow"}


DIRECTED = {
    "/": links("/noindex", "/nofollow", "/none", "/noarchive", "/ours", "/theirs", "/all")
    + '<a rel="external NOFOLLOW" href="/rel">sponsor</a>',
    "/noindex": '<meta name="robots" content="noindex"><title>SECRET</title>' + links("/1"),
    "/nofollow": '<meta name="robots" content="nofollow">' + links("/2"),
    "/none": Reply("<p>SECRET</p>" + links("/3"), headers={"X-Robots-Tag": "none"}),
    "/noarchive": '<meta name="robots" content="noarchive"><p>Text stays.</p><!-- SECRET -->',
    "/ours": Reply(b"SECRET", headers={"X-Robots-Tag": "webcrawl: noindex"}, type="image/png"),
    "/theirs": '<meta name="otherbot" content="none">' + links("/4"),
    "/all": '<meta name="robots" content="all">',
}


def test_directives(serve, crawl):
    site = serve(DIRECTED, otherwise=lambda hit: hit.target if len(hit.target) < 5 else None)
    crawl(site)
    assert {target: fate for target, fate in crawl.fates(site).items() if fate != "stored"} == {
        "/noindex": "noindex noindex",
        "/none": "noindex noindex",
        "/ours": "noindex noindex",
        "/noarchive": "stored noarchive",
        "/2": "refused robots_nofollow",
        "/3": "refused robots_nofollow",
        "/rel": "refused rel_nofollow",
    }
    assert {"/1", "/4"} <= set(site.asked)
    assert crawl.rows(site)["/noarchive"]["text"] == "Text stays."
    assert not crawl.holds("SECRET")
    assert crawl.query("SELECT url, text FROM links WHERE nofollow") == [
        (site.url("/rel"), "sponsor")
    ]

    crawl(WEBCRAWL_FOLLOW_NOFOLLOW=True)
    assert site.asked[-1] == "/rel"
    assert "/2" not in site.asked


def test_a_nofollow_link_does_not_hide_a_page_that_is_also_linked_plainly(serve, crawl):
    site = serve(
        {"/": '<a rel="nofollow" href="/b">b</a>' + links("/a"), "/a": links("/b"), "/b": "b"}
    )
    crawl(site)
    assert crawl.fates(site)["/b"] == "stored"


def test_on_ones_own_hosts_rules_are_recorded_and_not_obeyed(serve, crawl):
    site = serve(DIRECTED | robots("Disallow: /all", "Crawl-delay: 900"))
    crawl(site, own=site.host)
    fates = crawl.fates(site)
    assert (fates["/all"], fates["/noindex"]) == ("stored robots_txt", "stored noindex")
    assert {"/2", "/3", "/rel"} <= set(site.asked)


def test_naming_a_host_as_ones_own_later_fetches_what_it_withheld(serve, crawl):
    site = serve(DIRECTED)
    crawl(site)
    crawl(own=site.host)
    assert crawl.rows(site)["/noindex"]["title"] == "SECRET"
    assert b"SECRET" in crawl.response(site.url("/noarchive")).body


def test_an_error_page_can_say_noarchive_too(serve, crawl):
    site = serve(pages(1) | {"/0": Reply("SECRET", 404, {"X-Robots-Tag": "noarchive"})})
    crawl(site)
    assert crawl.fates(site)["/0"] == "http_error"
    assert not crawl.holds("SECRET")


def test_crawl_delay_counts_from_robots_txt_even_behind_a_redirect(serve, crawl):
    keeper = serve({"/": "x", "/rules": plain("User-agent: *\nCrawl-delay: 1.5")})
    site = serve({"/robots.txt": redirect(keeper.url("/rules")), "/": "home"})
    crawl(site, keeper)
    assert min(site.gaps) >= 1.5


def test_robots_txt_may_redirect_to_a_host_whose_budget_is_spent(serve, crawl):
    def moved(hit):
        wait_until(lambda: crawl.fates(spent).get("/") == "stored")
        with crawl.store() as store:
            wait_until(store.held)
        return redirect(spent.url("/robots.txt"), 301)

    spent = serve(pages(3) | robots("Disallow: /0"))
    site = serve(pages(2) | {"/robots.txt": moved})
    crawl(site, spent, WEBCRAWL_HOSTS={spent.host: {"max_pages": 1}})
    assert site.asked == ["/", "/1"]


def test_half_a_robots_txt_is_not_taken_for_the_whole(serve, crawl):
    packed = gzip.compress(f"# {prose(1)}\nUser-agent: *\nDisallow: /0".encode())
    half = Raw(b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + packed[:200])
    site = serve(pages(2) | {"/robots.txt": in_turn(half, robots("Disallow: /0")["/robots.txt"])})
    crawl(site)
    assert site.asked == ["/", "/1"]
