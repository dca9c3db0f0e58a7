"""The `site` spider: what it fetches, in which order, and what it leaves out."""

import json

import pytest
import redis

from tests.support.crawling import TIMEOUT, scaled, wait_until
from tests.support.site import NO_ANSWER, Reply, article, links, plain, redirect
from webcrawl.repository.page import FIELDS


def tree(hit):
    """Two children under each page, to a depth of three."""
    path = hit.target.strip("/")
    if set(path) <= {"a", "b"}:
        return article(path, *([f"/{path}a", f"/{path}b"] if len(path) < 3 else []))
    return None


def test_every_url_ends_with_an_outcome(serve, any_crawl):
    other = serve()
    targets = ["/a", "/copy", "/moved", "/missing", "/hidden", "/private", other.url("/x")]
    site = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /private"),
            "/": links(*targets, "/a#part", "/a?utm_source=x", "mailto:x@a.test", "/robots.txt"),
            "/a": article("a", "/"),
            "/copy": article("a", "/"),
            "/moved": redirect("/b", 301),
            "/b": article("b"),
            "/hidden": '<meta name="robots" content="noindex">',
        }
    )
    done = any_crawl(site)
    assert any_crawl.fates(site) == {
        "/": "stored",
        "/a": "stored",
        "/b": "stored",
        "/copy": "duplicate exact_copy",
        "/moved": "redirect",
        "/missing": "http_error",
        "/hidden": "noindex noindex",
        "/private": "refused robots_txt",
    }
    assert any_crawl.fates(other) == {"/x": "refused out_of_scope"}
    assert site.asked == ["/", "/a", "/copy", "/moved", "/b", "/missing", "/hidden"]
    assert len(site.hits("/robots.txt")) == 1
    assert other.log == []
    assert "finished and complete" in done.err
    assert f"{other.host} (1 link)" in done.err
    assert len(done.err.splitlines()) < 25

    exported = [json.loads(line) for line in any_crawl.webcrawl("export").out.splitlines()]
    assert [row["url"] for row in exported] == [site.url(target) for target in ("/", "/a", "/b")]
    assert tuple(exported[1]) == FIELDS
    assert exported[1].items() >= {"depth": 1, "parent": site.url(), "title": "a"}.items()
    assert len(any_crawl.webcrawl("export", "--all").out.splitlines()) == 9


@pytest.mark.parametrize(
    ("order", "expected"),
    [("bfs", "a b aa ab ba bb"), ("dfs", "a aa aaa aab ab aba abb b")],
)
def test_orders(serve, crawl, order, expected):
    site = serve(otherwise=tree)
    crawl(site, order=order)
    assert " ".join(site.asked).replace("/", "").strip().startswith(expected)


def test_scope_patterns_and_depth(serve, crawl):
    found = ["a.html", "b.txt", "old.html", "/outside.html"]
    site = serve({"/docs/": links(*found), "/docs/a.html": links("deep.html")})
    crawl(site.url("/docs/"), scope="prefix", allow=r"\.html$", deny="old", max_depth=1)
    assert crawl.fates(site) == {
        "/docs/": "stored",
        "/docs/a.html": "stored",
        "/docs/b.txt": "refused not_allowed",
        "/docs/old.html": "refused denied",
        "/docs/deep.html": "refused max_depth",
        "/outside.html": "refused out_of_scope",
    }


def test_a_slash_makes_another_page_until_a_redirect_or_the_content_says_otherwise(serve, crawl):
    pages = {"/a": article(1), "/a/": article(2), "/b": redirect("/b/"), "/b/": article(3)}
    pages |= {"/c": article(4), "/c/": article(4)}
    site = serve({"/": links(*pages), **pages})
    crawl(site)
    outcomes = [crawl.rows(site)[target]["outcome"] for target in pages]
    assert outcomes == ["stored", "stored", "redirect", "stored", "stored", "duplicate"]


def test_types_keep_only_what_is_asked_for_and_still_follow_html(serve, crawl):
    site = serve(
        {
            "/": links("/report", "/film"),
            "/report": Reply(b"%PDF-1.4", type="application/pdf"),
            "/film": Reply(b"FRAMES" * 100_000, type="video/mp4"),
        }
    )
    crawl(site, types="application/pdf")
    refused = "refused media_type"
    assert crawl.fates(site) == {"/": refused, "/report": "stored damaged", "/film": refused}
    assert not crawl.holds("FRAMES")
    crawl(types="all")
    assert {row["outcome"] for row in crawl.rows(site).values()} == {"stored"}
    assert len(site.hits("/report")) == 1


def test_the_page_budget_is_exact_and_can_be_raised(serve, any_crawl):
    sites = [serve(otherwise=tree) for _ in range(3)]
    done = any_crawl(*sites, max_pages=10, host_concurrency=8)
    assert sum(len(site.asked) for site in sites) == 10
    assert "incomplete" in done.err
    assert "queued max_pages" in any_crawl.fates().values()
    any_crawl(max_pages=100)
    assert [len(site.asked) for site in sites] == [15, 15, 15]


