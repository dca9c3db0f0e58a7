"""Crawl orders. Each gives a score to the ways that lead to a URL, and the highest goes first."""

import math
from typing import NamedTuple

import xxhash

DAMPING = 0.85
VOTES_PER_HOST = 10  # In `backlinks`, the pages of a host share this many votes.


class Lead(NamedTuple):
    """One way to a URL: a link, or an entry of a sitemap."""

    url: str
    depth: int
    text: str = ""  # the anchor's text
    page: str | None = None  # the URL of the page that holds the link
    page_score: float = 0.0  # the score that the page had when it was fetched
    share: float = 1.0  # this lead's share of the page's leads that the crawl may follow
    sitemap_priority: float | None = None  # It is None for a link.
    promise: float = 0.0  # In a crawl with a topic, this rates the link from 0 to 1.
    host_pages: int = 1  # about how many pages of its page's host have been fetched


class Order:
    adds_up = False  # If true, a URL's score is the sum over its leads, and not the best of them.

    # These three are for the orders in this file, and are not public.
    moves = True  # If false, later leads do not count, and a queued URL takes less memory.
    links_overtake = True  # If true, a page's links may belong ahead of all that is queued.
    host_weight = 0.0  # Each queued URL adds this to its host's score.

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
    """The order that favours the host with the most URLs queued.

    It is from Castillo, Marin, Rodríguez and Baeza-Yates (2004).
    """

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
    """The links to a URL, where the fetched pages of each host share the same number of votes.

    Plain counts would grow fastest at the host that is fetched most, which would keep its lead.
    This is an estimate, which holds until the votes are next counted over all pages.
    """

    adds_up = True

    def score(self, lead: Lead) -> float:
        vote = 1.0 if lead.sitemap_priority is None else lead.sitemap_priority
        return vote * min(VOTES_PER_HOST / lead.host_pages, 1)


class Opic(Order):
    """A page hands its cash on to its links (Abiteboul, Preda and Cobena, 2003)."""

    adds_up = True

    def score(self, lead: Lead) -> float:
        return lead.page_score * lead.share


class PageRank(Order):
    """The rank that links bring to a URL, where each page has 1 - DAMPING of its own.

    This is an estimate, which holds until PageRank is next computed over all pages.
    """

    adds_up = True

    def score(self, lead: Lead) -> float:
        return DAMPING * (1 - DAMPING + lead.page_score) * lead.share


class Topic(Order):
    def score(self, lead: Lead) -> float:
        return lead.promise


def weight_of(sitemap_priority: float | None) -> float:
    """Return a lead's weight. A link counts as much as a sitemap entry of the usual priority."""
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
