"""The reports on the shape of a job's link graph, and on the links between its hosts."""

from collections import Counter
from itertools import pairwise, zip_longest

import numpy as np

from webcrawl.core.terminal import counted
from webcrawl.results.graph_shape import PARTS, bow_tie, power_law
from webcrawl.results.link_graph import Graph, link_graph
from webcrawl.results.pages import present_links
from webcrawl.results.query import Query
from webcrawl.results.tables import Section
from webcrawl.urls.resolve import host_of

_OF_A_LAW = ("of", "exponent", "from_degree", "nodes", "distance")


def graph(query: Query, hosts: bool) -> None:
    found, nodes = link_graph(query.catalogue, query.meter), "hosts" if hosts else "pages"
    found = found.of_hosts() if hosts else found
    degrees = _distribution(found, nodes, binned=query.form == "table")
    query.write_sections(_bow_tie(found, nodes), degrees, _power_laws(found))


def _bow_tie(graph: Graph, nodes: str) -> Section:
    places, rows = bow_tie(graph.links), []
    for number, part in enumerate(PARTS):
        members = np.flatnonzero(places == number)
        example = graph.names[members[0]] if len(members) else None
        share = len(members) / max(len(places), 1)
        rows.append({"part": part, "nodes": len(members), "share": share, "example": example})
    title = f"The bow-tie of {len(graph.names):,} {nodes} and {counted(graph.links.nnz, 'link')}"
    return Section(list(rows[0]), rows, "bow_tie", title)


def _power_laws(graph: Graph) -> Section:
    laws = ((name, *(power_law(values) or ())) for name, values in graph.degrees().items())
    title = "The best power law for 50 nodes or more. A large distance is a poor fit"
    return Section(_OF_A_LAW, [dict(zip_longest(_OF_A_LAW, w)) for w in laws], "power_law", title)


def _distribution(graph: Graph, nodes: str, *, binned: bool) -> Section:
    """Count the nodes that have each degree, or if `binned` each range between powers of two."""
    both, rows = graph.degrees(), []
    size = max(int(values.max(initial=0)) for values in both.values()) + 1
    counts = {name: np.bincount(values, minlength=size) for name, values in both.items()}
    starts = [0, *(2**n for n in range((size - 1).bit_length()))] if binned else list(range(size))
    for start, end in pairwise([*starts, size]):
        row = {name: int(count[start:end].sum()) for name, count in counts.items()}
        if any(row.values()):
            rows.append({"degree": start if end == start + 1 else f"{start} to {end - 1}", **row})
    return Section(("degree", *both), rows, "degrees", f"How many {nodes} have each degree")


def host_graph(query: Query) -> None:
    """Count the links from each host to each other host, whether or not they were followed."""
    pairs: Counter[tuple[str, str]] = Counter()
    for done, (url, link) in enumerate(present_links(query.catalogue)):
        query.meter("reading links", done, done + 1)
        pairs[host_of(url), host_of(link.key)] += 1
    rows = [{"links": n, "source": a, "target": b} for (a, b), n in pairs.most_common() if a != b]
    query.write(("links", "source", "target"), rows)
    query.say(f"{counted(len(rows), 'pair')} of hosts.")
