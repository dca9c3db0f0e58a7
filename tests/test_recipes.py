"""The recipes, run as they are written, on a site of our own."""

import re
import shlex
import zipfile

import pytest

from tests.support.crawling import BIN, ENVIRONMENT, ROOT, TIMEOUT, wait_until
from tests.support.dashboard import Dashboard
from tests.support.site import Reply, article, links

_SECTIONS = (ROOT / "docs" / "recipes.md").read_text().split("\n## ")[1:]
RECIPES = {text.split()[0]: re.findall(r"(?s)```sh\n(.*?)```", text) for text in _SECTIONS}


@pytest.fixture
def site(serve):
    tides = f"<title>Tides</title><h1>Tides</h1>{article(1)}{' lighthouse tides' * 5}"
    home = article("home", "/tides", "/lost") + '<img src="/logo.png">'
    return serve({"/": home, "/tides": tides, "/logo.png": Reply(b"\x89PNG", type="image/png")})


@pytest.fixture
def follow(site, crawl, redis_url):
    ours = {
        "https://example.org": site.url(),
        "example.org": site.host,
        "=55m": "=0.1",
        "=1d": "=0.1",
    }
    ours["redis://localhost:6379"] = redis_url

    def run(block, status=0):
        script = re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], block)
        path = {"PATH": f"{BIN}:{ENVIRONMENT['PATH']}"}
        return crawl.command("/bin/sh", "-ec", script, env=path).wait(status)

    return run


def test_there_is_no_other_recipe():
    assert list(RECIPES) == ["Archive", "Build", "Audit", "Keep"]


def test_archive_a_site(follow, site, crawl):
    follow(*RECIPES["Archive"])
    index = zipfile.ZipFile(crawl.directory / "site.wacz").read("indexes/index.cdxj").decode()
    assert all(f'"{site.url(target)}"' in index for target in site.pages)


def test_build_a_corpus(follow, crawl):
    follow(*RECIPES["Build"])
    [file] = (crawl.directory / "corpus").rglob("*.md")
    assert "\n# Tides\n" in file.read_text()


def test_audit_a_site_in_ci(follow, site, crawl):
    once, step = (block.replace("--audit", "--audit --delay 0") for block in RECIPES["Audit"])
    follow(once)
    site.pages["/tides"] += links("/newly-lost")

    failed = follow(step, status=1)

    assert (site.url("/newly-lost") in failed.out, site.url("/lost") in failed.out) == (True, False)
    assert site.url("/lost") in (crawl.directory / "audit.html").read_text()
    assert (crawl.directory / "audit.xml").read_text().count("<failure") == 1


def test_keep_an_index_fresh(follow, site, crawl):
    first, serving, hourly = RECIPES["Keep"]
    follow(first)
    _, _, job, *_ = shlex.split(serving)
    crawl.path = crawl.directory / job
    board = Dashboard(crawl)
    assert [board.json(f"/search?q={word}")["total"] for word in ("lighthouse", "eels")] == [1, 0]
    site.pages["/tides"] = "<p>Only eels now." + links("/")

    follow(hourly)

    wait_until(lambda: board.json("/search?q=eels")["total"] == 1, 3 * TIMEOUT, every=0.5)
    assert board.json("/search?q=lighthouse")["total"] == 0
