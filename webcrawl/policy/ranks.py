"""PageRank and HITS."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from webcrawl.orders import DAMPING

Vector = NDArray[np.float64]
Mask = NDArray[np.bool_]
Step = Callable[[], object]  # It is called in each round, to show progress.

_TOLERANCE = 1e-10
_HITS_ROUNDS = 50


def adjacency(sources: ArrayLike, targets: ArrayLike, size: int) -> csr_array:
    """Return the adjacency matrix. Repeated links count once, and self-links do not count."""
    rows, columns = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
    kept = rows != columns
    links = csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), shape=(size, size))
    links.data[:] = 1.0
    return links


def pagerank(links: csr_array, jumps: Vector | None = None, step: Step = lambda: None) -> Vector:
    """Return each node's PageRank. The ranks sum to 1.

    `jumps` weights the nodes that a random jump, or a dead end, leads to.
    """
    jumps = np.ones(links.shape[0]) if jumps is None else jumps
    if not jumps.any():
        return np.zeros(len(jumps))
    ranks = jumps = _to_one(jumps)
    shares, inward, change = DAMPING / np.maximum(links.sum(axis=1), 1), links.T, 1.0
    while change > _TOLERANCE:
        passed = inward @ (ranks * shares)
        before, ranks = ranks, passed + (1 - passed.sum()) * jumps
        change = np.abs(ranks - before).sum()
        step()
    return ranks


def hits(links: csr_array, step: Step = lambda: None) -> tuple[Vector, Vector]:
    """Return hub and authority scores (Kleinberg, 1999). Each sums to 1, if there is any link."""
    size = links.shape[0]
    if not links.nnz:
        return np.zeros(size), np.zeros(size)

    def there_and_back(authorities: Vector) -> Vector:
        step()
        found: Vector = links.T @ (links @ authorities)
        return found

    authorities = np.full(size, 1 / size)
    for _ in range(_HITS_ROUNDS):
        before, authorities = authorities, _to_one(there_and_back(authorities))
        if np.abs(authorities - before).sum() < _TOLERANCE:
            break
    else:  # Two communities are nearly equally strong, which takes Lanczos's method to settle.
        from scipy.sparse.linalg import LinearOperator, eigsh

        operator = LinearOperator((size, size), there_and_back, dtype=np.float64)
        vector = eigsh(operator, 1, v0=authorities, tol=_TOLERANCE)[1][:, 0]
        authorities = _to_one(np.abs(vector))
    return _to_one(links @ authorities), authorities


def _to_one(values: Vector) -> Vector:
    scaled: Vector = values / values.sum()
    return scaled
