"""A sitemap (sitemaps.org), or an index with its parts beside it if one file cannot hold all."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from webcrawl.core.errors import UserError
from webcrawl.documents.sitemaps import MAX_SIZE, MAX_URLS
from webcrawl.repository.catalogue import Row
from webcrawl.results.exports.selection import Selection
from webcrawl.urls.resolve import origin_of

_LONGEST_URL = 2047
_IN_A_URL = "!$%&'()*+,/:;=?@"
_FRAME = 200  # bytes


def write_sitemap(selection: Selection, file: BinaryIO, path: Path | None) -> int:
    """The parts are taken to be published at the root of the first page's site."""
    rows = _listable(selection)
    home = next(rows, None)
    parts = _parts(
        f"<url><loc>{_written(row['url'])}</loc></url>\n"
        for row in chain(filter(None, [home]), rows)
    )
    first, second = next(parts, []), next(parts, None)
    if home is None or second is None:
        return _write(file, "urlset", first)
    if path is None:
        raise UserError("These pages need several sitemaps and an index. Name that with -o.")
    count, index = 0, []
    for number, part in enumerate(chain([first, second], parts), 1):
        with (place := path.with_stem(f"{path.stem}-{number}")).open("wb") as one:
            count += _write(one, "urlset", part)
        url = f"{origin_of(home['url'])}/{quote(place.name)}"
        index.append(f"<sitemap><loc>{_written(url)}</loc></sitemap>\n")
    _write(file, "sitemapindex", index)
    return count


def _listable(selection: Selection) -> Iterator[Row]:
    for row in selection.rows():
        if len(_written(row["url"])) <= _LONGEST_URL:
            yield row
        else:
            selection.skipped += 1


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


def _write(file: BinaryIO, root: str, entries: list[str]) -> int:
    start = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    lines = ['<?xml version="1.0" encoding="UTF-8"?>\n', start, *entries, f"</{root}>\n"]
    file.writelines(line.encode() for line in lines)
    return len(entries)
