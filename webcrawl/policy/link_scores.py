"""Scores for the URLs of a crawl that is under way, from the links that it has seen so far."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from webcrawl.orders import DAMPING, VOTES_PER_HOST, Backlinks, Order
from webcrawl.policy.ranks import Mask, Vector

_ROUNDS = 60  # After these, less than a ten-thousandth of the rank is still on its way.
_JUMPS_BY_HOST = 0.2


class Links(NamedTuple):
    """The links of the pages that have been fetched so far. No link is repeated."""

    matrix: csr_array  # A link has the weight 1, and a sitemap's entry its priority.
    is_fetched: Mask
    hosts: NDArray[np.intp]  # A URL that is not fetched counts for the host of a page that has it.

    @classmethod
    def of(
        cls,
        pages: ArrayLike,
        hosts: ArrayLike,
        counts: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike,
        size: int,
    ) -> Self:
        """Each of the `pages` has a host, and as many of the targets as its count says."""
        pages, targets = np.asarray(pages, np.int32), np.asarray(targets, np.int32)
        counts, hosts = np.asarray(counts, np.intp), np.unique(hosts, return_inverse=True)[1]
        ends = np.repeat(pages, counts), targets
        matrix = csr_array((np.asarray(weights, np.float64), ends), shape=(size, size))
        is_fetched, of_nodes = np.zeros(size, bool), np.zeros(size, np.intp)
        of_nodes[targets] = np.repeat(hosts, counts)
        is_fetched[pages], of_nodes[pages] = True, hosts
        return cls(matrix, is_fetched, of_nodes)

    def at_host(self, values: Vector | Mask) -> Vector:
        """Return for each node the sum of the values of its host's nodes."""
        return np.bincount(self.hosts, values).astype(np.float64)[self.hosts]

    def shares(self) -> Vector:
        """Return for each node what one unit of weight passes on of its rank."""
        totals: Vector = self.matrix.sum(axis=1)
        return DAMPING / np.where(totals > 0, totals, 1)


def scores_for(order: Order | None, links: Links) -> Vector:
    """Return each node's score in an order that keeps links, or without one, its rank so far."""
    if order is None:
        return link_ranks(links)
    return votes(links) if isinstance(order, Backlinks) else expected_ranks(links)


def link_ranks(links: Links) -> Vector:
    """Return the rank that links bring to each node, on the scale of `webcrawl.orders.PageRank`."""
    return _brought(links, np.ones(len(links.hosts)), lambda ranks: 0.0)


def expected_ranks(links: Links) -> Vector:
    """Return what `link_ranks` is likely to be once the other nodes have been fetched too.

    Those are taken to link as their host's fetched pages do on average. And a part of the random
    jumps goes to each host alike. Otherwise rank would gather where the most has been fetched.
    """
    is_known = links.is_fetched | (links.matrix.sum(axis=0) > 0)
    alike = is_known.sum() / (links.hosts.max() + 1) / np.maximum(links.at_host(is_known), 1)
    jumps = is_known * (1 - _JUMPS_BY_HOST + _JUMPS_BY_HOST * alike)
    usual = links.matrix.T @ links.shares()
    # No node passes on more than its rank, even where hosts link to each other's pages.
    usual /= np.maximum(links.at_host(links.is_fetched), links.at_host(usual) / DAMPING).clip(1)
    return _brought(links, jumps, lambda ranks: usual * links.at_host(ranks * ~links.is_fetched))


def _brought(links: Links, jumps: Vector, besides: Callable[[Vector], Vector | float]) -> Vector:
    own, shares, inward = (1 - DAMPING) * jumps, links.shares(), links.matrix.T
    brought = np.zeros(len(jumps))
    for _ in range(_ROUNDS):
        brought = inward @ ((own + brought) * shares) + besides(own + brought)
    return brought


def votes(links: Links) -> Vector:
    """Return each node's score in `webcrawl.orders.Backlinks`."""
    shares = VOTES_PER_HOST / np.maximum(links.at_host(links.is_fetched), 1)
    counted: Vector = links.matrix.T @ shares
    return counted
