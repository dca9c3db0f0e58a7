"""The stored links of a page, as the program and a user's SQL read them."""

import pytest

from tests.support.site import links
from webcrawl.documents.model import Link
from webcrawl.repository.links import followed_keys, pack_links, unpack_links

LINKS = [
    Link("http://a/", "http://a/", "home"),
    Link("http://a//twice", "http://a//twice", "", nofollow=True),
    Link("http://a/?b=1&a=2", "http://a/?a=2&b=1", "sorted"),
    Link("http://a/x?sid=1", "http://a/x", "delete", cue="a cue"),
    Link("http://a:81/", "http://a:81/", "another port"),
    Link("https://a/", "https://a/", "another scheme"),
    Link("http://a.b/", "http://a.b/", "a longer name"),
]


@pytest.mark.parametrize("page", ["http://a/", "https://a/page", "data:,text", "file:///page"])
def test_links_come_back_as_they_were(page):
    column = pack_links(LINKS, page)
    assert list(unpack_links(column, page)) == LINKS
    assert followed_keys(column, page) == [link.key for link in LINKS if not link.nofollow]


def test_the_view_gives_whole_urls(serve, crawl):
    other = serve()
    site = serve({"/": links("/near", "/q?b=1&a=2", other.url("/far"))})
    crawl(site)
    assert crawl.query("SELECT url, key FROM links") == [
        (site.url("/near"), site.url("/near")),
        (site.url("/q?b=1&a=2"), site.url("/q?a=2&b=1")),
        (other.url("/far"), other.url("/far")),
    ]
