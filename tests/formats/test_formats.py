"""A job that any release stored opens whole, resumes to its end and verifies, on both stores.

These tests use the command line alone, so that they hold for every later version of the code.
"""

import json
import shutil

import pytest

from tests.formats import scenarios
from tests.formats.scenarios import FORMATS, HERE, KINDS, STORES, checksum_of, export, lines_of
from tests.support.maze import maze, outcome

KEPT = ("stored", "duplicate")
# `search` is left out, because it keeps its index in the job.
READING_COMMANDS = (
    *("status", "export --all", "explain {page}", "show {page}"),
    *("rank", "report hosts", "verify"),
)


def test_no_stored_job_is_ever_remade():
    lines = (HERE / "SHA256SUMS").read_text().splitlines()
    files = [*HERE.rglob("*.tar.xz"), *HERE.rglob("released.json")]
    found = {path.relative_to(HERE).as_posix(): checksum_of(path) for path in files}
    assert found == {name: checksum for checksum, name in map(str.split, lines)}


def test_the_format_of_a_new_job_has_stored_jobs(crawl, serve):
    crawl(serve({"/": "A page."}))
    newest = json.loads((crawl.path / "job.json").read_text())["format"]
    assert list(range(1, newest + 1)) == FORMATS


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("version", FORMATS)
def test_reading_a_stored_job_changes_nothing(version, kind, store, crawl, own_redis):
    redis_url = own_redis().url if store == "redis" else None
    rows = scenarios.unpack(kind, store, crawl, redis_url, version=version)["rows"]
    page = next(row["url"] for row in rows if row["outcome"] == "stored")
    before = contents(crawl, redis_url)

    for command in READING_COMMANDS:
        crawl.webcrawl(*command.format(page=page).split())
        after = contents(crawl, redis_url)
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        assert changed == [], command


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_job_opens_resumes_and_verifies(version, kind, store, crawl, own_redis):
    redis_url = own_redis().url if store == "redis" else None
    before = scenarios.unpack(kind, store, crawl, redis_url, version=version)

    assert_same_rows(export(crawl), before["rows"])
    assert export(crawl, "--items") == before["items"]
    status = crawl.webcrawl("status").out.replace(str(crawl.path), scenarios.NEUTRAL_JOB)
    assert [fact for fact in before["facts"] if fact not in lines_of(status)] == []

    with scenarios.serving(kind, store) as sites:
        if kind == "controls":
            obey_and_lift_the_controls(crawl, *sites)
        scenarios.resume(kind, crawl, sites).wait()
    rows = export(crawl)

    if kind == "spider":
        assert_each_book_was_read_once(crawl, sites[0], before["items"])
    elif kind == "refreshed":
        assert_the_refresh_was_finished(sites[0], before, rows)
    else:
        assert_nothing_was_fetched_again(sites, before["rows"])
    if kind != "spider":
        assert_every_page_is_kept(kind, sites, rows)
    assert [row["url"] for row in rows if row["outcome"] in ("queued", "failed")] == []
    assert "Sound" in crawl.webcrawl("verify").out


@pytest.mark.parametrize(("store", "port"), [("embedded", 18731), ("redis", 18732)])
def test_the_first_stored_jobs_open_resume_and_verify(store, port, crawl, own_redis):
    """Resume the two older archives, which hold a bare job and need REDIS_URL to be given anew."""
    shutil.unpack_archive(HERE / f"1-{store}.tar.xz", crawl.path, filter="data")
    given = {"REDIS_URL": own_redis().url} if store == "redis" else {}
    if given:
        scenarios.replay(json.loads((crawl.path / "redis.json").read_text()), given["REDIS_URL"])
    options = [f"--set={name}={value}" for name, value in given.items()]
    before = list(json.loads((crawl.path / "expected.json").read_text()).values())

    assert_same_rows(export(crawl, "--all", *options), before)
    with scenarios.site_at("127.0.19.1", port, maze(20)) as site:
        crawl(max_pages="none", **given)

    assert_nothing_was_fetched_again([site], before)
    assert len(outcome({row["url"]: row for row in export(crawl)})[1]) == 16
    assert "Sound" in crawl.webcrawl("verify").out


