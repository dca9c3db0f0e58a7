"""A job's link graph, with redirects and duplicates folded and nofollow links left out."""

from array import array
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from webcrawl.core.progress import Progress, tracked
from webcrawl.policy.ranks import Mask, adjacency
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.links import followed_keys
from webcrawl.urls.redirects import follow
from webcrawl.urls.resolve import host_of

_LATEST = "visits CROSS JOIN urls ON urls.key = visits.key AND visit = visits.id"
_PAGES = "urls.role = 'page' AND urls.outcome IN ('stored', 'duplicate', 'noindex')"
_LINKS = f"SELECT urls.key, links FROM {_LATEST} WHERE {_PAGES} AND NOT nofollow"
_NODES = f"""
    SELECT urls.key, urls.url, urls.duplicate_of, location FROM {_LATEST}
    WHERE ({_PAGES}) OR urls.outcome = 'redirect' AND urls.role = 'page'
"""

Ends = tuple["array[int]", "array[int]"]  # These are the sources and the targets of links.


@dataclass
class Graph:
    """A graph of pages or hosts. `as_linked` has the links in page order, repeats included."""

    names: list[str]  # Each node is named by its URL or its host.
    links: csr_array
    nodes: dict[str, int] = field(default_factory=dict)  # Each key leads to one node.
    as_linked: Ends = field(default_factory=lambda: (array("i"), array("i")))

    def degrees(self) -> dict[str, NDArray[np.int_]]:
        inward = np.bincount(self.links.indices, minlength=len(self.names))
        return {"in_degree": inward, "out_degree": np.diff(self.links.indptr)}

    def hosts(self) -> tuple[list[str], NDArray[np.int_]]:
        """Return the names of the hosts, and for each page the index of its host."""
        numbers: dict[str, int] = {}
        places = [numbers.setdefault(host_of(url), len(numbers)) for url in self.names]
        return list(numbers), np.array(places, int)

    def of_hosts(self) -> "Graph":
        """Return the graph of hosts, in which any number of links between two hosts is one."""
        (names, places), (sources, targets) = self.hosts(), self.links.nonzero()
        return Graph(names, adjacency(places[sources], places[targets], len(names)))

    def among(self, kept: Mask) -> "Graph":
        """Return the same nodes with only the links between the kept ones."""
        sources, targets = self.links.nonzero()
        both = kept[sources] & kept[targets]
        return Graph(self.names, adjacency(sources[both], targets[both], len(kept)))


def link_graph(catalogue: Catalogue, progress: Progress) -> Graph:
    """Return the graph of the pages that were fetched. Links to anything else are left out."""
    with catalogue.snapshot():
        urls, nodes = _nodes(catalogue, progress)
        sources, targets, node_of = array("i"), array("i"), nodes.get
        pages = catalogue.tuples(_LINKS)
        for key, links in tracked(pages, progress, "reading links", len(nodes)):
            if (source := node_of(key)) is not None:
                ends = map(node_of, followed_keys(links, key))
                found = [node for node in ends if node is not None]
                targets.extend(found)
                sources.extend([source] * len(found))
    return Graph(urls, adjacency(sources, targets, len(urls)), nodes, (sources, targets))


def _nodes(catalogue: Catalogue, progress: Progress) -> tuple[list[str], dict[str, int]]:
    """Return each node's URL, and the node for each key, past redirects and duplicates."""
    urls: list[str] = []
    nodes: dict[str, int] = {}
    stands_for: dict[str, str] = {}
    duplicates: dict[str, str] = {}
    rows = tracked(catalogue.tuples(_NODES), progress, "reading pages", catalogue.pages_fetched())
    for key, url, original, location in rows:
        if location or original:
            stands_for[key] = catalogue.key_of(location or original)
            duplicates |= {key: url} if original else {}
        else:
            nodes[key] = len(urls)
            urls.append(key if url == key else url)  # This keeps one string in memory for both.
    for key, url in duplicates.items():  # In a fleet, the original may be another worker's.
        if (original := stands_for[key]) not in nodes and original not in stands_for:
            nodes[original] = len(urls)
            urls.append(url)
    for key in stands_for:
        if (end := follow(key, stands_for.get).end) in nodes:
            nodes[key] = nodes[end]
    return urls, nodes
