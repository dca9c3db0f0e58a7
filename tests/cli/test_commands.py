"""The `webcrawl` command, and what both commands say to bad input."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from tests.support.crawling import BIN, ENVIRONMENT, wait_until
from tests.support.site import Reply, article, links


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": ""}, "no seeds were given"),
        ({"seeds": "http://"}, "'http://'"),
        ({"seeds": "file:///etc/hostname"}, "http or https"),
        ({"seeds": "missing.txt"}, "missing.txt"),
        ({"max_page": 3}, "Did you mean max_pages?"),
        ({"delay": "soon"}, "delay='soon'"),
        ({"CONCURRENT_REQUESTS": "many"}, "CONCURRENT_REQUESTS"),
        ({"LOG_LEVEL": "chatty"}, "LOG_LEVEL"),
        ({"REDIS_URL": "localhost"}, "redis://"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(serve, crawl, options, message):
    site = serve()
    [line] = crawl(site, status=2, **options).err.splitlines()
    assert message in line
    assert not crawl.path.exists()
    assert site.log == []


def test_an_unreachable_redis(serve, crawl, own_redis):
    server = own_redis()
    server.kill()
    [line] = crawl(serve(), REDIS_URL=server.url, status=2).err.splitlines()
    assert f"Redis cannot be reached at {server.url}" in line
    assert not crawl.path.exists()


def test_a_directory_that_is_no_job(crawl):
    assert "is not a job" in crawl.webcrawl("status", status=2).err


def test_a_crawl_listens_on_no_port(serve, crawl):
    site = serve({"/": Reply(after=1000)})
    pid = crawl.start(site).popen.pid
    wait_until(lambda: site.asked)
    if not Path("/proc/net/tcp").exists():
        pytest.skip("needs Linux's /proc")
    ours = {str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    states = {row[3] for row in rows if f"socket:[{row[9]}]" in ours}
    assert states == {"01"}  # All are established.


def test_demo_status_explain_and_export(crawl):
    demo = crawl.command("webcrawl", "demo", "--job", crawl.path)
    demo.wait()
    assert "Serving a practice site" in demo.err
    assert "GET /" not in demo.err
    assert (
        "9 stored, 1 duplicate, 1 noindex, 1 redirect, 1 http_error" in crawl.webcrawl("status").out
    )
    crawl.webcrawl("export", "-o", "pages.jsonl")
    rows = (crawl.directory / "pages.jsonl").read_text().splitlines()
    assert len(rows) == 9
    home = json.loads(rows[0])["url"]
    assert (
        "robots_txt: robots.txt forbids it" in crawl.webcrawl("explain", f"{home}wardens/rota").out
    )
    assert f"{home}birds/heron" in crawl.webcrawl("explain", f"{home}print/heron#top").out
    assert "has not come across" in crawl.webcrawl("explain", f"{home}never", status=1).out


def test_fresh_sets_the_old_job_aside_but_not_for_bad_input(serve, crawl):
    site = serve({"/": "home"})
    command = ["webcrawl", "crawl", site.url(), "--job", "job", "--delay", "0"]
    crawl.command(*command).wait()
    crawl.command(*command, "--fresh", "--scope", "wrong").wait(2)
    assert len(list(crawl.directory.iterdir())) == 1
    crawl.command(*command, "--fresh").wait()
    assert len(list(crawl.directory.glob("job*/job.json"))) == len(site.asked) == 2


def test_a_reason_has_one_name_in_stats_explain_and_exports(serve, crawl):
    site = serve({"/": links("/no")})
    assert "'webcrawl/refused/denied': 1" in crawl(site, deny="no", LOG_LEVEL="INFO").err
    assert "refused (denied:" in crawl.webcrawl("explain", site.url("/no")).out
    assert crawl.fates(site)["/no"] == "refused denied"


def test_a_log_gets_a_line_now_and_then(serve, crawl):
    site = serve({"/": links("/a"), "/a": Reply("a", until=lambda: "1 page, " in process.err)})
    process = crawl.start(site, WEBCRAWL_PROGRESS_INTERVAL=0.5)
    assert "1 page, " in process.wait().err


def test_a_terminal_gets_a_live_display(serve, crawl):
    screen, progress = b"", b"2 queued, 1 host, 0 errors"
    held = Reply("held", until=lambda: progress in screen)
    site = serve({"/": article("home", "/a", "/b"), "/a": held, "/b": held})
    ours, theirs = pty.openpty()
    command = [BIN / "webcrawl", "crawl", site.url(), "--delay", "0"]
    env = ENVIRONMENT | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, cwd=crawl.directory, env=env, stderr=theirs):
        os.close(theirs)
        while b"Next:" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours)
    assert b"\r\x1b[2K" in screen  # This erases a line to draw it again.
    assert progress in screen
