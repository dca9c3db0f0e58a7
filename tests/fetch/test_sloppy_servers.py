"""Encodings, compression and framing that are wrong in the ways that browsers forgive."""

import gzip
import zlib

import brotli

from tests.support.site import Raw, Reply, links, plain, prose

QUICK = {"WEBCRAWL_BACK_OFF": 0.01}
CHINESE = (
    "今天天气很好，我们一起去公园散步。图书馆里有许多关于历史和科学的书籍，学生们都喜欢在那里学习。"
)


def page(name):
    return f"<p>{prose(name)}</p>{links(f'/child-of-{name}')}".encode()


def test_text_is_decoded_by_mark_header_declaration_and_then_detection(serve, crawl):
    misspelt = '<meta httpequiv="ContentType" content="text/html; charset=gbk"><p>今天天气很好</p>'
    pages = {
        "/bom": Reply("\ufeff<p>crème</p>", type="text/html; charset=windows-1251"),
        "/header": Reply(b"<meta charset=utf-8>\xcc\xe8\xf0", type="text/html; charset=cp1251"),
        "/meta": Reply(b"<meta charset=koi8-r>\xed\xc9\xd2!", type="text/html; charset=bogus"),
        "/misspelt": Reply(misspelt.encode("gbk"), type="text/html"),
        "/undeclared": Reply(f"<p>{CHINESE}</p>".encode("gbk"), type="text/html"),
    }
    site = serve({"/": links(*pages), **pages})
    crawl(site)
    texts = [crawl.rows(site)[target]["text"] for target in pages]
    assert texts == ["crème", "Мир", "Мир!", "今天天气很好", CHINESE]


def test_content_encoding_that_misdescribes_the_body(serve, crawl):
    bodies = {
        "a": ("deflate", zlib.compress(page("a"), wbits=-15)),
        "b": ("gzip", gzip.compress(page("b")) + b"\n<!-- cached -->"),
        "c": ("deflate, gzip", gzip.compress(zlib.compress(page("c")))),
        "d": ("gzip", page("d")),
        "e": ("BR", brotli.compress(page("e"))),
        "f": ("UTF-8", page("f")),
        "g": ("gzip", gzip.compress(page("g"))[:-8]),
    }
    pages = {f"/{n}": Reply(b, headers={"Content-Encoding": c}) for n, (c, b) in bodies.items()}
    site = serve({"/": links(*pages), **pages})
    crawl(site)
    assert set(site.asked) >= {f"/child-of-{name}" for name in bodies}
    assert crawl.fates(site)["/g"] == "stored bad_compression"
    assert [crawl.response(site.url(t)).body for t in pages] == [b for _, b in bodies.values()]


def test_a_body_that_ends_early_is_tried_again_and_then_kept_and_marked(serve, crawl):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    a, b = page("a"), page("b")
    unzipped_length = b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(a)
    pages = {
        "/a": Raw(head + unzipped_length + gzip.compress(a)),
        "/b": Raw(head + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(b), b)),
    }
    site = serve({"/": links(*pages), **pages})
    crawl(site, **QUICK)
    for name in "ab":
        assert crawl.fates(site)[f"/{name}"] == "stored disconnected"
        assert crawl.response(site.url(f"/{name}")).headers["WARC-Truncated"] == "disconnect"
        assert (len(site.hits(f"/{name}")), len(site.hits(f"/child-of-{name}"))) == (3, 1)


def test_odd_heads_are_read_and_archived_byte_for_byte(serve, crawl):
    starts = {
        "a": b"HTTP/1.1 200 OK\r\n\xe2\x80\x98x-note\xe2\x80\x99: 1",
        "b": b"HTTP/1.1 200 OK\r\njust words",
        "c": b"HTTP/1.1 200",
        "d": b"HTTP/1.1 200 OK\r\nX-Long: " + b"x" * 70_000,
        "e": b"HTTP/1.1 200 OK\r\nContent-Length: %d" % len(page("e")),
        "f": b"HTTP/1.1 200 OK\r\nSet-Cookie: gr\xf6\xdfe=1",
        "g": b'HTTP/1.0 200 OK\nContent-Disposition: inline; filename="men\xc3\xbc.html"',
    }
    rest = b"\r\nConnection: close\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s"
    sent = {n: start + rest % (len(page(n)), page(n)) for n, start in starts.items()}
    pages = {f"/{name}": Raw(message) for name, message in sent.items()}
    pages["/hints"] = Raw(b"HTTP/1.1 103 Early Hints\r\n\r\n" + Reply(page("hints")).encode())
    site = serve({"/": links(*pages, "/ssh"), "/ssh": Raw(b"SSH-2.0-OpenSSH\r\n"), **pages})
    crawl(site, **QUICK)
    fates = crawl.fates(site)
    assert ({fates[target] for target in pages}, fates["/ssh"]) == (
        {"stored"},
        "failed bad_response",
    )
    archive = gzip.decompress(next(crawl.path.glob("warc/*")).read_bytes())
    assert [name for name, message in sent.items() if message not in archive] == []
    assert crawl.records()
    assert site.hits("/child-of-f")[0].headers["cookie"] == "gr\xf6\xdfe=1"


def test_robots_txt_with_a_mark_wildcards_and_escapes(serve, crawl):
    rules = "Disallow: /*sort=\nDisallow: /%7Eold/\nDisallow: /menü/\nDisallow: /shop/\n"
    robots = plain(f"\ufeffUser-agent: *\r\n{rules}Allow: /shop/*/page=*/$\n")
    blocked = ["/list?sort=%3Aprice", "/~old/a", "/men%C3%BC/a", "/shop/hats/page=2/x"]
    site = serve({"/": links(*blocked, "/shop/hats/page=2/", "/sort/"), "/robots.txt": robots})
    crawl(site)
    assert site.asked == ["/", "/shop/hats/page=2/", "/sort/"]
