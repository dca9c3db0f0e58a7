"""The guides, run as they are written, on a site of our own."""

import re
import shlex
import zipfile

import pytest

from tests.support.crawling import BIN, ENVIRONMENT, ROOT, TIMEOUT, wait_until
from tests.support.dashboard import Dashboard
from tests.support.members import PASSWORD, Members
from tests.support.site import Reply, article, links

_PAGES = {path.stem: path.read_text() for path in (ROOT / "docs/guides").iterdir()}
GUIDES = {name: re.findall(r"(?s)```\w+\n(.*?)```", text) for name, text in _PAGES.items()}


@pytest.fixture
def site(serve):
    tides = f"<title>Tides</title><h1>Tides</h1>{article(1)}{' lighthouse tides tables' * 5}"
    home = article("home", "/tides", "/lost") + '<img src="/logo.png">'
    return serve({"/": home, "/tides": tides, "/logo.png": Reply(b"\x89PNG", type="image/png")})


@pytest.fixture
def follow(site, crawl, redis_url):
    ours = {
        "https://example.org": f"{site.url()} --delay 0",
        "example.org": site.host,
        "redis://localhost:6379": redis_url,
        "sleep 5": "until [ -d shared/news/pieces ]; do sleep 0.1; done",
        "--refresh due": "--refresh due -s WEBCRAWL_MIN_INTERVAL=0.1 -s WEBCRAWL_MAX_INTERVAL=0.1",
    }

    def run(block, status=0):
        script = re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], block)
        env = {"PATH": f"{BIN}:{ENVIRONMENT['PATH']}", "XDG_CACHE_HOME": str(crawl.directory)}
        env["WIKI_PASSWORD"] = PASSWORD
        return crawl.command("/bin/sh", "-ec", script, env=env).wait(status)

    return run


def test_there_is_no_other_guide():
    assert sorted(GUIDES) == ["archive", "audit", "corpus", "fleet", "search"]


def test_archive_a_site(follow, site, crawl):
    follow(*GUIDES["archive"])
    index = zipfile.ZipFile(crawl.directory / "site.wacz").read("indexes/index.cdxj").decode()
    assert all(f'"{site.url(target)}"' in index for target in site.pages)


def test_keep_a_corpus_current(follow, site, crawl):
    first, later, chunks, on_a_topic = GUIDES["corpus"]
    follow(first + on_a_topic)
    [file] = (crawl.directory / "tides").rglob("*.md")
    assert "\n# Tides\n" in file.read_text()
    site.pages["/tides"] = "<p>Only eels now."

    follow(later + chunks)

    texts = [path.read_text() for path in (crawl.directory / "corpus").rglob("*.md")]
    assert sorted("Only eels now." in text for text in texts) == [False, True]
    assert "Only eels now." in (crawl.directory / "chunks.jsonl").read_text()


def test_audit_a_site_in_ci(follow, site, crawl):
    first, baseline, step = GUIDES["audit"]
    assert site.url("/lost") in follow(first + baseline).out
    site.pages["/tides"] += links("/newly-lost")

    failed = follow(step, status=1)

    assert (site.url("/newly-lost") in failed.out, site.url("/lost") in failed.out) == (True, False)
    assert site.url("/lost") in (crawl.directory / "audit.html").read_text()
    assert (crawl.directory / "audit.xml").read_text().count("<failure") == 1


def test_search_a_wiki_behind_a_login(follow, serve, crawl):
    crawl_file, first, serving, later = GUIDES["search"]
    wiki = Members(serve)
    wiki.special["/tides"] = lambda hit: "<p>These are the tide tables." + links("/logout")
    crawl_file = crawl_file.replace("https://example.org", wiki.site.url(""))
    (crawl.directory / "wiki.toml").write_text(f"delay = 0\n{crawl_file}")
    assert wiki.site.url("/tides") in follow(first).out
    board = Dashboard(crawl, of=shlex.split(serving)[2])
    wiki.special["/tides"] = lambda hit: "<p>Only eels now." + links("/logout")

    follow(later)

    wait_until(lambda: board.json("/search?q=eels")["total"] == 1, 3 * TIMEOUT, every=0.5)
    assert board.json("/search?q=tables")["total"] == 0


def test_run_a_fleet(follow, site, crawl):
    done = follow("".join(GUIDES["fleet"]))

    assert site.url("/tides") in done.out
    assert "from 2 workers" in done.out
    assert len((crawl.directory / "pages.jsonl").read_text().splitlines()) == 2
