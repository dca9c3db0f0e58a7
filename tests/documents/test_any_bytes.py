"""No reader raises, whatever it is given."""

import contextlib
import gzip

from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawl.core.errors import UserError
from webcrawl.documents.directives import from_headers
from webcrawl.fetch.cookies import cookie_header, updated
from webcrawl.fetch.messages import Head
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.politeness.pacing import retry_after
from webcrawl.policy.politeness.robots import parse_robots
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.seeds import read_seeds
from webcrawl.worker.parsing.helper import perform
from webcrawl.worker.parsing.messages import Task

URL = "http://a.test/2024/05/page?colour=red&size=2"


def soup(words):
    """Generate random bytes, among words that lead a reader beyond its first checks."""
    known = st.sampled_from([word.encode("latin-1") for word in words.split("|")])
    return st.lists(known | known | st.binary(max_size=6), max_size=30).map(b"".join)


COMMON = (
    "http://|https://|a.test|[::1]|/|..|?|#|%|&|=|;|,|:|@|\\| |\t|\n|\r|\"|'|1|-|\xff\xfe|\xc3\xa9"
)
MARKUP = soup(
    f"{COMMON}|<|>|<a href=|<base href=|<meta charset=|utf-16|iso-2022-jp|big5|<pre>|<main>|<nav>"
    "|<title>|<frameset>|<table>|<link rel=canonical href=|<meta http-equiv=refresh content=|<!--"
    "|<url>|<loc>|</loc>|</url>|<item>|<link|<priority>|<![CDATA[|&#|xmlns:|<x:y>|\x1b$B"
)
STARTS = [b"", b"<urlset>", b"<rss>", b"<?xml encoding=", b"\xef\xbb\xbf", b"\xfe\xff", b"\x1f\x8b"]
BODIES = st.builds(bytes.__add__, st.sampled_from(STARTS), MARKUP)
HEADS = soup(
    f"{COMMON}|\nContent-Type: text/html; charset=|\nContent-Type: text/plain|utf-7|utf-16"
    "|\nContent-Encoding: |gzip|br|deflate|\nLink: <|>; rel=canonical|\nRefresh: 0;|\nLocation: "
    "|\nSet-Cookie: a=|; expires=|; max-age=|; domain=|\nRetry-After: |Jan|2024|\nX-Robots-Tag: "
).map(lambda fields: Head.parse(b"HTTP/1.1 302 Found\n" + fields))


@settings(max_examples=1500)
@given(HEADS, BODIES | BODIES.map(gzip.compress), st.booleans())
def test_documents(head, body, expects_sitemap):
    task = Task(URL, head, body, URL, expects_sitemap, Similarity(min_words=1), 10**6, 0)
    document = perform(task).document
    # Encoding fails on a lone surrogate.
    assert (document.title + document.text).encode() is not None
    for link in (*document.links, *(document.listings or ())):
        assert link.url.isascii()
        assert canonical_key(link.key) == link.key


@settings(max_examples=500)
@given(HEADS)
def test_headers(head):
    from_headers(head.all("x-robots-tag"))
    assert retry_after(head.get("retry-after"), head.get("retry-after"), 0) >= 0
    header = cookie_header(updated([], URL, head.all("set-cookie")), URL) or ""
    assert not {"\r", "\n"} & set(header)


@settings(max_examples=1000)
@given(
    soup(
        f"{COMMON}|\nUser-agent: *|\nDisallow: |\nAllow: /|*|$|\nCrawl-delay: |\nRequest-rate: "
        "|0|1/0|0/1|nan|inf|e999|m|\nSitemap: |\nHost: "
    )
)
def test_robots_txt(body):
    rules = parse_robots(b"User-agent: *\n" + body).rules
    assert rules.allow(URL) in (True, False)
    assert 0 <= rules.delay < float("inf")


@settings(max_examples=500)
@given(soup(f"{COMMON}|sep=|url|PK\x03\x04|\x00"))
def test_seed_files(tmp_path, content):
    (tmp_path / "seeds.csv").write_bytes(content)
    with contextlib.suppress(UserError):
        assert all(url.isascii() for url in read_seeds(str(tmp_path / "seeds.csv")).urls)
