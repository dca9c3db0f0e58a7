"""The report on how much PageRank each order would have collected in a job's own link graph."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from webcrawl.core.errors import UserError
from webcrawl.core.progress import tracked
from webcrawl.core.terminal import counted
from webcrawl.frontier.ordering import Ordering
from webcrawl.options.choice import order_named
from webcrawl.orders import ORDERS
from webcrawl.policy.ranks import Vector, pagerank
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.policy.topics.features import LinkFeatures
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.policy.topics.topic import Topic
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Manifest
from webcrawl.repository.log import document_in
from webcrawl.results.link_graph import Graph, link_graph
from webcrawl.results.plots import check_name, plot_by_pages
from webcrawl.results.query import Query
from webcrawl.results.reports.replay import Edge, Replay, Web
from webcrawl.urls.session_ids import key_alone

IDEAL = "(ideal)"

_MARKS = (5, 10, 20, 50)  # The orders are compared at these percentages of the pages.


def report(query: Query, plot: Path | None) -> None:
    check_name(plot := plot or query.job.reports_dir / "orders.svg")
    graph = link_graph(query.catalogue, query.meter)
    if not graph.names:
        raise UserError(f"The job {query.job.path} has no pages yet. Crawl some, and try again.")
    collected = _curves(graph, query)
    rows = list(_compared(collected))
    query.write(list(rows[0]), rows)
    plot_by_pages(plot, "share of PageRank collected", {"": collected})
    pages = counted(len(graph.names), "page")
    query.say(f"The share of PageRank collected, of {pages}. Plot: {plot}")
    query.warn_if_incomplete(
        "the crawl is incomplete, which favours the order that it was made in."
    )


def _curves(graph: Graph, query: Query) -> dict[str, Vector]:
    """Return for each order the PageRank that it has collected after each page.

    An order of the user's own is imported only if the given settings name it.
    """
    catalogue, manifest, tuning = query.catalogue, query.job.manifest(), query.tuning()
    topic = manifest.options.get("topic")
    ranks, web = pagerank(graph.links), _web(graph, catalogue, manifest)
    webs = {name: web for name in ORDERS if name != "topic"}
    for name in filter(None, [topic and "topic", tuning.order]):
        webs[name] = _with_anchors(web, graph, catalogue, Topic(topic or ""))
    collected = {}
    for name, one in webs.items():
        replay = Replay(one, Ordering(order_named(name, tuning)), tuning.rescore_growth)
        pages = tracked(replay.pages(), query.meter, f"replaying {name}", web.pages)
        collected[name] = np.cumsum(ranks[np.fromiter(pages, int)])
    return collected | {IDEAL: np.cumsum(np.sort(ranks)[::-1])}


def _compared(collected: Mapping[str, Vector]) -> Iterator[Row]:
    """Yield a row for each order, the one with the best mean over all page budgets first."""
    for name, curve in sorted(collected.items(), key=lambda pair: -pair[1].mean()):
        marks = {f"at_{n}_percent": float(curve[-(-len(curve) * n // 100) - 1]) for n in _MARKS}
        yield {"order": name, **marks, "mean": float(curve.mean())}


def _web(graph: Graph, catalogue: Catalogue, manifest: Manifest) -> Web:
    """Return the graph to replay, in which every sitemap is read right after the seeds."""
    size, nodes = len(graph.names), graph.nodes
    sources, targets = map(np.asarray, graph.as_linked)
    order = np.argsort(sources, kind="stable")  # This keeps each page's links in their order.
    ends, bounds = targets[order], np.searchsorted(sources[order], np.arange(size + 1))
    listed: dict[str, list[Edge]] = {}
    sql = "SELECT key, sitemap, coalesce(priority, 0.5) FROM listings"
    for key, sitemap, priority in catalogue.tuples(sql):
        if key in nodes:
            listed.setdefault(sitemap, []).append(Edge(nodes[key], priority))
    sitemaps = list(listed.values())

    def edges_from(node: int) -> list[Edge]:
        if node >= size:
            return sitemaps[node - size]
        linked = dict.fromkeys(ends[bounds[node] : bounds[node + 1]].tolist())
        return [Edge(target) for target in linked if target != node]

    seeds = [nodes[key] for key in map(key_alone, manifest.seeds) if key in nodes]
    starts = [*dict.fromkeys(seeds), *range(size, size + len(listed))]
    return Web([*graph.names, *listed], size, starts, edges_from)


def _with_anchors(web: Web, graph: Graph, catalogue: Catalogue, topic: Topic) -> Web:
    """Return the same graph with anchor texts and topic scores, which it reads from the catalogue.

    Unlike a crawl, it lacks the text around the links, and its classifier does not learn.
    """
    classifier = Classifier()

    def edges_from(node: int) -> list[Edge]:
        visits = catalogue.visits(key_alone(web.urls[node]))
        if not visits:
            return web.edges_from(node)
        document = document_in(visits[-1])
        relevance, features, _ = score_topic(
            topic, document if topic else replace(document, text=""), {}
        )
        texts = {graph.nodes.get(link.key): link.text for link in reversed(document.links)}
        by_node = {graph.nodes.get(key): found for key, found in features.items()}

        def described(edge: Edge) -> Edge:
            found = by_node.get(edge.node, LinkFeatures())
            found = found._replace(page=relevance or 0.0, listed=edge.sitemap_priority)
            return edge._replace(text=texts.get(edge.node, ""), promise=classifier.promise(found))

        return list(map(described, web.edges_from(node)))

    return web._replace(edges_from=edges_from)
