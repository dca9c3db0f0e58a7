"""Hostile responses end with a named reason, and the crawl goes on."""

import gzip
import itertools
import resource

import brotli

from tests.support.crawling import TIMEOUT, scaled
from tests.support.documents import NEVER_ENDING_CONVERTER
from tests.support.site import Raw, Reply, dripping, links, plain

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
MEMORY_CAP = 1024**3  # This limits the data of each process, including the readers.


def laughs():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    secret = '<!ENTITY f SYSTEM "job/job.json">'
    body = "<urlset><url><loc>/after-laughs</loc><lastmod>&e10;&f;</lastmod></url></urlset>"
    return Reply(f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{levels}{secret}]>{body}', type="text/xml")


def test_each_limit_on_size_under_a_cap_on_memory(serve, crawl):
    zeros, endless = bytes(2**24), itertools.repeat(bytes(65536))
    hostile = {
        "/endless": lambda hit: Raw(itertools.chain([HEAD + b"\r\n"], endless)),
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
    patient = {"DOWNLOAD_TIMEOUT": TIMEOUT, "WEBCRAWL_READ_TIMEOUT": TIMEOUT}
    process = crawl.start(site, deny="/out/", host_concurrency=4, RETRY_TIMES=0, **patient)
    resource.prlimit(process.popen.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    process.wait()

    reasons = dict(crawl.query("SELECT url, reason FROM visits"))
    assert {target: reasons[site.url(target)] for target in hostile} == {
        "/endless": "body_too_large",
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
    assert crawl.response(site.url("/endless")).headers["WARC-Truncated"] == "length"


def test_a_response_that_never_ends_is_cut_off_in_time(serve, crawl):
    slow = {"/drip": dripping(HEAD + b"\r\n"), "/drip-head": dripping(HEAD + b"X: ")}
    site = serve({"/": links(*slow, "/fine"), "/fine": "fine", **slow})
    quick = {"DOWNLOAD_TIMEOUT": scaled(4), "RETRY_TIMES": 0, "WEBCRAWL_BACK_OFF": 0.01}

    crawl(site, host_concurrency=4, **quick)

    fates = crawl.fates(site)
    assert (fates["/drip"], fates["/drip-head"]) == ("stored body_too_slow", "failed timeout")
    assert fates["/fine"] == "stored"
    assert crawl.response(site.url("/drip")).headers["WARC-Truncated"] == "time"


def test_a_page_that_takes_too_long_to_read_is_archived_and_the_rest_goes_on(serve, crawl):
    # Its type is not declared, so it goes to the same reader process as the HTML pages.
    heavy = Reply("word " * 1000, type=None)
    site = serve({"/": links("/heavy", "/a"), "/heavy": heavy, "/a": "a"})
    (crawl.directory / "slow.py").write_text(NEVER_ENDING_CONVERTER)

    crawl(site, WEBCRAWL_CONVERTERS={"text/plain": "slow.convert"}, WEBCRAWL_READ_TIMEOUT=scaled(3))

    assert crawl.fates(site) == {"/": "stored", "/heavy": "stored unreadable", "/a": "stored"}
    assert crawl.response(site.url("/heavy")).body == heavy.body.encode()


def test_a_crawl_fits_itself_to_the_limit_on_open_files(serve, crawl):
    pages = {f"/{n}": Reply(str(n), after=0.5) for n in range(200)}
    site = serve({"/": links(*pages), **pages})

    done = crawl(site, host_concurrency=200, under=["prlimit", "--nofile=160"])

    assert "allows 32 requests at once" in done.err
    assert set(crawl.fates().values()) == {"stored"}
    assert site.most_at_once <= 32
