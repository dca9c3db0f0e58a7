"""The report that ranks a job's pages or hosts by PageRank, degree and HITS."""

from collections.abc import Container, Iterator
from itertools import islice
from typing import Any

import numpy as np

from webcrawl.core.progress import Progress, rounds
from webcrawl.core.terminal import counted
from webcrawl.policy.ranks import Mask, hits, pagerank
from webcrawl.repository.catalogue import Row
from webcrawl.results.link_graph import Graph, link_graph
from webcrawl.results.query import Query
from webcrawl.results.reports.registry import MEASURES

_TOP_OF_A_TABLE = 20


def report(query: Query, hosts: bool, by: str, top: int | None) -> None:
    graph, suspects = link_graph(query.catalogue, query.meter), None
    if query.tuning().demote_spam:
        from webcrawl.results.reports import spam  # Its parsers are slow to import.

        urls = {row["url"] for row in spam.suspects(query)[0]}
        graph, suspects = _suspect_nodes(graph, urls, hosts=hosts)
    elif hosts:
        graph = graph.of_hosts()
    name = "host" if hosts else "url"
    columns = [*MEASURES, *(["suspect"] if suspects is not None else []), name]
    top = top or (_TOP_OF_A_TABLE if query.form == "table" else None)
    query.write(columns, islice(_ranks(graph, name, by, query.meter, suspects), top))
    size = len(graph.names)
    sizes = f"{counted(size, 'host' if hosts else 'page')}, {counted(graph.links.nnz, 'link')}."
    query.say(sizes + (f" These are the first {top}: see --top." if top and top < size else ""))


def _suspect_nodes(graph: Graph, urls: Container[str], *, hosts: bool) -> tuple[Graph, Mask]:
    """Return the graph to rank, and which of its nodes are suspected of spam.

    A host is suspect if most of its pages are. No suspect page's link counts for its host.
    """
    pages = np.array([url in urls for url in graph.names], bool)
    if not hosts:
        return graph, pages
    places = graph.hosts()[1]
    return graph.among(~pages).of_hosts(), 2 * np.bincount(places, pages) > np.bincount(places)


def _ranks(
    graph: Graph, name: str, by: str, progress: Progress, suspects: Mask | None
) -> Iterator[Row]:
    """Yield the nodes, the best first. Suspects come last, and neither get nor pass on rank."""
    honest = np.ones(len(graph.names), bool) if suspects is None else ~suspects
    graph = graph if honest.all() else graph.among(honest)
    found = pagerank(graph.links, honest.astype(np.float64), rounds(progress, "PageRank"))
    columns: dict[str, Any] = {"pagerank": found, **graph.degrees()}
    columns["hub"], columns["authority"] = hits(graph.links, rounds(progress, "HITS"))
    if suspects is not None:
        columns["suspect"] = suspects
    for node in np.lexsort((-columns["pagerank"], -columns[by], ~honest)):
        yield {name: graph.names[node]} | {n: values.item(node) for n, values in columns.items()}
