"""The links of all workers' pages, kept in the crawl's state for PageRank.

A page's value is its targets' fingerprints in base64. For a sitemap, a space and their weights
follow.
"""

from array import array
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Sequence

from webcrawl.frontier.contract import Changes, State, Store
from webcrawl.frontier.state import Table
from webcrawl.orders import weight_of
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.urls.canonical import fingerprint

PARTS = [Table(f"links {number}", str, str) for number in range(64)]

Scores = Callable[[Sequence[Entry]], list[float | None]]


def links_of(*pages: tuple[Entry, Sequence[Found]]) -> Changes:
    """Return the change to the crawl's state that adds these pages and their links to the graph."""
    changes: dict[str, State] = defaultdict(dict)
    for page, leads in pages:
        source = fingerprint(page.key)
        columns = [array("q", (fingerprint(found.entry.key) for found in leads)).tobytes()]
        if any(found.sitemap_priority is not None for found in leads):
            columns.append(bytes(round(100 * weight_of(found.sitemap_priority)) for found in leads))
        text = b" ".join(map(b64encode, columns)).decode()
        changes[PARTS[source % len(PARTS)].section][str(source)] = text
    return changes


class LinkGraph:
    def __init__(self) -> None:
        self._pages, self._counts = array("q"), array("q")
        self._targets, self._weights = array("q"), bytearray()

    def load(self, store: Store, part: Table[str]) -> None:
        for name, text in part.read(store).items():
            targets, weights = map(b64decode, text.partition(" ")[::2])
            self._pages.append(int(name))
            self._counts.append(count := len(targets) // self._targets.itemsize)
            self._targets.frombytes(targets)
            self._weights += weights or b"\1" * count

    def ranks(self) -> Scores:
        """Compute PageRank, and return a function that looks up the ranks of entries.

        NumPy and SciPy release the GIL for most of this work.
        """
        import numpy as np

        from webcrawl.policy.ranks import link_ranks

        ids, places = np.unique(np.concatenate([self._pages, self._targets]), return_inverse=True)
        sources = np.repeat(places[: len(self._pages)], self._counts)
        ranks = link_ranks(sources, places[len(self._pages) :], self._weights, len(ids))

        def scores(entries: Sequence[Entry]) -> list[float | None]:
            wanted = np.fromiter((fingerprint(entry.key) for entry in entries), np.int64)
            found = np.searchsorted(ids, wanted) % len(ids)
            known = (ids[found] == wanted).tolist()
            return [r if k else None for r, k in zip(ranks[found].tolist(), known, strict=True)]

        return scores

    def __bool__(self) -> bool:
        return bool(self._pages)
