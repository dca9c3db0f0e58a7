"""The `links` column of a visit. The view of that name in catalogue_triggers.sql reads it too.

It is a JSON list of [url, text, nofollow, key, cue], each without its last values if they are the
defaults. A URL at the origin of the page's key is stored from its path on, since most are there.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from webcrawl.documents.model import Link
from webcrawl.urls.resolve import origin_of

_dumps = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


def pack_links(links: Iterable[Link], page_key: str) -> str:
    home = _origin(page_key) + "/"
    records: list[tuple[Any, ...]] = []
    for url, key, text, nofollow, cue in links:
        short = url[len(home) - 1 :] if url.startswith(home) else url
        if cue:
            records.append((short, text, int(nofollow), key, cue))
        elif key != url:
            records.append((short, text, int(nofollow), key))
        else:
            records.append((short, text, 1) if nofollow else (short, text))
    return _dumps(records)


def unpack_links(column: str, page_key: str) -> Iterator[Link]:
    origin = _origin(page_key)
    for short, text, *rest in json.loads(column):
        url = origin + short if short[0] == "/" else short
        yield Link(url, rest[1] if len(rest) > 1 else url, text, bool(rest and rest[0]), *rest[2:])


def followed_keys(column: str, page_key: str) -> list[str]:
    """Return the keys of the links without nofollow, faster than `unpack_links` would."""
    origin = _origin(page_key)
    return [
        link[3] if len(link) > 3 else origin + link[0] if link[0][0] == "/" else link[0]
        for link in json.loads(column)
        if len(link) == 2 or not link[2]
    ]


def _origin(key: str) -> str:
    return origin_of(key) if key.startswith(("http://", "https://")) else ""
