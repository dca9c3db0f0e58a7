"""Hostile responses end with a named reason, and the crawl goes on."""

import gzip
import itertools
import resource
import time

import brotli

from tests.support.site import Raw, Reply, links, plain

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
MEMORY_CAP = 1024**3  # This limits the data of each process, including the readers.


def dripping(start):
    yield start
    while True:
        yield b"x"
        time.sleep(0.05)


def laughs():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    secret = '<!ENTITY f SYSTEM "job/job.json">'
    body = "<urlset><url><loc>/after-laughs</loc><lastmod>&e10;&f;</lastmod></url></urlset>"
    return Reply(f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{levels}{secret}]>{body}', type="text/xml")


def test_each_limit_under_a_cap_on_memory_and_time(serve, crawl):
    zeros, endless = bytes(2**24), itertools.repeat(bytes(65536))
    hostile = {
        "/endless": lambda hit: Raw(itertools.chain([HEAD + b"\r\n"], endless)),
        "/drip": lambda hit: Raw(dripping(HEAD + b"\r\n")),
        "/drip-head": lambda hit: Raw(dripping(HEAD + b"X: ")),
        "/big-head": lambda hit: Raw(itertools.chain([HEAD + b"X: "], endless)),
        "/gzip": Reply(gzip.compress(zeros) * 200, headers={"Content-Encoding": "gzip"}),
        "/twice": Reply(
            brotli.compress(gzip.compress(zeros) * 2000, quality=1),
            headers={"Content-Encoding": "gzip, br"},
        ),
        "/links": "".join(f"<a href=/out/{n}>.</a>" for n in range(60_000)),
        "/nested": "<div><b>" * 100_000 + links("/after-nesting"),
        "/laughs": laughs(),
        "/bomb.gz": Reply(gzip.compress(b"<urlset>") + gzip.compress(b" " * 2**24) * 200),
    }
    fine = dict.fromkeys(["/fine", "/after-nesting", "/after-laughs"], "fine")
    site = serve({"/": links(*hostile, "/fine"), "/robots.txt": plain(""), **hostile, **fine})
    quick = {"DOWNLOAD_TIMEOUT": 3, "RETRY_TIMES": 0, "WEBCRAWL_BACK_OFF": 0.01}
    process = crawl.start(site, deny="/out/", host_concurrency=4, **quick)
    resource.prlimit(process.popen.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    process.wait()

    reasons = dict(crawl.query("SELECT url, reason FROM visits"))
    assert {target: reasons[site.url(target)] for target in hostile} == {
        "/endless": "body_too_large",
        "/drip": "body_too_slow",
        "/drip-head": "timeout",
        "/big-head": "headers_too_large",
        "/gzip": "too_large_to_read",
        "/twice": "too_large_to_read",
        "/links": "too_many_links",
        "/nested": "nested_too_deep",
        "/laughs": "xml_entities",
        "/bomb.gz": "too_large_to_read",
    }
    assert set(site.asked) >= fine.keys()
    assert crawl.query("SELECT lastmod FROM listings") == [("&e10;&f;",)]
    marks = {r.url: r.headers["WARC-Truncated"] for r in crawl.records() if r.type == "response"}
    assert (marks[site.url("/endless")], marks[site.url("/drip")]) == ("length", "time")


def test_a_page_that_takes_too_long_to_read_is_archived_and_the_rest_goes_on(serve, crawl):
    site = serve({"/": links("/heavy", "/a"), "/heavy": "<p>word " * 2_000_000, "/a": "a"})
    crawl(site, WEBCRAWL_READ_TIMEOUT=0.3)
    assert crawl.fates(site) == {"/": "stored", "/heavy": "stored unreadable", "/a": "stored"}
    assert len(crawl.response(site.url("/heavy")).body) == 16_000_000


def test_a_crawl_fits_itself_to_the_limit_on_open_files(serve, crawl):
    pages = {f"/{n}": Reply(str(n), after=0.5) for n in range(200)}
    site = serve({"/": links(*pages), **pages})

    done = crawl(site, host_concurrency=200, under=["prlimit", "--nofile=160"])

    assert "allows 32 requests at once" in done.err
    assert set(crawl.fates().values()) == {"stored"}
    assert site.most_at_once <= 32
