"""How plain a URL is, for the choice between several that show the same page."""

import re

from webcrawl.urls.resolve import target_of

_INDEX_FILE = re.compile(r"/(index|default)\.\w{2,5}$", re.IGNORECASE)
_HASH = re.compile(r"[/=](?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{10,}\b")
_MAIN_BRANCH = re.compile(r"/(branch|blob|tree)/(main|master|trunk|HEAD)(/|$)")


def clutter(key: str) -> tuple[int, ...]:
    """Return a value that is lower for a plainer key. docs/duplicates.md gives the order."""
    path, _, query = target_of(key).partition("?")
    arguments = path.count(";") + (query.count("&") + 1 if query else 0)
    folder, is_index = _INDEX_FILE.subn("/", path)
    segments = list(filter(None, folder.split("/")))
    has_hash, is_number = bool(_HASH.search(f"{path}?{query}")), "".join(segments[-1:]).isdigit()
    return has_hash, arguments, len(segments), is_number, is_index, not _MAIN_BRANCH.search(path)
