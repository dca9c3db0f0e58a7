"""Pausing and resuming."""

import re
import shlex

from tests.support.crawling import wait_until
from tests.support.site import article, dripping, endless, links


def site_with_a_hanging_page(serve):
    pages = {f"/{n}": article(n) for n in range(6)}
    hanging = {"/slow": dripping(), "/behind": "behind"}
    return serve({"/": links("/0", "/1", "/slow", *pages, "/no"), **pages, **hanging})


def test_ctrl_c_pauses_and_the_printed_command_resumes(serve, any_crawl):
    site = site_with_a_hanging_page(serve)
    process = any_crawl.start(site, deny="/no", DOWNLOAD_TIMEOUT=9000)
    wait_until(lambda: site.hits("/slow"))
    assert "running" in any_crawl.webcrawl("status").out
    assert "in use by another crawl" in any_crawl(status=2).err

    process.interrupt()  # It would not end if it waited for the request.
    assert "paused" in process.err
    assert any_crawl.fates(site)["/slow"] == "queued"

    site.pages["/slow"] = links("/behind")
    command = shlex.split(re.search(r"resume +(.*)", process.err)[1])
    assert command == ["scrapy", "crawl", "site", "-s", f"JOBDIR={any_crawl.path}"]
    any_crawl.command(*command).wait()
    assert sorted(site.asked) == sorted([*site.pages, "/slow"])
    assert (
        not (any_crawl.path / "frontier.sqlite").exists() or "REDIS_URL" not in any_crawl.defaults
    )

    asked = len(site.log)
    assert "already finished" in any_crawl().err
    assert "already finished" in any_crawl(site).err
    assert len(site.log) == asked


def test_a_job_is_made_under_jobs_if_none_is_named(serve, crawl):
    site = serve({"/": "home"})
    done = crawl(site, JOBDIR=None)
    [job] = (crawl.directory / "jobs").iterdir()
    assert f"jobs/{job.name}" in done.err
    assert "finished and complete" in (job / "crawl.log").read_text()


def test_a_password_is_not_kept_and_is_asked_for_by_name(serve, crawl, own_redis):
    url = own_redis("--requirepass", "hunter2").url.replace("//", "//:hunter2@")
    site = serve({"/": links("/a"), "/a": "a"})
    assert "hunter2" not in crawl(site, REDIS_URL=url, max_pages=1, LOG_LEVEL="DEBUG").err
    assert not crawl.holds("hunter2")
    assert "needs REDIS_URL" in crawl(status=2).err
    assert "refused the login" in crawl(REDIS_URL=url.replace("2@", "3@"), status=2).err
    crawl(max_pages=2, env={"REDIS_URL": url})
    assert site.asked == ["/", "/a"]


def test_a_redis_job_never_falls_back_to_sqlite(serve, crawl, own_redis):
    server, site = own_redis(), serve({"/": links("/a")})
    crawl(site, REDIS_URL=server.url, max_pages=1)
    server.kill()
    assert "Redis cannot be reached" in crawl(status=2).err
    assert site.url() in crawl.webcrawl("export").out
    assert "lacks the queued URLs" in crawl.webcrawl("export", "--all", status=2).err


def test_a_second_worker_joins_by_the_printed_command(serve, new_crawl, redis_url):
    one, two = new_crawl(), new_crawl()
    site = serve(otherwise=endless(until=lambda: any(two.directory.rglob("*.warc.gz"))))
    first = one.start(site, REDIS_URL=redis_url, delay=0.1)
    wait_until(lambda: "To join it" in first.err)
    two.command(*shlex.split(re.search(r"To join it: (.*)", first.err)[1])).wait()
    first.wait()
    assert any(two.directory.rglob("*.warc.gz"))
    assert len(site.asked) == len(set(site.asked))
    assert min(site.gaps) >= 0.1
