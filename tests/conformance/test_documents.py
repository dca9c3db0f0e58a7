"""The encoding cases of html5lib, and the sitemaps and feeds of crawler-commons."""

import codecs
import re

from webcrawl.documents.charset import DEFAULT, declared, decode
from webcrawl.documents.sitemaps import read_sitemap

_CASE = re.compile(rb"#data\n(.*?)\n#encoding\n(\S+)", re.DOTALL)

# These are the numbers of entries in each file, counted from its text.
ENTRIES = {
    "atom.xml": 1,
    "feed.rss": 4,
    "hebdenbridgetimes-articles-sitemap.xml": 74,
    "pagemaps-sitemap.xml": 2,
    "shinpaideshou-news-sitemap.xml": 3,
    "sitemap-images.xml": 1,
    "sitemap-links.xml": 3,
    "sitemap-mobile.xml": 3,
    "sitemap-news.xml": 2,
    "sitemap-videos-tvshow.xml": 1,
    "sitemap-videos.xml": 3,
    "sitemap-with-bom.txt": 2,
    "sitemap.badns.xml": 2,
    "sitemap.index.xml": 15,
    "sitemap.ns.xml": 2,
    "sitemap.txt": 2,
    "sitemap.txt.gz": 5,
    "xmlRss_pubDate.xml": 7,
    "xmlSitemap.gz": 5,
}


def test_sitemaps_and_feeds(data):
    paths = [path for path in data.glob("sitemap-files/*/**/*") if path.is_file()]
    read = {p.name: read_sitemap("http://a.test/", p.read_bytes(), expected=True) for p in paths}
    assert {name: len(document.listings) for name, document in read.items()} == ENTRIES
    assert all(listing.is_sitemap for listing in read["sitemap.index.xml"].listings)
    assert read["xmlSitemap.gz"].listings[0][3:] == ("2005-01-01", "monthly", 0.8)


def test_encoding_declarations(data):
    """The cases expect windows-1252 where nothing is declared, which is where detection starts."""
    cases = [c for p in data.glob("html5lib-encoding/*.dat") for c in _CASE.findall(p.read_bytes())]
    assert len(cases) == 82
    for body, label in cases:
        marked = body.startswith(codecs.BOM_UTF8)
        found = decode(body, None, markup=True)[1] if marked else declared(body) or DEFAULT
        assert codecs.lookup(found).name == codecs.lookup(label.decode()).name, body


def test_detection(data):
    body = (data / "html5lib-encoding/chardet/test_big5.txt").read_bytes()
    assert decode(body, None, markup=False)[1] == "big5hkscs"
