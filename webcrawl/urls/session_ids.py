"""Telling whether an argument such as `sid` names a visitor's session, or the page itself.

A session's id is left out of a key. Any other stays in it, and if it turns out to change nothing
after all, the crawl learns it as an alias.
"""

import re
from collections import defaultdict
from collections.abc import Container, Sequence

from webcrawl.urls.canonical import DOUBTFUL_ID, canonical_key
from webcrawl.urls.resolve import origin_of

_RANDOM = re.compile(
    r"[0-9a-f]{16,}(?<![0-9]{16})|[0-9a-f]{24,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=.*[0-9][a-z]+[0-9])(?=.*[a-z0-9]{12})[\w,%-]{16,}",
    re.IGNORECASE,
)
_MANY = 3
_MOST_LINKS = 0.8


def key_alone(url: str) -> str:
    """Return the key of a URL that comes without others, so that only its look is evidence."""
    if "?" not in url:
        return canonical_key(url)
    is_random = all(map(_looks_random, DOUBTFUL_ID.findall(url)))
    return canonical_key(url, keep_ids=not is_random)


def keys_among(urls: Sequence[str], page: str, onward: Container[str] = ()) -> dict[str, str]:
    """Return the keys of those of a page's links whose doubtful ids are no session's.

    A server hands one session's id to many pages. An id that names a page has many values at one
    path, as in a list, or is in one of the `onward` links, which lead to the next or the last page.
    """
    doubtful = {url: found[0] for url in urls if "?" in url and (found := DOUBTFUL_ID.search(url))}
    if not doubtful:
        return {}
    ids_at, keys_with = defaultdict(set), defaultdict(set)
    for url, id_ in doubtful.items():
        ids_at[key := canonical_key(url)].add(id_)
        keys_with[id_].add(key)
    home, own = f"{origin_of(page)}/", canonical_key(page) if DOUBTFUL_ID.search(page) else None
    local = {canonical_key(url) for url in urls if url.startswith(home)}

    def names_a_page(url: str, id_: str) -> bool:
        key, handed_to = canonical_key(url), len(keys_with[id_])
        if len(ids_at[key]) >= _MANY:
            return True
        if _looks_random(id_):
            return key == own and url in onward and ids_at.keys() == {key}
        return handed_to < max(_MANY, _MOST_LINKS * len(local))

    named = (url for url, id_ in doubtful.items() if names_a_page(url, id_))
    return {url: canonical_key(url, keep_ids=True) for url in named}


def _looks_random(argument: str) -> bool:
    return _RANDOM.fullmatch(argument.partition("=")[2]) is not None
