"""Looking up a crawl's seeds by their host.

A job may have a million seeds, and a resume must not wait for work on each. So they are only
sorted, and those of a host are found when the crawl first asks about it.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

import xxhash

from webcrawl.urls.resolve import host_of, without_www


class SeedIndex:
    def __init__(self, urls: Iterable[str]) -> None:
        self._urls = sorted(urls)

    def __iter__(self) -> Iterator[str]:
        return iter(self._urls)

    def __len__(self) -> int:
        return len(self._urls)

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest("\n".join(self._urls).encode())

    def at_host(self, host: str) -> Iterator[str]:
        """Yield the seeds at any port of a host, with or without www."""
        bare = without_www(host)
        for scheme in self._schemes:
            for name in (bare, f"www.{bare}"):
                seeds = self._starting_with(f"{scheme}://{name}", then=("/", ":", "./", ".:"))
                yield from (seed for seed in seeds if without_www(host_of(seed)) == bare)

    def has_origin(self, origin: str) -> bool:
        return any(self._starting_with(origin, then=["/"]))

    def _starting_with(self, start: str, then: Iterable[str]) -> Iterator[str]:
        """Yield the seeds that go on after `start` with one of the endings in `then`."""
        urls = self._urls
        for ending in then:
            place = bisect_left(urls, prefix := start + ending)
            while place < len(urls) and urls[place].startswith(prefix):
                yield urls[place]
                place += 1

    @cached_property
    def _schemes(self) -> list[str]:
        schemes, place = [], 0
        while place < len(self._urls):
            schemes.append(self._urls[place].partition(":")[0])
            place = bisect_left(self._urls, f"{schemes[-1]};")  # The semicolon follows the colon.
        return schemes
