"""The format of sitemaps.org. If one file cannot hold all pages, an index lists several."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain, islice
from pathlib import Path
from urllib.parse import quote

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.documents.sitemaps import MAX_SIZE, MAX_URLS
from webcrawl.repository.catalogue import Row
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import opened
from webcrawl.urls.resolve import origin_of
from webcrawl.urls.routes import has_route

_LONGEST_URL = 2047
_IN_A_URL = "!$%&'()*+,/:;=?@"
_FRAME = 200  # This many bytes are left for the XML around the entries.


def write_sitemap(selection: Selection, path: Path | None) -> int:
    """Write a sitemap, or an index whose parts are to be published at the first page's origin."""
    rows = selection.rows_with(_belongs)
    urls = (row["url"] for row in rows)
    home = list(islice(urls, 1))
    parts = _parts(f"<url><loc>{_written(url)}</loc></url>\n" for url in chain(home, urls))
    first, second = next(parts, []), next(parts, None)
    if second is None:
        return _write(path, "urlset", first)
    if path is None:
        raise UserError("These pages need several sitemaps and an index. Name that with -o.")
    count, index = 0, []
    for number, part in enumerate(chain([first, second], parts), 1):
        count += _write(place := path.with_stem(f"{path.stem}-{number}"), "urlset", part)
        url = f"{origin_of(home[0])}/{quote(place.name)}"
        index.append(f"<sitemap><loc>{_written(url)}</loc></sitemap>\n")
    _write(path, "sitemapindex", index)
    return count


def _belongs(row: Row) -> bool:
    """Return whether a search engine may index a page at this URL. An own host's are all stored."""
    is_canonical = row["canonical"] in (None, row["key"])
    is_indexable = row["reason"] not in (Reason.NOINDEX, Reason.ROBOTS_TXT)
    is_indexable = is_indexable and not has_route(row["url"])  # Search engines ignore a route.
    return is_canonical and is_indexable and len(_written(row["url"])) <= _LONGEST_URL


def _written(url: str) -> str:
    origin = origin_of(url)
    return escape(origin + quote(url.removeprefix(origin), _IN_A_URL))


def _parts(entries: Iterable[str]) -> Iterator[list[str]]:
    part, size = list[str](), _FRAME
    for entry in entries:
        if len(part) == MAX_URLS or size + len(entry) > MAX_SIZE:
            yield part
            part, size = [], _FRAME
        part.append(entry)
        size += len(entry)
    yield part


def _write(path: Path | None, root: str, entries: list[str]) -> int:
    start = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    lines = ['<?xml version="1.0" encoding="UTF-8"?>\n', start, *entries, f"</{root}>\n"]
    with opened(path) as file:
        file.writelines(line.encode() for line in lines)
    return len(entries)