@pytest.mark.parametrize("version", FORMATS[1:])
def test_a_stored_storage_merges_and_takes_more_pieces(version, crawl, new_crawl):
    shutil.unpack_archive(HERE / str(version) / "storage.tar.xz", crawl.directory, filter="data")
    storage, again = crawl.directory / "storage", new_crawl()
    before = json.loads((crawl.directory / "expected.json").read_text())

    crawl.command("webcrawl", "merge", storage, "--into", crawl.path).wait()
    assert_same_rows(export(crawl), before)
    with scenarios.published_site() as site:
        crawl(max_pages="none", WEBCRAWL_STORAGE=storage)
    again.command("webcrawl", "merge", storage, "--into", again.path).wait()

    assert_nothing_was_fetched_again([site], before)
    assert_every_page_is_kept("storage", [site], export(again))
    assert "Sound" in again.webcrawl("verify").out


def contents(crawl, redis_url):
    """Return the digest of each file in the job, and the value and expiry of each key in Redis."""
    found = {
        str(path.relative_to(crawl.path)): path.is_dir() or checksum_of(path)
        for path in crawl.path.rglob("*")
    }
    for command in scenarios.dump(redis_url) if redis_url else ():
        found.setdefault(command[1], set()).add(tuple(command))
    return found


def assert_same_rows(rows, released):
    """Compare two exports in any order, leaving out the fields that later releases have added."""

    def canonical(some):
        return sorted(json.dumps({name: row[name] for name in released[0]}) for row in some)

    assert canonical(rows) == canonical(released)


def assert_nothing_was_fetched_again(sites, before):
    asked = [site.url(target) for site in sites for target in site.asked]
    assert len(asked) == len(set(asked))
    assert {row["url"] for row in before if row["status"]}.isdisjoint(asked)


def assert_every_page_is_kept(kind, sites, rows):
    """Check each site's pages, and that the duplicate index still knows the pages from before."""
    rows = {row["url"]: row for row in rows}
    for site in sites[: scenarios.SITES_CRAWLED.get(kind, 1)]:
        pages = {target for target, page in site.pages.items() if page is not None}
        pages -= {"/robots.txt", "/sitemap.xml", "/moved", "/example"}
        kept = {url for url, row in rows.items() if row["outcome"] in KEPT}
        assert {site.url(target) for target in pages} - kept == set()
        assert rows[site.url("/moved")]["outcome"] == "redirect"
        assert rows[site.url("/closed/late")]["reason"] == "robots_txt"
        assert rows[site.url("/copy")]["duplicate_of"] == site.url("/")
        assert rows[site.url("/near")]["duplicate_of"] == site.url("/1")


def assert_the_refresh_was_finished(site, before, rows):
    """Check that run 3 asked once for each URL that it had not reached, with its old ETag."""
    left = next(int(fact.split()[1]) for fact in before["facts"] if fact.startswith("queued"))
    # The sitemap is queued like a page, so `site.asked`, which leaves it out, would be one short.
    asked = [hit.target for hit in site.log if hit.target != "/robots.txt"]
    assert len(asked) == len(set(asked)) == left
    kept = {row["url"] for row in before["rows"] if row["outcome"] in KEPT}
    revisits = [hit for hit in site.log if site.url(hit.target) in kept]
    assert revisits
    assert all("if-none-match" in hit.headers for hit in revisits)
    titles = {row["url"]: row["title"] for row in rows}
    assert all(titles[site.url(f"/{n}")] == f"third edition {n}" for n in range(7, 13))


def assert_each_book_was_read_once(crawl, shop, before):
    items = export(crawl, "--items")
    assert sorted(item["stock"] for item in items if "stock" in item) == list(scenarios.BOOKS)
    assert [item for item in items if "stock" not in item] == [{"missing": shop.url("/book/0")}]
    assert len(shop.hits("/api/stock")) == len(scenarios.BOOKS) - sum("stock" in i for i in before)


def obey_and_lift_the_controls(crawl, main, blocked, added):
    """Crawl as far as the stored controls allow, check that each held, and lift the blocks."""
    crawl.webcrawl("resume")
    scenarios.resume("controls", crawl, [main, blocked, added]).wait()
    assert blocked.log == []
    assert {"/9", "/10"}.isdisjoint(main.asked + added.asked)
    assert min(main.gaps) >= scenarios.DELAY
    assert "/" in added.asked
    crawl.webcrawl("unblock", blocked.host)
    crawl.webcrawl("unblock", "--pattern", scenarios.BLOCKED_PATTERN)
