"""Workers that share a crawl through Redis."""

import json
import re
import shutil
import signal
import threading
import time

import pytest
import redis

from tests.support.crashing import SMALL_COMMITS
from tests.support.crawling import scaled, wait_until
from tests.support.maze import maze, outcome
from tests.support.servers import installed
from tests.support.site import Reply, article, endless, in_turn, links


@pytest.fixture
def server(own_redis):
    return own_redis("--appendfsync", "always")  # or a kill on a busy disk would also roll it back


@pytest.fixture
def worker(new_crawl, server):
    return lambda **more: new_crawl(REDIS_URL=server.url, crawl_id="fleet", **more)


@pytest.fixture
def merged(new_crawl):
    def merge(*workers):
        job.command("webcrawl", "merge", *(w.path for w in workers), "--into", job.path).wait()
        assert "Sound" in job.webcrawl("verify").out
        return job

    job = new_crawl()
    return merge


def have_joined(processes):
    return processes and all("To join it" in process.err for process in processes)


def test_three_workers_one_killed_and_redis_restarted(serve, new_crawl, worker, server, merged):
    sites = [serve(maze(60, salt=n // 2)) for n in range(4)]  # They are two pairs of copies.
    (alone := new_crawl())(*sites)
    for site in sites:
        site.log.clear()
    may_end = threading.Event()
    open_ended = serve(otherwise=endless(until=may_end.is_set))
    workers = [worker(delay=0.15, WEBCRAWL_LEASE_TIME=scaled(4)) for _ in range(3)]
    processes = [each.start(*sites, open_ended) for each in workers]

    wait_until(lambda: have_joined(processes) and len(sites[0].log) > 15)
    assert workers[0].webcrawl("status").out.count("running, ") == 3
    processes[0].kill()
    server.kill()
    wait_until(lambda: all("Redis is not answering" in p.err for p in processes[1:]))
    server.start()
    may_end.set()

    assert all("finished and complete" in process.wait().err for process in processes[1:])
    assert min(gap for site in sites for gap in site.gaps) >= 0.15
    assert outcome(merged(*workers).rows(), sites) == outcome(alone.rows())
    assert "Sound" in workers[0].webcrawl("verify", workers[1].path, workers[2].path).out
    assert "Not checked: the pages that other workers hold" in workers[1].webcrawl("verify").out


def test_the_delay_holds_whatever_the_workers_clocks_say(serve, worker):
    installed("faketime")
    workers = [worker(delay=0.1), worker(delay=0.1)]
    site = serve(maze(40))
    open_ended = serve(otherwise=endless(until=lambda: all(one.has_fetched() for one in workers)))
    processes = [
        each.start(site, open_ended, under=["faketime", "-m", "-f", shift])
        for each, shift in zip(workers, ["+2d", "-2d"], strict=True)
    ]

    for process in processes:
        process.wait()

    assert min(site.gaps) >= 0.1
    assert len(site.asked) == len(set(site.asked)) > 40
    assert len(site.hits("/robots.txt")) == 1
    days = [each.query("SELECT min(substr(fetched_at, 1, 10)) FROM visits") for each in workers]
    assert days[0] > days[1]


def test_a_slow_worker_keeps_its_lease_and_nobody_leaves_before_it(serve, worker):
    processes = []
    slow = Reply(links("/behind"), until=lambda: have_joined(processes), after=scaled(5))
    site = serve({"/": slow, "/behind": "behind"})
    processes += [worker(WEBCRAWL_LEASE_TIME=scaled(2)).start(site) for _ in range(2)]

    assert all("finished and complete" in process.wait().err for process in processes)
    assert site.asked == ["/", "/behind"]


def test_a_stalled_worker_that_wakes_cannot_undo_anothers_work(serve, worker, merged):
    is_stalled = threading.Event()
    late, good = Reply(status=404, until=is_stalled.is_set), article("home", "/behind")
    site, one, two = serve({"/": in_turn(late, good), "/behind": "b"}), worker(), worker()
    stalled = one.start(site, WEBCRAWL_LEASE_TIME=scaled(2))
    wait_until(lambda: site.hits("/"))
    stalled.popen.send_signal(signal.SIGSTOP)
    is_stalled.set()

    two(site)
    stalled.popen.send_signal(signal.SIGCONT)

    assert re.search(r"all workers +2 pages", stalled.wait().err)
    assert merged(two, one).fates(site) == {"/": "stored", "/behind": "stored"}


def test_a_budget_is_shared_and_a_later_merge_adds_what_is_new(serve, worker, merged):
    sites, workers = [serve(maze(30, salt=n, after=0.05)) for n in range(3)], [worker(), worker()]
    for process in [each.start(*sites, max_pages=40) for each in workers]:
        process.wait()
    rows = merged(*workers).rows().values()
    assert sum(row["outcome"] in ("stored", "duplicate", "http_error") for row in rows) == 40

    workers[0](max_pages="none")
    job = merged(*workers)

    assert "finished and complete" in job.webcrawl("status").out
    assert len(job.webcrawl("export").out.splitlines()) == 3 * 24
    assert len(job.records()) == sum(len(each.records()) for each in workers)
    assert merged(*workers).query("SELECT count(*) FROM visits") == [
        (sum(len(s.log) for s in sites),)
    ]


def test_a_merge_settles_twins_that_two_workers_both_took_for_originals(
    serve, worker, server, merged
):
    first, second = (serve({"/": article("twin", "/a"), "/a": article("twin", "/")}) for _ in "12")
    one, two = worker(), worker()
    one(first)
    client = redis.from_url(server.url)
    client.delete(*client.keys("*:filed"))  # as if they had not been filed yet
    two(second)

    assert list(two.fates(second).values()).count("stored") == 1
    assert [len(cluster) for cluster in outcome(merged(one, two).rows())[1]] == [4]


def test_a_worker_may_bring_seeds_that_the_others_do_not_know(serve, worker, merged):
    new = serve(maze(30))
    new.pages |= {"/side": Reply(links("/side/a")), "/side/a": "a"}
    slow = serve({"/": Reply(links(new.url("/side")), until=lambda: new.asked)})
    one, two = worker(), worker()
    running = one.start(slow)
    wait_until(lambda: slow.hits("/"))

    two(new)
    running.wait()

    assert list(outcome(merged(one, two).rows())[0].values()).count("kept") == 33


def test_the_feed_in_both_forms(serve, worker, server):
    site, form, crawl = serve({"/": links("/a"), "/a": "a"}), serve({"/find": "found"}), worker()
    given = {"REDIS_URL": server.url, "crawl_id": "fleet", "delay": 0}
    process, client = (
        crawl.start(WEBCRAWL_WAIT_FOR_URLS="forever", **given),
        redis.from_url(server.url),
    )
    post = json.dumps({"url": form.url("/find"), "method": "POST", "meta": {"a": 1}, "q": "x y"})

    wait_until(lambda: "To join it" in process.err)
    client.lpush("fleet:start_urls", site.url(), b"\xff not a URL", post)
    wait_until(lambda: site.hits("/a") and form.hits("/find"))
    process.interrupt()
    site.pages["/late"] = "late"
    client.lpush("fleet:start_urls", site.url("/late"))
    crawl(WEBCRAWL_WAIT_FOR_URLS=0)

    assert crawl.fates(site) == dict.fromkeys(["/", "/a", "/late"], "stored")
    assert (form.hits("/find")[0].method, form.hits("/find")[0].body) == ("POST", b"q=x+y")
    assert client.lrange("fleet:start_urls:rejected", 0, -1) == [b"\xff not a URL"]
    assert client.llen("fleet:start_urls") == 0
    assert crawl.webcrawl("verify").out.startswith("Sound")


def test_a_merge_that_cannot_know_what_is_queued_is_never_called_complete(
    serve, worker, server, merged
):
    site, crawl = serve({"/a": "a", "/b": "b"}), worker()
    redis.from_url(server.url).lpush("fleet:start_urls", site.url("/a"), site.url("/b"))
    crawl(REDIS_URL=server.url, crawl_id="fleet", delay=0, max_pages=1)

    assert "This merge is incomplete" in merged(crawl).webcrawl("status").out
    crawl(max_pages="none")
    assert "finished and complete" in merged(crawl).webcrawl("status").out


def test_an_outage_longer_than_a_lease_costs_no_lease_and_no_wait(serve, worker, server):
    lease_time, is_back = scaled(4), threading.Event()
    # The answer comes late enough after the outage for the other worker to have leased again.
    busy = Reply(
        "", 302, {"Location": "/b", "Retry-After": 3}, until=is_back.is_set, after=lease_time / 2
    )
    site = serve({"/": busy, "/b": "b"})
    processes = [worker(WEBCRAWL_LEASE_TIME=lease_time).start(site) for _ in range(2)]
    wait_until(lambda: site.hits("/") and have_joined(processes))
    server.kill()
    time.sleep(lease_time + 0.5)
    server.start()
    is_back.set()

    for process in processes:
        process.wait()

    assert site.asked == ["/", "/b"]
    assert site.hits("/b")[0].arrived - site.hits("/")[0].answered >= 3


def test_a_lost_crawl_is_reported_and_rebuilt_from_the_catalogues(serve, worker, server, merged):
    site, one, two = serve(maze(120)), worker(), worker()
    one(site, max_pages=20)
    site.hold_after(30)
    process = two.start(site, max_pages="none", **SMALL_COMMITS)
    wait_until(lambda: site.is_holding)
    redis.from_url(server.url).flushall()
    site.release()

    for done in (process.wait(1), one(status=2)):
        assert "run `webcrawl rebuild`" in done.err
        assert "finished" not in done.err
    one.webcrawl("rebuild", two.path)
    assert one.webcrawl("verify", two.path).out.startswith("Sound")
    (three := worker())(REDIS_URL=server.url, crawl_id="fleet")

    assert len(outcome(merged(one, two, three).rows())[1]) == 96
    assert len(site.asked) - len(set(site.asked)) < 15


def test_only_a_finished_crawl_is_forgotten(serve, worker, server):
    site, crawl, client = serve(maze(5)), worker(), redis.from_url(server.url)
    client.set("webcrawl:{fleet2:0}:tally", "another crawl's")
    crawl(site, max_pages=2)
    assert "is not finished" in crawl.webcrawl("forget", status=2).err
    crawl(max_pages="none")

    crawl.webcrawl("forget")

    assert client.keys() == [b"webcrawl:{fleet2:0}:tally"]
    assert "finished and complete" in crawl.webcrawl("status").out
    assert "Redis no longer holds it" in crawl.webcrawl("verify").out


def test_a_copy_of_a_workers_directory_becomes_a_worker_of_its_own(serve, worker, merged):
    site, original, copy = serve(maze(30)), worker(), worker()
    original(site, max_pages=10)
    shutil.copytree(original.path, copy.path)

    copy(max_pages=20)
    original(max_pages="none")

    job = merged(copy, original)
    assert len(outcome(job.rows())[1]) == 24
    assert job.query("SELECT count(*) FROM visits") == [(len(site.log),)]
