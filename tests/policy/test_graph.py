"""Computations on graphs, compared with networkx's and with known laws."""

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.policy.link_scores import Links, expected_ranks, link_ranks, votes
from webcrawl.policy.ranks import adjacency, hits, pagerank
from webcrawl.results.graph_shape import PARTS, bow_tie, power_law

edge_lists = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=30)


def both(edges, size=12):
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(size))
    graph.add_edges_from((a, b) for a, b in edges if a != b)
    return adjacency([a for a, _ in edges], [b for _, b in edges], size), graph


@given(edge_lists)
def test_pagerank(edges):
    links, graph = both(edges)
    expected = networkx.pagerank(graph, tol=1e-12, max_iter=1000)
    assert pagerank(links) == pytest.approx(list(expected.values()), abs=1e-8)


def test_hits_between_two_communities_that_are_nearly_as_strong():
    edges = [(0, n) for n in range(2, 32)] + [(1, n) for n in range(32, 61)] + [(61, 2), (61, 32)]
    links, graph = both(edges, 62)
    for ours, theirs in zip(hits(links), networkx.hits(graph), strict=True):
        assert ours == pytest.approx(list(theirs.values()), abs=1e-8)


def test_link_ranks_are_what_the_order_estimates_for_a_tree():
    first = 0.85 * 0.15
    expected = [0, first / 4, first * 3 / 4, 0.85 * (0.15 + first / 4)]
    links = Links.of([0, 1], ["a", "a"], [2, 1], [1, 2, 3], [1, 3, 1], 4)
    assert link_ranks(links) == pytest.approx(expected, abs=1e-8)


def two_sites(*fetched):
    """Return the links of two like sites of 100 pages, each of which links to all the others."""
    pages = [100 * site + page for site, count in enumerate(fetched) for page in range(count)]
    targets = [n for page in pages for n in range(200) if n // 100 == page // 100 and n != page]
    hosts = [page // 100 for page in pages]
    return Links.of(pages, hosts, [99] * len(pages), targets, [1] * len(targets), 200)


@pytest.mark.parametrize("scores", [expected_ranks, votes])
def test_a_site_gains_nothing_by_having_been_fetched_more(scores):
    links = two_sites(80, 10)
    assert link_ranks(links)[99] > 5 * link_ranks(links)[199]
    assert scores(links)[99] == pytest.approx(scores(links)[199], rel=0.02)


@given(edge_lists.filter(bool), st.lists(st.integers(0, 2), min_size=12, max_size=12))
def test_expected_ranks_make_no_rank_out_of_nothing(edges, hosts):
    edges = sorted(set(edges))
    pages, counts = np.unique([a for a, _ in edges], return_counts=True)
    links = Links.of(
        pages, np.take(hosts, pages), counts, [b for _, b in edges], [1] * len(edges), 12
    )
    assert 0 < expected_ranks(links).sum() <= 0.85 * 12 + 1e-9


@given(edge_lists)
def test_the_bow_tie(edges):
    links, graph = both(edges)
    places = bow_tie(links)
    parts = {part: set(np.flatnonzero(places == n).tolist()) for n, part in enumerate(PARTS)}
    core, strong = parts["core"], list(networkx.strongly_connected_components(graph))
    assert core in strong
    assert len(core) == max(map(len, strong))
    assert parts["in"] == networkx.ancestors(graph, min(core)) - core
    assert parts["out"] == networkx.descendants(graph, min(core)) - core
    rest = networkx.node_connected_component(graph.to_undirected(), min(core))
    rest -= core | parts["in"] | parts["out"]
    assert parts["tubes"] == {
        node
        for node in rest
        if networkx.ancestors(graph, node) & parts["in"]
        and networkx.descendants(graph, node) & parts["out"]
    }
    assert parts["tendrils"] == rest - parts["tubes"]


def test_every_part_of_a_bow_tie():
    links, _ = both([(0, 1), (1, 0), (2, 0), (1, 3), (2, 4), (4, 3), (2, 5), (6, 3)], 8)
    expected = "core core in out tubes tendrils tendrils disconnected"
    assert " ".join(PARTS[place] for place in bow_tie(links)) == expected


@pytest.mark.parametrize("exponent", [2.1, 2.7])
def test_a_power_law_is_found_above_a_head_that_follows_none(exponent):
    chance = np.random.default_rng(1)
    degrees = np.concatenate([chance.zipf(exponent, 200_000), chance.integers(0, 5, 200_000)])
    law = power_law(degrees)
    assert law.exponent == pytest.approx(exponent, abs=0.05)
    assert law.least >= 5


def test_too_few_degrees_have_no_law():
    assert power_law(np.arange(40)) is None
