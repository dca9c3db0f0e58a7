"""kill -9, torn files and full disks."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.crashing import SMALL_COMMITS, STEPS, crash_after
from tests.support.crawling import wait_until
from tests.support.maze import maze, outcome
from tests.support.site import NO_ANSWER, article, links

KILLED = -signal.SIGKILL


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_kill_after_each_step_of_a_commit_changes_nothing(serve, any_crawl, new_crawl):
    site, undisturbed = serve(maze(600)), new_crawl()
    undisturbed(site, host_concurrency=32)
    asked = len(site.asked)

    for step in STEPS:
        any_crawl(site, host_concurrency=2, status=KILLED, **crash_after(step, 3), **SMALL_COMMITS)
        assert any_crawl.webcrawl("verify").out.startswith("Sound"), step
    any_crawl(host_concurrency=32, CONCURRENT_REQUESTS=32)

    assert outcome(any_crawl.rows()) == outcome(undisturbed.rows())
    assert len(outcome(any_crawl.rows())[1]) == 480
    assert len(site.asked) - 2 * asked < 16 * len(STEPS)  # Only what was under way is repeated.
    assert "Sound" in any_crawl.webcrawl("verify").out
    archived = {r.url for r in any_crawl.records() if r.type in ("response", "revisit")}
    assert archived >= {url for url, row in any_crawl.rows().items() if row["status"]}


def test_a_kill_leaves_no_helper_and_the_resume_keeps_the_delay(serve, any_crawl):
    site = serve({"/": links("/a", "/slow"), "/a": "a", "/slow": NO_ANSWER, "/behind": "b"})
    process = any_crawl.start(site, delay=0.1, WEBCRAWL_LEASE_TIME=3600, WEBCRAWL_SITEMAPS=0)
    wait_until(lambda: site.hits("/slow"))
    any_crawl.settle()
    helpers = children_of(process.popen.pid)
    process.kill()
    assert helpers
    wait_until(lambda: not any(map(is_alive, helpers)))
    with next(any_crawl.path.glob("warc/*")).open("ab") as file:
        file.write(b"\x1f\x8b\x08 half a record")

    site.pages["/slow"] = links("/behind")
    any_crawl(delay=2)  # it would take an hour if the lease had to run out

    assert site.asked == ["/", "/a", "/slow", "/slow", "/behind"]
    first, second = site.hits("/slow")
    assert second.arrived - first.arrived > 2
    assert any_crawl.response(site.url("/behind")).body == b"b"


def test_a_disk_that_is_nearly_full_pauses_before_it_is(serve, crawl):
    site = serve({"/": "home"})

    assert "is nearly full" in crawl(site, WEBCRAWL_MIN_FREE_SPACE="999999TB", status=2).err
    crawl(WEBCRAWL_MIN_FREE_SPACE=0)

    assert site.asked == ["/"]


@pytest.fixture
def small_disk(tmp_path):
    def mount(options):
        command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", path]
        return subprocess.run(command, capture_output=True).returncode == 0

    (path := tmp_path / "disk").mkdir()
    if not mount("size=4m"):
        pytest.skip("a tmpfs cannot be mounted here")
    yield path, lambda: mount("remount,size=200m")
    subprocess.run(["umount", "--lazy", path], check=True)


def bulky_site(serve):
    pages = {f"/{n}": article(n) + f"<!--{os.urandom(40_000).hex()}-->" for n in range(150)}
    return serve({"/": links(*pages), **pages})


def assert_whole(crawl, site):
    assert crawl.fates(site) == dict.fromkeys(site.pages, "stored")
    assert "Sound" in crawl.webcrawl("verify").out


@pytest.mark.parametrize(
    ("reserve", "message"), [(0, "could not be written"), ("2MB", "nearly full")]
)
def test_a_full_disk_pauses_and_resumes_whole(serve, crawl, small_disk, reserve, message):
    site, (disk, enlarge) = bulky_site(serve), small_disk
    crawl.path = crawl.defaults["JOBDIR"] = disk / "job"

    done = crawl(site, WEBCRAWL_MIN_FREE_SPACE=reserve, status=1, **SMALL_COMMITS)
    assert message in done.err
    assert "nothing is lost" in done.err
    enlarge()
    crawl()

    assert_whole(crawl, site)


def test_a_write_that_fails_half_way_pauses_and_resumes_whole(serve, any_crawl):
    site = bulky_site(serve)
    process = any_crawl.start(site, under=["prlimit", "--fsize=3000000"])

    assert "could not be written" in process.wait(1).err
    any_crawl()

    assert_whole(any_crawl, site)
