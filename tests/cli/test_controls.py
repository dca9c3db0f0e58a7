"""The commands that control a crawl while it runs."""

import time

import pytest

from tests.support.changing import exported, report, sitemap
from tests.support.crawling import wait_until
from tests.support.site import Reply, article, links
from webcrawl.core.errors import UserError
from webcrawl.frontier import controls
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.results.controls import block, delay


def endless(serve):
    return serve(otherwise=lambda hit: article(hit.target, f"/{len(hit.target)}-{time.time_ns()}"))


def test_every_worker_follows_and_a_restart_does_too(serve, new_crawl, redis_url):
    site, added = endless(serve), serve({"/": links("/a"), "/a": "a"})
    workers = [new_crawl(REDIS_URL=redis_url, crawl_id=f"id{site.port}") for _ in range(2)]
    processes = [worker.start(site, delay=0.05, WEBCRAWL_SITEMAPS=0) for worker in workers]
    wait_until(lambda: len(site.log) > 3 and all("To join it" in p.err for p in processes))

    assert "within seconds" in workers[0].webcrawl("pause").out
    workers[0].wait_until_paused(*processes)
    count = len(site.log)
    processes[1].interrupt()
    restarted = workers[1].start()
    wait_until(lambda: "paused by its controls" in restarted.err)
    workers[1].webcrawl("delay", site.host, "0.4")
    workers[1].webcrawl("add", added.url())
    assert (len(site.log), added.log) == (count, [])

    workers[1].webcrawl("resume")
    wait_until(lambda: len(site.log) > count + 3 and added.asked == ["/", "/a"])
    assert min(site.gaps[count:]) >= 0.4
    workers[0].webcrawl("block", site.host)

    assert all("1 blocked" in process.wait().err for process in (processes[0], restarted))


def test_what_a_block_refused_is_fetched_when_it_is_lifted(serve, crawl):
    site = serve({"/": links("/a", "/forum/1"), "/a": "a", "/forum/1": "b"})
    crawl(site, max_pages=1)
    assert "No worker is running" in crawl.webcrawl("block", "--pattern", "/forum/").out
    crawl(max_pages="none")
    assert crawl.fates(site)["/forum/1"] == "refused blocked"
    assert "is not blocked" in crawl.webcrawl("unblock", "example.org", status=2).err
    assert "not a regular expression" in crawl.webcrawl("block", "--pattern", "(", status=2).err

    crawl.webcrawl("unblock", "--pattern", "/forum/")
    crawl()

    assert site.asked == ["/", "/a", "/forum/1"]


def test_a_block_puts_off_revisits_and_checks_and_loses_neither(serve, crawl):
    other = serve()
    site = serve({"/": links("/a"), "/a": "a"})
    crawl(site, check_links="on", WEBCRAWL_ALLOW_NETWORKS=other.address)
    site.pages |= {"/": links("/a", other.url("/lost")), "/a": "edited"}
    with crawl.store(write=True) as store:
        controls.block(store, "/(a|lost)$", is_pattern=True, blocked=True)
    crawl(refresh="all")
    assert "(blocked)" in crawl.webcrawl("report", "broken", "--fail", status=3).err

    crawl.webcrawl("unblock", "--pattern", "/(a|lost)$")
    crawl()

    assert (crawl.rows(site)["/a"]["text"], other.asked) == ("edited", ["/lost"])
    assert "Sound" in crawl.webcrawl("verify").out


def test_a_shorter_delay_ends_the_wait_but_not_a_retry_after(serve, any_crawl):
    site = serve({"/": Reply("", 302, {"Location": "/a", "Retry-After": "3"}), "/a": "a"})
    process = any_crawl.start(site, delay=1000, WEBCRAWL_SITEMAPS=0)
    wait_until(lambda: site.log)

    with any_crawl.store(write=True) as store:
        controls.set_delay(store, site.host, 0.5)
        wait_until(lambda: site.asked)
        controls.set_delay(store, site.host, 0)

    process.wait()
    assert site.asked == ["/", "/a"]
    assert site.gaps[-1] >= 3


def test_an_added_seed_is_as_good_as_one_given_at_the_start(serve, crawl):
    other = serve({"/": "home", "/deep": "deep", "/listed": "listed", "/i.png": "i"})
    other.pages["/sitemap.xml"] = sitemap(other, {"/listed": ""})
    site = serve({"/": links(other.url("/deep")) + f'<img src="{other.url("/i.png")}">'})
    crawl(site, assets="on", WEBCRAWL_ALLOW_NETWORKS=other.address)

    crawl.webcrawl("add", other.url())
    crawl()

    assert exported(crawl, other).keys() == {site.url(), "/", "/deep", "/listed"}
    assert [row["state"] for row in report(crawl, "seeds")] == ["ok", "ok"]


def test_a_block_covers_subdomains_and_the_www_twin():
    blocks = controls.Controls(hosts=("www.a.test", "b.test"))
    hosts = ("a.test", "www.a.test", "x.a.test", "x.b.test", "ab.test")
    assert [bool(blocks.block_at(host)) for host in hosts] == [True, True, False, True, False]


@pytest.mark.parametrize("typed", ["a,b", "/calendar/", "123", "http://a.test/news/", "a b", "*"])
def test_what_is_no_host_is_not_blocked(typed, tmp_path):
    store = SqliteStore(tmp_path / "frontier")
    with pytest.raises(UserError, match="cannot be used"):
        block(store, typed, is_pattern=False)
    assert controls.Controls.of(store).hosts == ()


def test_hosts_and_delays_as_people_type_them(tmp_path):
    store = SqliteStore(tmp_path / "frontier")
    for typed in (".a.test", "*.a.test", "HTTPS://A.test:8443/", "10.0.0.1", "[::1]:80"):
        assert "0 URLs" in block(store, typed, is_pattern=False)
    assert sorted(controls.Controls.of(store).hosts) == ["10.0.0.1", "[::1]", "a.test"]
    with pytest.raises(UserError, match="a day at most"):
        delay(store, "a.test", str(10**17))


def test_controls_outlast_a_lost_frontier_and_a_merge(serve, crawl, new_crawl):
    site = serve({"/": links("/a", "/b")}, lambda hit: article(hit.target))
    crawl(site, max_pages=1, WEBCRAWL_SITEMAPS=False)
    assert "holds back 1 of the 2" in crawl.webcrawl("block", "--pattern", "/b$").out
    crawl.webcrawl("delay", site.host, "0.01")
    crawl(max_pages="none")
    (crawl.path / "frontier.sqlite").unlink()
    crawl.webcrawl("rebuild")
    merged = new_crawl()
    merged.command("webcrawl", "merge", crawl.path, "--into", merged.path).wait()

    merged()

    assert site.asked == ["/", "/a"]
    assert f"{site.host} 0.01 s" in merged.webcrawl("status").out
    assert "frees 1 URL" in merged.webcrawl("unblock", "--pattern", "/b$").out
    assert "the URLs of a lifted block wait" in merged.webcrawl("status").out
