"""Duplicates, the archive and the catalogue."""

import gzip
import re

import pytest
from warcio import ArchiveIterator

from tests.support.site import Raw, Reply, article, links, prose


def templated(template, text, *targets):
    chrome = prose(template, 600)
    return f"<nav>{chrome}</nav><div><p>{text}</p></div><footer>{links(*targets)}</footer>"


def test_duplicates_go_by_the_main_text(serve, any_crawl):
    story = prose("story", 300)
    pages = {
        "/story": templated("news", story),
        "/other": templated("news", prose("other", 40)),
        "/another": templated("news", prose("another", 40)),
        "/syndicated": templated("blog", story),
        "/edited": templated("news", story + " and a few more words", "/behind"),
        "/empty1": templated("news", "", "/"),
        "/empty2": templated("news", "", "/story"),
    }
    site = serve({"/": links(*pages), "/behind": "behind", **pages})
    any_crawl(site)
    rows = any_crawl.rows(site)
    assert {t: (r["duplicate_of"], r["reason"]) for t, r in rows.items() if r["duplicate_of"]} == {
        "/syndicated": (site.url("/story"), "exact_copy"),
        "/edited": (site.url("/story"), "near_duplicate"),
    }
    assert rows["/behind"]["outcome"] == "stored"
    assert any_crawl.response(site.url("/edited")).body == pages["/edited"].encode()


def test_copies_that_arrive_together_have_one_original(serve, any_crawl):
    sites = [serve({"/": article("same")}) for _ in range(12)]
    any_crawl(*sites)
    rows = any_crawl.rows().values()
    [original] = [row["url"] for row in rows if row["outcome"] == "stored"]
    assert [row["duplicate_of"] for row in rows].count(original) == 11


def test_the_threshold_is_a_setting_and_stays_with_the_job(serve, crawl):
    words = prose("long", 500).split()
    site = serve({"/": " ".join(words[:400]) + links("/b"), "/b": " ".join(words[80:480])})
    crawl(site, WEBCRAWL_DUPLICATE_THRESHOLD=0.5)
    assert crawl.fates(site)["/b"] == "duplicate near_duplicate"
    assert "threshold of 0.5" in crawl(WEBCRAWL_DUPLICATE_THRESHOLD=0.9, status=2).err


def test_the_archive(serve, crawl):
    packed = gzip.compress(article("packed").encode())
    chunked = (
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n2;x\r\nde\r\n0\r\n\r\n"
    )
    pages = {f"/{n}": article(n) for n in range(6)} | {
        "/copy": article(0),
        "/chunked": Raw(chunked),
    }
    pages["/packed"] = Reply(packed, headers={"Content-Encoding": "gzip"})
    site = serve({"/": '<a href="/0">the <b>first</b></a>' + links(*pages), **pages})
    crawl(site, WEBCRAWL_WARC_SIZE=4000)

    files, records = list(crawl.path.glob("warc/*.warc.gz")), crawl.records()
    assert len(files) == sum(record.type == "warcinfo" for record in records) > 2
    assert {record.headers.protocol for record in records} == {"WARC/1.1"}
    crawl.command("warcio", "check", *files).wait()

    for record in records:
        if record.type == "response":
            assert int(record.http["Content-Length"]) == len(record.body)
            assert "Transfer-Encoding" not in record.http
    assert crawl.response(site.url("/chunked")).body == b"abcde"
    assert crawl.response(site.url("/packed")).body == packed
    assert crawl.rows(site)["/packed"]["text"] == prose("packed")

    first, revisit = crawl.response(site.url("/0")), crawl.response(site.url("/copy"))
    assert (revisit.type, revisit.body) == ("revisit", b"")
    assert revisit.headers["WARC-Refers-To"] == first.headers["WARC-Record-ID"]
    assert revisit.headers["WARC-Payload-Digest"] == first.headers["WARC-Payload-Digest"]
    [request] = [r for r in records if r.type == "request" and r.url == first.url]
    assert request.headers["WARC-Concurrent-To"] == first.headers["WARC-Record-ID"]
    assert request.http["User-Agent"] == site.hits("/0")[0].headers["user-agent"]

    for url, name, offset in crawl.query("SELECT url, warc_file, warc_offset FROM visits"):
        with (crawl.path / "warc" / name).open("rb") as file:
            file.seek(offset)
            assert next(ArchiveIterator(file)).rec_headers["WARC-Target-URI"] == url
    anchors = crawl.query("SELECT text FROM links WHERE key = ?", site.url("/0"))
    assert anchors == [("the first",), ("/0",)]


@pytest.mark.parametrize("step", [1, -1], ids=["best first", "best last"])
def test_the_original_is_the_canonical_url_or_else_the_plainest(serve, any_crawl, step):
    story, note = prose("story", 400), prose("note", 400)
    canonical = '<link rel="canonical" href="/wiki/The_Article">'
    pages = {
        "/wiki/The_Article": f"{canonical}<p>{story}",
        "/my-note": f"<p>{note}",
        "/a/b/my-note": f"<p>{note}",
        "/6": f"<p>{note}",
        "/7b912a1855": f"<p>{note}",
        "/my-note?id=7&from=list": f"<p>{note} seen at revision seven",
        "/Alias": f"{canonical}<p>Redirected from Alias {story}",
        "/Other": f"{canonical}<p>Redirected from Alias {story}",
        "/hidden": f"<meta name=robots content=noindex><p>{prose('hidden')}",
        "/part": f"{canonical}<p>{prose('a text of its own')}",
    }
    site = serve({"/": links(*list(pages)[::step]), **pages})

    any_crawl(site, own=site.host)

    rows = any_crawl.rows(site).items()
    assert {t: (r["duplicate_of"], r["reason"]) for t, r in rows if r["duplicate_of"]} == {
        "/6": (site.url("/my-note"), "exact_copy"),
        "/7b912a1855": (site.url("/my-note"), "exact_copy"),
        "/a/b/my-note": (site.url("/my-note"), "exact_copy"),
        "/my-note?id=7&from=list": (site.url("/my-note"), "near_duplicate"),
        "/Alias": (site.url("/wiki/The_Article"), "near_duplicate"),
        "/Other": (site.url("/wiki/The_Article"), "near_duplicate"),
    }
    sitemap = any_crawl.webcrawl("export", "--format", "sitemap").out
    listed = re.findall(f"<loc>{site.url('')}(.*?)</loc>", sitemap)
    assert sorted(listed) == ["/", "/my-note", "/wiki/The_Article"]
