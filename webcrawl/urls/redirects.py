"""Redirects are resolved here: the target of one hop, and the end of a chain."""

from collections.abc import Callable
from typing import NamedTuple

from webcrawl.urls.resolve import try_resolve

MAX_HOPS = 40  # This is twice Scrapy's default limit, so a recorded chain seldom reaches it.


class Chain(NamedTuple):
    """The keys along a chain of redirects, from the first to the last.

    A loop ends with the first key that comes round again.
    """

    keys: list[str]
    is_loop: bool

    @property
    def end(self) -> str:
        return self.keys[-1]


def redirect_target(location: str | None, url: str) -> str | None:
    """Return the URL that a Location header in the response to `url` leads to.

    The result is None if the header is missing, empty or malformed, or if its scheme is not one
    that the job fetches.
    """
    return try_resolve(location, url) if location else None


def follow(key: str, next_key: Callable[[str], str | None], max_hops: int = MAX_HOPS) -> Chain:
    """Follow redirects from `key` until they end, loop, or have taken `max_hops` hops.

    `next_key` returns the key that a key redirects to, or None where the chain ends.
    """
    keys = [key]
    while len(keys) <= max_hops and (target := next_key(keys[-1])):
        if target in keys:
            return Chain([*keys, target], is_loop=True)
        keys.append(target)
    return Chain(keys, is_loop=False)
