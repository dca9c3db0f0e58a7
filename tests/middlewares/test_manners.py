"""What hosts share, what is learnt from a limiter, and how much memory large files take."""

import itertools
import sys
import time

import pytest

from tests.support.site import Reply, article, links
from webcrawl.policy.politeness.limiters import after_answer, after_refusal


def names(site, count):
    return [site.url().replace(site.host, f"n{n}.localhost") for n in range(count)]


def test_many_names_at_one_address_share_a_rate(serve, crawl):
    site = serve({"/": "Hello"}, name="a.localhost")
    crawl(*names(site, 40), delay=0.2, WEBCRAWL_SITEMAPS=0)
    assert len(site.hits("/")) == 40
    assert site.log[-1].arrived - site.log[0].arrived > 79 / 20 - 1.5


def test_they_share_a_retry_after_too(serve, any_crawl):
    numbers = itertools.count()
    refusal = Reply(status=429, headers={"Retry-After": 2})
    site = serve({"/": lambda hit: "Hello" if next(numbers) else refusal}, name="a.localhost")
    any_crawl(*names(site, 30), WEBCRAWL_IP_CONCURRENCY=1)
    refused = site.hits("/")[0]
    assert site.log[site.log.index(refused) + 1].arrived - refused.answered >= 2
    assert len(site.hits("/")) == 31


def test_a_host_with_and_without_www_has_one_delay(serve, any_crawl):
    def answer(hit):
        return article(hit.headers["host"] + hit.target, "/1", "/2")

    site = serve(dict.fromkeys(("/", "/1", "/2"), answer), name="a.localhost")
    any_crawl(site, site.url().replace("//", "//www."), delay=0.3)
    assert len(site.asked) == 6
    assert min(site.gaps) >= 0.29


@pytest.mark.parametrize("usual", [0, 1])
@pytest.mark.parametrize("period", [1.2, 3, 7])
@pytest.mark.parametrize("counts_refusals", [False, True])
def test_the_pace_of_a_limiter_is_learnt_and_forgotten(usual, period, counts_refusals):
    limit, since, answers = None, period, []
    while answers.count(200) < 30:
        answers.append(200 if since >= period else 429)
        if answers[-1] == 429:
            limit = after_refusal(limit, usual, 0.5)
        elif limit:
            limit = after_answer(limit, usual, 0.5)
        since = since if answers[-1] == 429 and not counts_refusals else 0
        since += max(usual, limit.pace if limit else 0)
    assert answers.count(429) < 0.2 * len(answers)
    for _ in range(30):
        limit = limit and after_answer(limit, usual, 0.5)
    assert limit is None


def test_a_crawl_learns_a_limiter_that_sends_no_retry_after(serve, any_crawl):
    last, refused = [0.0], []

    def limited(hit):
        if len(site.log) < 30 and time.monotonic() - last[0] < 0.15:
            refused.append(hit)
            return Reply(status=429)
        last[0] = time.monotonic()
        return article(hit.target) if hit.target in targets else None

    targets = [f"/{n}" for n in range(70)]
    site = serve({"/": links(*targets)}, limited)
    assert "finished and complete" in any_crawl(site, WEBCRAWL_BACK_OFF=0.025).err
    assert len(refused) < 0.2 * 30
    with any_crawl.store() as store:
        assert "limit" not in store.host_state(site.host)


def test_large_files_of_many_hosts_are_not_in_memory_together(serve, crawl):
    body = bytes(range(256)) * (30 * 1024**2 // 256)
    file = Reply(body, type="video/mp4", until=lambda: all(one.hits("/") for one in sites))
    sites = [serve({"/": file}) for _ in range(20)]
    report = crawl.directory / "peak"
    peak = "import os,resource as r,subprocess as s,sys; c=s.call(sys.argv[2:]); "
    peak += (
        "open(sys.argv[1],'w').write(str(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)); sys.exit(c)"
    )
    crawl(*sites, under=[sys.executable, "-c", peak, report])
    assert int(report.read_text()) * 1024 < len(body) * len(sites) * 0.8
    assert {row["status"] for row in crawl.rows().values()} == {200}
    assert crawl.query("SELECT DISTINCT size FROM visits WHERE role = 'page'") == [(len(body),)]
    crawl.webcrawl("verify")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("MAX_PAGES=2", "-a max_pages="),
        ("delay=5", "-a delay="),
        ("WEBCRAWL_DELAY=5", "-a delay="),
        ("REDIS_URI=redis://localhost", "REDIS_URL"),
        ("REDIS_HOST=localhost", "REDIS_URL"),
        ("PATIENCE=5", "WEBCRAWL_PATIENCE"),
        ("webcrawl_contact=me", "WEBCRAWL_CONTACT"),
        ("JOB_DIR=other", "JOBDIR"),
        ("user_agent=me", "USER_AGENT"),
    ],
)
def test_a_setting_that_is_nearly_ours_is_named(serve, crawl, given, meant):
    site = serve({"/": "Hello"})
    words = ("scrapy", "crawl", "site", "-a", f"seeds={site.url()}", "-s", given)
    assert meant in crawl.command(*words).wait(2).err
    assert site.log == []
