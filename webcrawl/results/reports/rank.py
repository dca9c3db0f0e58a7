"""The ranks of a graph's nodes, and its shape, as rows."""

from collections.abc import Container, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webcrawl.core.progress import Progress, rounds
from webcrawl.policy.ranks import Mask, hits, pagerank
from webcrawl.repository.catalogue import Row
from webcrawl.results.link_graph import Graph


def degrees(graph: Graph) -> dict[str, NDArray[Any]]:
    inward = np.bincount(graph.links.indices, minlength=len(graph.names))
    return {"in_degree": inward, "out_degree": np.diff(graph.links.indptr)}


def suspect_nodes(graph: Graph, urls: Container[str], *, hosts: bool) -> tuple[Graph, Mask]:
    """A host is suspect if most of its pages are. No suspect page's link counts for its host."""
    pages = np.array([url in urls for url in graph.names], bool)
    if not hosts:
        return graph, pages
    places = graph.hosts()[1]
    return graph.among(~pages).of_hosts(), 2 * np.bincount(places, pages) > np.bincount(places)


def ranks(
    graph: Graph, name: str, by: str, progress: Progress, suspects: Mask | None = None
) -> Iterator[Row]:
    """The best first. Suspects come last: they take no rank, and pass none on."""
    honest = np.ones(len(graph.names), bool) if suspects is None else ~suspects
    graph = graph if honest.all() else graph.among(honest)
    found = pagerank(graph.links, honest.astype(np.float64), rounds(progress, "PageRank"))
    columns = {"pagerank": found, **degrees(graph)}
    columns["hub"], columns["authority"] = hits(graph.links, rounds(progress, "HITS"))
    if suspects is not None:
        columns["suspect"] = suspects
    order = np.lexsort((-columns["pagerank"], -columns[by], ~honest))
    headings = (name, *columns)
    for batch in np.array_split(order, len(order) // 10_000 + 1):
        names = [graph.names[node] for node in batch.tolist()]
        for values in zip(names, *(c[batch].tolist() for c in columns.values()), strict=True):
            yield dict(zip(headings, values, strict=True))
