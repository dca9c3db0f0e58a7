"""Steering a crawl while it runs."""

import time

from tests.support.crawling import wait_until
from tests.support.site import article, links


def endless(serve):
    return serve(otherwise=lambda hit: article(hit.target, f"/{len(hit.target)}-{time.time_ns()}"))


def wait_for_silence(site):
    wait_until(lambda: time.monotonic() - site.log[-1].arrived > 1)
    return len(site.log)


def test_every_worker_follows_and_a_restart_does_too(serve, new_crawl, redis_url):
    site, added = endless(serve), serve({"/": links("/a"), "/a": "a"})
    workers = [new_crawl(REDIS_URL=redis_url, crawl_id=f"id{site.port}") for _ in range(2)]
    processes = [worker.start(site, delay=0.05, WEBCRAWL_SITEMAPS=0) for worker in workers]
    wait_until(lambda: len(site.log) > 3 and all("To join it" in p.err for p in processes))

    assert "within seconds" in workers[0].webcrawl("pause").out
    count = wait_for_silence(site)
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
