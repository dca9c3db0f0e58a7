"""A simulated crawl of a link graph, in memory, a page at a time and in any order."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from webcrawl.frontier.ordering import SEED_SCORE, Ordering
from webcrawl.orders import Lead, weight_of
from webcrawl.policy.link_scores import Links, scores_for
from webcrawl.urls.resolve import host_of


class Edge(NamedTuple):
    """A link or a sitemap entry that leads to `node`."""

    node: int
    sitemap_priority: float | None = None
    text: str = ""
    promise: float = 0.0


class Web(NamedTuple):
    """The graph that is crawled. A node is an index into `urls`."""

    urls: list[str]  # The pages come first, and then the sitemaps.
    pages: int
    starts: list[int]
    edges_from: Callable[[int], list[Edge]]


class _Queue:
    """A priority queue of nodes. An entry whose score is out of date is skipped, not removed."""

    def __init__(self, urls: list[str], host_weight: float) -> None:
        self.scores: dict[int, float] = {}
        self._urls, self._weight, self._serial = urls, host_weight, count()
        self._arrivals: dict[int, int] = {}
        self._heaps: dict[str, list[tuple[float, int, int]]] = defaultdict(list)
        self._largest: list[tuple[int, int, str]] = []

    def put(self, node: int, score: float) -> None:
        self.scores[node] = score
        arrival = self._arrivals.setdefault(node, next(self._serial))
        host = host_of(self._urls[node]) if self._weight else ""
        heapq.heappush(self._heaps[host], (-score, arrival, node))
        self._note_size(host)

    def take(self) -> tuple[int, float]:
        host = ""
        while self._weight:  # Such an order never rescores, so no heap has stale entries.
            size, _, host = heapq.heappop(self._largest)
            if -size == len(self._heaps[host]):
                break
        while True:
            priority, _, node = heapq.heappop(self._heaps[host])
            if self.scores.get(node) == -priority:
                self._note_size(host)
                return node, self.scores.pop(node)

    def _note_size(self, host: str) -> None:
        if self._weight and (size := len(self._heaps[host])):
            heapq.heappush(self._largest, (-size, next(self._serial), host))


class Replay:
    """One simulated crawl. Scores are computed anew each time the graph grows by `growth`."""

    def __init__(self, web: Web, ordering: Ordering, growth: float) -> None:
        self._web, self._ordering, self._growth = web, ordering, growth
        self._queue = _Queue(web.urls, ordering.host_weight)
        self._depths: dict[int, int] = {}
        self._links: list[tuple[int, list[int], list[float]]] = []
        self._fetched: Counter[str] = Counter()  # by host
        self._rank_at = 0

    def pages(self) -> Iterator[int]:
        """Yield the pages in the order of their fetching. Those that no link reaches come last."""
        web = self._web
        for starts in (web.starts, *([node] for node in range(web.pages))):
            new = [node for node in starts if node not in self._depths]
            self._depths |= dict.fromkeys(new, 0)
            for node in new:
                yield from self._fetch(node, SEED_SCORE)
            while self._queue.scores:
                yield from self._fetch(*self._queue.take())

    def _fetch(self, node: int, score: float) -> Iterator[int]:
        web, queue, ordering, depths = self._web, self._queue, self._ordering, self._depths
        if node < web.pages:
            yield node
        edges, adds_up = web.edges_from(node), ordering.order.adds_up
        weights = [weight_of(edge.sitemap_priority) for edge in edges]
        total, page, depth = sum(weights), web.urls[node], depths[node] + 1
        self._fetched[host := host_of(page)] += 1
        for (target, listed_at, text, promise), weight in zip(edges, weights, strict=True):
            before = queue.scores.get(target)
            if target in depths and (before is None or not ordering.moves):
                continue
            depths.setdefault(target, depth)
            lead = Lead(
                web.urls[target],
                depth,
                text,
                page,
                score,
                weight / total,
                listed_at,
                promise,
                self._fetched[host],
            )
            new = ordering.score(lead) + ((before or 0) if adds_up else 0)
            if before is None or adds_up or new > before:
                queue.put(target, new)
        if ordering.keeps_links:
            weights = [
                1.0 if edge.sitemap_priority is None else w
                for edge, w in zip(edges, weights, strict=True)
            ]
            self._links.append((node, [edge.node for edge in edges], weights))
            if len(self._links) >= self._rank_at:
                self._rank_at = len(self._links) + math.ceil(len(self._links) * self._growth)
                self._rescore()

    def _rescore(self) -> None:
        nodes, ends, shares = zip(*self._links, strict=True)
        urls, counts = self._web.urls, list(map(len, ends))
        hosts = [host_of(urls[node]) for node in nodes]
        links = Links.of(
            nodes, hosts, counts, np.concatenate(ends), np.concatenate(shares), len(urls)
        )
        ranks = scores_for(self._ordering.order, links).tolist()
        for node in list(self._queue.scores):
            self._queue.put(node, ranks[node])