def test_the_budget_per_host_is_exact_and_can_be_raised(serve, any_crawl):
    sites = [serve(otherwise=tree) for _ in range(2)]
    any_crawl(*sites, max_pages_per_host=4, host_concurrency=8)
    assert [len(site.asked) for site in sites] == [4, 4]
    assert "queued max_pages_per_host" in any_crawl.fates().values()
    any_crawl(max_pages_per_host=6)
    assert [len(site.asked) for site in sites] == [6, 6]


def test_the_byte_budget(serve, crawl):
    targets = [f"/{n}" for n in range(20)]
    site = serve({"/": links(*targets)} | {t: plain(t + " " * 10_000) for t in targets})
    assert "max_bytes" in crawl(site, max_bytes="25kB").err
    assert len(site.asked) == 4


def test_the_time_budget_spans_resumes_and_ends_a_hanging_request(serve, crawl):
    site = serve({"/": links("/slow"), "/slow": NO_ANSWER})
    assert "max_time" in crawl(site, max_time=scaled(6)).err
    asked = len(site.log)
    crawl()
    assert len(site.log) == asked
    site.pages["/slow"] = "quick now"
    assert "complete." in crawl(max_time="1h").err


def test_options_per_host(serve, crawl):
    shallow, small, picky, _ = sites = [serve(otherwise=tree) for _ in range(4)]
    hosts = {
        shallow.host: {"max_depth": 1},
        small.host: {"max_pages": 2, "delay": 0.3},
        picky.host: {"deny": "b"},
    }
    crawl(*sites, WEBCRAWL_HOSTS=hosts)
    assert [len(site.asked) for site in sites] == [3, 2, 4, 15]
    assert min(small.gaps) >= 0.3


def test_one_hosts_delay_does_not_slow_another(serve, crawl):
    slow, usual = serve(otherwise=tree), serve(otherwise=tree)
    process = crawl.start(slow, usual, WEBCRAWL_HOSTS={slow.host: {"delay": 9000}})
    wait_until(lambda: len(usual.asked) == 15)
    process.interrupt()
    assert slow.asked == []


def test_widening_the_scope_and_depth_carries_on(serve, any_crawl):
    site = serve({"/d/": links("/d/1", "/"), "/d/1": links("/d/2"), "/d/2": "two", "/": "home"})
    any_crawl(site.url("/d/"), scope="prefix", max_depth=1)
    any_crawl(scope="host", max_depth=2)
    assert sorted(site.asked) == ["/", "/d/", "/d/1", "/d/2"]


def test_feeds_and_the_scrapy_redis_pipeline_work_as_in_any_project(serve, crawl, redis_url):
    site = serve({"/": article("home", "/copy"), "/copy": article("home", "/copy")})
    pipelines = '{"scrapy_redis.pipelines.RedisPipeline": 300}'
    settings = [f"ITEM_PIPELINES={pipelines}", f"REDIS_URL={redis_url}", f"JOBDIR={crawl.path}"]
    words = [word for setting in settings for word in ("-s", setting)]
    words += ["-a", f"seeds={site.url()}", "-a", "delay=0", "-o", "pages.jsonl"]
    crawl.command("scrapy", "crawl", "site", *words).wait()
    fed = [json.loads(line) for line in (crawl.directory / "pages.jsonl").read_text().splitlines()]
    assert fed == list(crawl.rows().values())
    assert fed[1]["duplicate_of"] == site.url()
    pushed = redis.from_url(redis_url).lrange("site:items", 0, -1)
    assert sorted(map(json.loads, pushed), key=lambda item: item["url"]) == fed


def test_a_page_is_kept_when_a_pipeline_drops_it_or_raises(serve, crawl):
    (crawl.directory / "fussy.py").write_text(
        "from scrapy.exceptions import DropItem\n"
        "class Fussy:\n"
        "    def process_item(self, item):\n"
        "        raise DropItem() if item.depth else KeyError('on purpose')\n"
    )
    site = serve({"/": article("home", "/a"), "/a": article("a")})
    env = {"PYTHONPATH": str(crawl.directory)}
    process = crawl.start(site, ITEM_PIPELINES={"fussy.Fussy": 1}, env=env)
    assert process.popen.wait(TIMEOUT) == 0
    assert "on purpose" in process.err
    assert crawl.fates(site) == {"/": "stored", "/a": "stored"}


def test_a_refused_spelling_does_not_hide_an_allowed_one(serve, crawl):
    site = serve({"/": links("/p?utm_source=x", "/q"), "/q": links("/p"), "/p": "p"})
    crawl(site, deny="utm_")
    assert crawl.fates(site)["/p"] == "stored"


def test_scrapys_depth_limit_is_max_depth(serve, crawl):
    site = serve(otherwise=tree)
    assert "-a max_depth=none" in crawl(site, DEPTH_LIMIT=1).err
    assert site.asked == ["/", "/a", "/b"]
