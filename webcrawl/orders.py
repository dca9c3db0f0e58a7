"""Crawl orders. Each gives a score to the ways that lead to a URL, and the highest goes first."""

import math
from typing import NamedTuple

import xxhash

DAMPING = 0.85


class Lead(NamedTuple):
    """One way to a URL: a link, or an entry of a sitemap."""

    url: str
    depth: int
    text: str = ""  # of the anchor
    page: str | None = None  # that holds it
    page_score: float = 0.0  # when it was fetched
    share: float = 1.0  # of that page's leads that the crawl may follow
    sitemap_priority: float | None = None  # None for a link
    promise: float = 0.0  # from 0 to 1, in a crawl with a topic


class Order:
    adds_up = False  # whether a URL's score is the sum over its leads, or else that of the best

    # These three are for the orders in this file, and are not public.
    moves = True  # whether later leads count. Without that, a queued URL takes less memory
    links_overtake = True  # whether a page's links may belong ahead of all that is queued
    host_weight = 0.0  # what each queued URL adds to its host's score

    def score(self, lead: Lead) -> float:
        raise NotImplementedError("it needs a method score(self, lead)")


def _within_a_level(lead: Lead) -> float:
    return 0.0 if lead.sitemap_priority is None else round(lead.sitemap_priority - 0.5, 2) / 2


class BreadthFirst(Order):
    moves = links_overtake = False

    def score(self, lead: Lead) -> float:
        return _within_a_level(lead) - lead.depth


class DepthFirst(Order):
    moves = False

    def score(self, lead: Lead) -> float:
        return _within_a_level(lead) + lead.depth


class LargerSites(BreadthFirst):
    """The host with the most URLs queued (Castillo, Marin, Rodríguez and Baeza-Yates, 2004)."""

    links_overtake = True
    host_weight = 1024.0


class Random(Order):
    """A weighted sample without replacement (Efraimidis and Spirakis, 2006)."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed % 2**64

    def score(self, lead: Lead) -> float:
        draw = (xxhash.xxh3_64_intdigest(lead.url.encode(), self._seed) + 1) / 2**64
        return math.log(draw) / weight_of(lead.sitemap_priority)


class Backlinks(Order):
    adds_up = True

    def score(self, lead: Lead) -> float:
        return 1.0 if lead.sitemap_priority is None else lead.sitemap_priority


class Opic(Order):
    """A page hands its cash on to its links (Abiteboul, Preda and Cobena, 2003)."""

    adds_up = True

    def score(self, lead: Lead) -> float:
        return lead.page_score * lead.share


class PageRank(Order):
    """The rank that links bring to a URL, where each page has 1 - DAMPING of its own.

    This is the estimate between two computations over all pages, which worker/rescoring.py makes.
    """

    adds_up = True

    def score(self, lead: Lead) -> float:
        return DAMPING * (1 - DAMPING + lead.page_score) * lead.share


class Topic(Order):
    def score(self, lead: Lead) -> float:
        return lead.promise


def weight_of(sitemap_priority: float | None) -> float:
    """A link counts as much as an entry of the usual priority."""
    return 0.5 if sitemap_priority is None else max(sitemap_priority, 0.01)


ORDERS: dict[str, type[Order]] = {
    "bfs": BreadthFirst,
    "dfs": DepthFirst,
    "random": Random,
    "backlinks": Backlinks,
    "larger-sites": LargerSites,
    "opic": Opic,
    "pagerank": PageRank,
    "topic": Topic,
}
