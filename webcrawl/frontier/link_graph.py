"""The links of all workers' pages, kept in the crawl's state for `pagerank` and `backlinks`.

A page's value has three parts with spaces between them: its targets' fingerprints in base64, a
sitemap's weights in base64, and a checksum of its host. Format 1 left out the last.
"""

import zlib
from array import array
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Sequence

from webcrawl.frontier.contract import Changes, State, Store
from webcrawl.frontier.state import Table
from webcrawl.orders import Order, weight_of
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
        targets, weights = array("q", (fingerprint(found.entry.key) for found in leads)), b""
        if any(found.sitemap_priority is not None for found in leads):
            weights = bytes(round(100 * weight_of(found.sitemap_priority)) for found in leads)
        host = zlib.crc32(page.host.encode())
        text = (b"%s %s %x" % (b64encode(targets), b64encode(weights), host)).decode()
        changes[PARTS[source % len(PARTS)].section][str(source)] = text
    return changes


class LinkGraph:
    def __init__(self) -> None:
        self._pages, self._hosts, self._counts = array("q"), array("q"), array("q")
        self._targets, self._weights = array("q"), bytearray()

    def load(self, store: Store, part: Table[str]) -> None:
        for name, text in part.read(store).items():
            packed, weights, host, *_ = *text.split(" "), "", ""
            self._pages.append(int(name))
            self._hosts.append(int(host or "0", 16))
            self._counts.append(
                count := len(targets := b64decode(packed)) // self._targets.itemsize
            )
            self._targets.frombytes(targets)
            self._weights += b64decode(weights) or bytes([100]) * count

    def ranks(self, order: Order | None = None) -> Scores:
        """Compute an order's scores, or else PageRank, and return a function that looks them up.

        NumPy and SciPy release the GIL for most of this work.
        """
        import numpy as np

        from webcrawl.policy.link_scores import Links, scores_for

        ids, places = np.unique(np.concatenate([self._pages, self._targets]), return_inverse=True)
        pages, targets = np.split(places, [len(self._pages)])
        weights = np.frombuffer(self._weights, np.uint8) / 100
        links = Links.of(pages, self._hosts, self._counts, targets, weights, len(ids))
        ranks = scores_for(order, links)

        def scores(entries: Sequence[Entry]) -> list[float | None]:
            wanted = np.fromiter((fingerprint(entry.key) for entry in entries), np.int64)
            found = np.searchsorted(ids, wanted) % len(ids)
            known = (ids[found] == wanted).tolist()
            return [r if k else None for r, k in zip(ranks[found].tolist(), known, strict=True)]

        return scores

    def __bool__(self) -> bool:
        return bool(self._pages)
