"""How plain a URL is, for the choice between several that show the same page."""

import re

from webcrawl.urls.resolve import target_of

_INDEX_FILE = re.compile(r"/(index|default)\.\w{2,5}$", re.IGNORECASE)
_MAIN_BRANCH = re.compile(r"/(branch|blob|tree)/(main|master|trunk|HEAD)(/|$)")


def clutter(key: str) -> tuple[int, ...]:
    """Return a value that is lower for a plainer key. It counts arguments, and then segments."""
    path, _, query = target_of(key).partition("?")
    arguments = path.count(";") + (query.count("&") + 1 if query else 0)
    folder, is_index = _INDEX_FILE.subn("/", path)
    return arguments, sum(map(bool, folder.split("/"))), is_index, not _MAIN_BRANCH.search(path)
