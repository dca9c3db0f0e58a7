"""How plain a URL is, for the choice between several that show the same page."""

import re

from webcrawl.urls.resolve import target_of

_INDEX_FILE = re.compile(r"/(index|default)\.\w{2,5}$", re.IGNORECASE)
_TITLE = re.compile(r"/[^\W_]+([-_][^\W_]+)+/?$")
_NUMBER = re.compile(r"/\d+/?$")
_HASH = re.compile(r"[/=](?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{10,}\b")
_MAIN_BRANCH = re.compile(r"/(branch|blob|tree)/(main|master|trunk|HEAD)(/|$)")


def clutter(key: str) -> tuple[int, ...]:
    """Return a value that is lower for a plainer key. docs/duplicates.md gives the order."""
    path, _, query = target_of(key).partition("?")
    arguments = path.count(";") + (query.count("&") + 1 if query else 0)
    folder, is_index = _INDEX_FILE.subn("/", path)
    segments = list(filter(None, folder.split("/")))
    has_hash = _HASH.search(f"{path}?{query}") is not None
    return has_hash, arguments, len(segments), is_index, not _MAIN_BRANCH.search(path)


def is_title_of(key: str, other: str) -> bool:
    """Return whether one key ends in a title, such as /green-tea, and the other in a number."""
    return bool(_TITLE.search(key) and _NUMBER.search(other))
