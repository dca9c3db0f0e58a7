"""What a budget buys in each order, by real crawls. networkx gives the true PageRank."""

import math
import random
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import networkx

from benchmarks.ground.application import Application
from benchmarks.ground.apps import APPLICATIONS
from benchmarks.ground.crawler import OWN
from benchmarks.ground.processes import ORIGIN
from benchmarks.ground.site import install, started
from benchmarks.measure import table, timed
from benchmarks.servers import manuals, redis_server
from tests.support.site import Site, article
from webcrawl.orders import ORDERS
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.link_graph import link_graph
from webcrawl.urls.canonical import canonical_key

_PAGES = 10_000
_GRAPHS = (1, 2, 3)
_COMPARED = [name for name in ORDERS if name != "topic"]
_BY_LINKS = ["bfs", "backlinks", "opic", "pagerank"]
_UNRENDERED = [kind for kind in APPLICATIONS.values() if "--render" not in kind.arguments]


def power_law_site(size: int, seed: int) -> networkx.DiGraph:
    """Chung and Lu's model, with the web's exponents: 2.1 for links in, and 2.7 for links out.

    Each page also has a link from a random earlier one, so that all can be reached from page 0.
    """
    chance, graph = random.Random(seed), networkx.DiGraph()
    graph.add_nodes_from(range(size))
    links = [(chance.randrange(page), page) for page in range(1, size)]
    ends = []
    for exponent in (2.7, 2.1):
        weights = [rank ** (-1 / (exponent - 1)) for rank in range(1, size + 1)]
        chance.shuffle(weights)
        ends.append(chance.choices(range(size), cum_weights=list(accumulate(weights)), k=8 * size))
    links += zip(*ends, strict=True)
    chance.shuffle(links)
    graph.add_edges_from((source, target) for source, target in links if source != target)
    return graph


def crawl(seeds: Sequence[str], job: Path, *options: object) -> list[dict]:
    """The pages, in the order in which they were fetched."""
    timed(["webcrawl", "crawl", *seeds, "--job", job, "--delay=0", *options])
    with closing(Catalogue(Job(job).catalogue_path)) as catalogue:
        sql = "SELECT url, status FROM visits WHERE role = 'page' AND outcome != 'redirect'"
        return list(catalogue.select(f"{sql} ORDER BY fetched_at"))


def size_of(seeds: Sequence[str], job: Path) -> int:
    """The pages that there are. Dead links are none, though they count against a budget."""
    return sum(page["status"] == 200 for page in crawl(seeds, job, "--host-concurrency=8"))


def _collected(
    seeds: Sequence[str], ranks: dict, budget: int, *options: object, orders: list[str] = _COMPARED
) -> dict[str, float]:
    """`ranks` has each key's node and its rank, which duplicates share."""
    found = {}
    for order in orders:
        with tempfile.TemporaryDirectory() as job:
            pages = crawl(seeds, Path(job), f"--order={order}", f"--max-pages={budget}", *options)
        keys = (canonical_key(page["url"]) for page in pages)
        found[order] = sum(rank for _, rank in {ranks[key] for key in keys if key in ranks})
    return found


def _row(name: str, found: dict[str, float]) -> list[str]:
    gains = (f"{rank:.3f} ({rank / found['bfs'] - 1:+.1%})" for rank in list(found.values())[1:])
    return [name, f"{found['bfs']:.3f}", *gains]


def _on_power_law_sites(redis: str) -> Iterator[list[str]]:
    for store, options in (("embedded", ()), ("redis", ("-s", f"REDIS_URL={redis}"))):
        runs = []
        for seed in _GRAPHS:
            graph = power_law_site(_PAGES, seed)
            site = Site({f"/{n}": article(n, *(f"/{m}" for m in graph[n])) for n in graph})
            true = networkx.pagerank(graph, tol=1e-12, max_iter=500)
            ranks = {site.url(f"/{node}"): (node, rank) for node, rank in true.items()}
            runs.append(_collected([site.url("/0")], ranks, _PAGES // 5, *options))
            site.stop()
            if store == "embedded":
                yield _row(f"site {seed}", runs[-1])
        means = {order: statistics.mean(run[order] for run in runs) for order in _COMPARED}
        yield _row(f"mean, {store}", means)


def _true_ranks(job: Path) -> dict[str, tuple[int, float]]:
    with closing(Catalogue(Job(job).catalogue_path)) as catalogue:
        graph = link_graph(catalogue, lambda *_: None)
    links = networkx.from_scipy_sparse_array(graph.links, create_using=networkx.DiGraph)
    true = networkx.pagerank(links, tol=1e-12, max_iter=500)
    return {key: (node, true[node]) for key, node in graph.nodes.items()}


def _on_the_manuals(work: Path) -> Iterator[list[str]]:
    with manuals(work) as seeds:
        budget = size_of(seeds, work / "whole") // 5
        ranks = _true_ranks(work / "whole")
        yield _row("the four manuals", _collected(seeds, ranks, budget))
        one_by_one = _collected(seeds, ranks, budget, "-s", "CONCURRENT_REQUESTS=1")
        yield _row("the same, one request at a time", one_by_one)


def pagerank_collected() -> None:
    with tempfile.TemporaryDirectory() as work:
        table(["a fifth of", *(f"`{order}`" for order in _COMPARED)], _on_the_manuals(Path(work)))


def on_made_up_sites() -> None:
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as redis:
        table(["a fifth of", *(f"`{order}`" for order in _COMPARED)], _on_power_law_sites(redis))


def install_ground() -> None:
    for kind in _UNRENDERED:
        install(kind)


def on_the_ground() -> None:
    """The applications that need no browser, with a budget of a fifth of their distinct pages."""

    def row(kind: type[Application]) -> list[str]:
        with tempfile.TemporaryDirectory() as work, started(kind, Path(work, "site")):
            seeds, options = [ORIGIN + kind.seed], [*kind.arguments, *OWN * kind.turns_robots_away]
            crawl(seeds, whole := Path(work, "whole"), *options)
            ranks = _true_ranks(whole)
            budget = math.ceil(len(set(ranks.values())) / 5)
            found = _collected(seeds, ranks, budget, *options, orders=_BY_LINKS)
        return _row(f"{kind.name}, {budget} pages", found)

    table(["a fifth of", *(f"`{order}`" for order in _BY_LINKS)], map(row, _UNRENDERED))
