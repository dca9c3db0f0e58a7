"""How much PageRank each order would have collected in a job's own link graph."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from webcrawl.core.progress import Progress, tracked
from webcrawl.frontier.ordering import Ordering
from webcrawl.options.choice import order_named
from webcrawl.options.tuning import Tuning
from webcrawl.orders import ORDERS
from webcrawl.policy.ranks import Vector, pagerank
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.policy.topics.features import LinkFeatures
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.policy.topics.topic import Topic
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Manifest
from webcrawl.repository.log import document_in
from webcrawl.results.link_graph import Graph
from webcrawl.results.reports.replay import Replay, Way, Web
from webcrawl.urls.canonical import canonical_key

IDEAL = "(ideal)"

_MARKS = (5, 10, 20, 50)  # per cent of the pages


def curves(
    graph: Graph,
    catalogue: Catalogue,
    manifest: Manifest,
    given: Mapping[str, Any],
    progress: Progress,
) -> dict[str, Vector]:
    """By order, the PageRank collected after each page. Only `given` can name a class to import."""
    tuning, topic = (
        Tuning.from_settings(manifest.in_force | dict(given)),
        manifest.options.get("topic"),
    )
    ranks, web = pagerank(graph.links), _web(graph, catalogue, manifest)
    webs = {name: web for name in ORDERS if name != "topic"}
    for name in filter(None, [topic and "topic", tuning.order]):
        webs[name] = _with_anchors(web, graph, catalogue, Topic(topic or ""))
    collected = {}
    for name, one in webs.items():
        replay = Replay(one, Ordering(order_named(name, tuning)), tuning.rescore_growth)
        pages = tracked(replay.pages(), progress, f"replaying {name}", web.pages)
        collected[name] = np.cumsum(ranks[np.fromiter(pages, int)])
    return collected | {IDEAL: np.cumsum(np.sort(ranks)[::-1])}


def compared(collected: Mapping[str, Vector]) -> Iterator[Row]:
    """The best first, by its mean over all budgets."""
    for name, curve in sorted(collected.items(), key=lambda pair: -pair[1].mean()):
        marks = {f"at_{n}_percent": float(curve[-(-len(curve) * n // 100) - 1]) for n in _MARKS}
        yield {"order": name, **marks, "mean": float(curve.mean())}


def _web(graph: Graph, catalogue: Catalogue, manifest: Manifest) -> Web:
    """Every sitemap is read at the start, after the seeds."""
    size, nodes, (sources, targets) = (
        len(graph.names),
        graph.nodes,
        map(np.asarray, graph.as_linked),
    )
    order = np.argsort(sources, kind="stable")  # which keeps each page's links as it has them
    ends, bounds = targets[order], np.searchsorted(sources[order], np.arange(size + 1))
    listed: dict[str, list[Way]] = {}
    sql = "SELECT key, sitemap, coalesce(priority, 0.5) FROM listings"
    for key, sitemap, priority in catalogue.tuples(sql):
        if key in nodes:
            listed.setdefault(sitemap, []).append(Way(nodes[key], priority))
    sitemaps = list(listed.values())

    def ways_from(node: int) -> list[Way]:
        if node >= size:
            return sitemaps[node - size]
        linked = dict.fromkeys(ends[bounds[node] : bounds[node + 1]].tolist())
        return [Way(target) for target in linked if target != node]

    seeds = [nodes[key] for key in map(canonical_key, manifest.seeds) if key in nodes]
    starts = [*dict.fromkeys(seeds), *range(size, size + len(listed))]
    return Web([*graph.names, *listed], size, starts, ways_from)


def _with_anchors(web: Web, graph: Graph, catalogue: Catalogue, topic: Topic) -> Web:
    """This reads each page again. It lacks the text around the links, and learns nothing."""
    classifier = Classifier()

    def ways_from(node: int) -> list[Way]:
        visits = catalogue.visits(canonical_key(web.urls[node]))
        if not visits:
            return web.ways_from(node)
        document = document_in(visits[-1])
        relevance, features, _ = score_topic(
            topic, document if topic else replace(document, text=""), {}
        )
        texts = {graph.nodes.get(link.key): link.text for link in reversed(document.links)}
        by_node = {graph.nodes.get(key): found for key, found in features.items()}

        def described(way: Way) -> Way:
            found = by_node.get(way.node, LinkFeatures())
            found = found._replace(page=relevance or 0.0, listed=way.sitemap_priority)
            return way._replace(text=texts.get(way.node, ""), promise=classifier.promise(found))

        return list(map(described, web.ways_from(node)))

    return web._replace(ways_from=ways_from)
