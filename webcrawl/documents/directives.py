"""Robots meta tags and X-Robots-Tag headers. Restrictions add up, and none is ever lifted."""

import re
from collections.abc import Iterable
from enum import Flag, auto

TOKEN = "webcrawl"  # This is our name in robots.txt, in meta tags and in headers.


class Directives(Flag):
    ALL = 0
    NOINDEX = auto()
    NOFOLLOW = auto()
    NOARCHIVE = auto()


_WORDS = {
    "noindex": Directives.NOINDEX,
    "nofollow": Directives.NOFOLLOW,
    "noarchive": Directives.NOARCHIVE,
    "nocache": Directives.NOARCHIVE,
    "none": Directives.NOINDEX | Directives.NOFOLLOW,
}
# These take a value after a colon, so they look like a robot's name, and the value can be "none".
_WITH_VALUE = re.compile(
    r"(unavailable_after|max-[a-z-]{1,20})\s{0,9}:\s*[^\s,;]*( [\w :+-]{0,40}:\d\d)?"
)
_AGENT = re.compile(r"\s*([a-z][\w./-]*)\s*:")


def from_meta(name: str, content: str) -> Directives:
    if name.strip().lower() not in ("robots", TOKEN):
        return Directives.ALL
    return _named(_WITH_VALUE.sub("", content.lower()))


def from_headers(values: Iterable[str]) -> Directives:
    """Return the directives that X-Robots-Tag headers address to us.

    A robot's name addresses what follows to that robot, up to the next name or the header's end.
    """
    found = Directives.ALL
    for value in values:
        ours = True
        for part in _WITH_VALUE.sub("", value.lower()).split(","):
            if agent := _AGENT.match(part):
                ours = agent[1].partition("/")[0] in ("robots", TOKEN)
            if ours:
                found |= _named(part)
    return found


def _named(text: str) -> Directives:
    found = Directives.ALL
    for word in re.findall(r"[\w-]+", text):
        found |= _WORDS.get(word, Directives.ALL)
    return found
