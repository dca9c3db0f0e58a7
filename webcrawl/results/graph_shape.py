"""The shape of a graph: its bow-tie, and the power law of its degrees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.special import zeta

from webcrawl.policy.ranks import Mask

PARTS = ("core", "in", "out", "tubes", "tendrils", "disconnected")

_SHORTEST_TAIL = 50  # With fewer nodes, an estimate says little.
_MOST_CUT_OFFS = 100
_EXPONENTS = (1.01, 10.0)


def bow_tie(links: csr_array) -> NDArray[np.int_]:
    """Return each node's index in PARTS (Broder and others, 2000).

    Tubes lead from `in` to `out` past the core. Tendrils are the rest of its weak component.
    """
    if not links.shape[0]:
        return np.zeros(0, int)
    strong = connected_components(links, connection="strong")[1]
    sizes = np.bincount(strong)[strong]
    first = sizes.argmax()
    core, back = strong == strong[first], links.T.tocsr()
    inward, outward = _reached(back, core), _reached(links, core)
    tubes = _reached(links, inward) & _reached(back, outward)
    weak = connected_components(links, connection="weak")[1]
    return np.select([core, inward, outward, tubes, weak == weak[first]], range(5), 5)


def _reached(links: csr_array, starts: Mask) -> Mask:
    return np.isfinite(dijkstra(links, indices=np.flatnonzero(starts), min_only=True))


class PowerLaw(NamedTuple):
    exponent: float
    least: int  # The law holds from this degree on.
    nodes: int  # This many nodes have that degree or more.
    distance: float  # This is the Kolmogorov-Smirnov distance between the degrees and the law.


def power_law(degrees: NDArray[np.int_]) -> PowerLaw | None:
    """Fit a law by maximum likelihood from the best cut-off (Clauset, Shalizi and Newman, 2009)."""
    values, counts = np.unique(degrees[degrees > 0], return_counts=True)
    fits = (
        _fit(values[start:], counts[start:])
        for start in range(min(len(values) - 2, _MOST_CUT_OFFS))
        if counts[start:].sum() >= _SHORTEST_TAIL
    )
    return min(fits, key=lambda fit: fit.distance, default=None)


def _fit(values: NDArray[np.int_], counts: NDArray[np.int_]) -> PowerLaw:
    least, nodes = int(values[0]), int(counts.sum())
    mean_log = float(counts @ np.log(values)) / nodes
    best = minimize_scalar(lambda a: np.log(zeta(a, least)) + a * mean_log, bounds=_EXPONENTS)
    exponent, seen = float(best.x), np.cumsum(counts) / nodes
    # The steps of the degrees' distribution lie furthest from the law at their two ends.
    gaps = (
        1 - zeta(exponent, edges) / zeta(exponent, least) - share
        for edges, share in ((values + 1, seen), (values, seen - counts / nodes))
    )
    return PowerLaw(exponent, least, nodes, max(float(np.abs(gap).max()) for gap in gaps))
