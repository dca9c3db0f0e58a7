"""The template of a URL, by which views are learnt that no word in the URL gives away."""

import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from webcrawl.policy.traps.shapes import Address, is_token

_ENDING = re.compile(r"\.\w{2,5}$")
_SCRIPT = re.compile(r"\.(php\d?|cgi|aspx?|jsp|pl|py)$")


class Template(NamedTuple):
    text: str
    # If the URL was made from that of the page that links to it, this is the part that they share.
    subject: str | None


def template_of(page: Address, parent: Address | None) -> Template | None:
    """Return a template, such as /wiki/{}?tab=talk, or None if the URL is one of a kind."""
    name = name_in(parent) if parent and parent.origin == page.origin else None
    if parent and name and mentions(page, name):
        path = "/".join(_masked(segment, name) for segment in page.path.split("/"))
        path = _without_folders(path, parent.segments[:-1])
        query = "&".join(f"{n}={_masked(page.value(n), name)}" for n in page.names)
        return Template(page.origin + path + (f"?{query}" if query else ""), name)
    shape = page.shape
    return Template(shape, None) if shape != page.origin + page.path else None


def name_in(page: Address) -> str | None:
    """Return the part of a URL that tells its page from others: a value, or its last segment."""
    last = page.segments[-1] if page.segments else ""
    if page.arguments and (not last or _SCRIPT.search(last)):
        return _plain(max(map(page.value, page.names), key=len)) or None
    return _plain(last) or None


def mentions(page: Address, name: str) -> bool:
    return name in map(_plain, [*page.segments, *map(page.value, page.names)])


def takes_as_argument(page: Address, parent: Address) -> bool:
    """Return whether a URL passes the name of its parent to a program, as in ?title=Name."""
    name, values = name_in(parent), (_plain(page.value(name)) for name in page.names)
    is_named = bool(name) and not str(name).isdigit() and parent.origin == page.origin
    return is_named and any(value.rpartition("/")[2] == name for value in values)


def _plain(part: str) -> str:
    return _ENDING.sub("", unquote_plus(part)).replace("_", " ")


def _without_folders(path: str, folders: list[str]) -> str:
    """Let {} stand for the folders of a nested page too, where a view repeats them."""
    for folder in reversed(folders[1:]):
        path = path.replace(f"/{folder}/{{}}", "/{}")
    return path


def _masked(part: str, name: str) -> str:
    if _plain(part) == name:
        return "{}" + "".join(_ENDING.findall(part))
    return "#" if part.isdigit() or is_token(part) else part
