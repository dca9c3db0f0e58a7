"""`webcrawl rank`, and the reports on a job's links and forms."""

import csv
import json
import random
from itertools import pairwise

import networkx
import pytest

from tests.support.site import Reply, article, links, redirect


def rows_of(crawl, *words):
    return json.loads(crawl.webcrawl(*words, "--format", "json").out)


def test_ranks_agree_with_networkx_once_redirects_and_duplicates_are_folded(serve, crawl):
    chance, sites = random.Random(1), [serve() for _ in range(3)]
    urls = [sites[n % 3].url(f"/{n}") for n in range(30)]
    graph = networkx.DiGraph(pairwise(urls))
    graph.add_edges_from(chance.sample(urls, 2) for _ in range(70))
    graph.remove_edges_from(
        [(a, b) for a, b in graph.edges if urls.index(a) % 3 == 2 != urls.index(b) % 3 == 1]
    )
    for n, url in enumerate(urls):
        ways = [to + chance.choice(["", "", "/old", "?utm_source=x"]) for to in graph[url]]
        page = article(n, *ways, url, "/gone") + f'<a rel="nofollow" href="{urls[0]}">x</a>'
        sites[n % 3].pages |= {
            f"/{n}": page,
            f"/{n}?utm_source=x": page,
            f"/{n}/old": redirect(url),
        }
    sites[0].pages["/3/old"] = sites[0].pages["/3"]  # A copy takes the place of a redirect.
    sites[0].pages["/0"] += links("/3/old", "/mute")
    sites[0].pages["/mute"] = '<meta name="robots" content="nofollow">' + article("mute", urls[1])
    graph.add_edges_from([(urls[0], urls[3]), (urls[0], sites[0].url("/mute"))])
    crawl(*urls)

    rows = {row["url"]: row for row in rows_of(crawl, "rank")}
    hubs, authorities = networkx.hits(graph)
    expected = {
        "pagerank": networkx.pagerank(graph, tol=1e-12, max_iter=500),
        "in_degree": dict(graph.in_degree),
        "out_degree": dict(graph.out_degree),
        "hub": hubs,
        "authority": authorities,
    }
    for name, values in expected.items():
        assert {url: row[name] for url, row in rows.items()} == pytest.approx(values, abs=1e-8)
    assert list(rows) == sorted(rows, key=lambda url: -rows[url]["pagerank"])

    host = {url: url.split("/")[2].partition(":")[0] for url in graph}
    hosts = networkx.DiGraph((host[a], host[b]) for a, b in graph.edges if host[a] != host[b])
    found = {row["host"]: row["pagerank"] for row in rows_of(crawl, "rank", "--hosts")}
    assert found == pytest.approx(networkx.pagerank(hosts, tol=1e-12, max_iter=500))

    table = crawl.webcrawl("rank", "--by", "in_degree", "--top", "1").out.splitlines()
    assert table[1].split()[1] == str(max(expected["in_degree"].values()))
    assert len(table) == 2

    shape = rows_of(crawl, "report", "graph")
    core = next(row for row in shape if row.get("part") == "core")
    assert core["nodes"] == max(map(len, networkx.strongly_connected_components(graph)))
    assert sum(row["in_degree"] for row in shape if row["section"] == "degrees") == 31


def test_a_replay_goes_as_the_crawl_itself_would(serve, crawl, new_crawl):
    graph = networkx.gnm_random_graph(40, 160, seed=2, directed=True)
    site = serve({f"/{n}": article(n, *(f"/{m}" for m in graph[n])) for n in graph})
    crawl(site.url("/0"))
    ranks = {row["url"]: row["pagerank"] for row in rows_of(crawl, "rank")}
    replayed = {row["order"]: row for row in rows_of(crawl, "report", "orders")}
    assert "<svg" in (crawl.path / "reports" / "orders.svg").read_text()
    assert len(replayed) == 8

    for order in ("dfs", "larger-sites", "opic"):
        site.log.clear()
        new_crawl()(site.url("/0"), order=order, max_pages=-(-len(ranks) // 2))
        collected = sum(ranks[site.url(target)] for target in site.asked)
        assert replayed[order]["at_50_percent"] == pytest.approx(collected)


def test_searchable_forms_are_listed_once_and_never_submitted(serve, crawl):
    search = (
        '<form action="/find"><input name="=cmd|\x1b[2J"><input type="submit" value="Go"></form>'
    )
    archive = '<form method="post" action="/db"><input name="year"><button>Find</button></form>'
    login = (
        '<form method="post" action="/in"><input name="u"><input name="p" type="password"></form>'
    )
    same = Reply(article("b") + search + login)
    site = serve(
        {"/": article("home", "/a", "/b", "/c") + search, "/a": archive, "/b": same, "/c": same}
    )
    crawl(site)

    found = [(r["method"], r["action"], r["pages"]) for r in rows_of(crawl, "report", "forms")]
    assert found == [("GET", site.url("/find"), 3), ("POST", site.url("/db"), 1)]
    assert site.asked == ["/", "/a", "/b", "/c"]
    assert "\x1b" not in crawl.webcrawl("report", "forms").out
    table = list(
        csv.DictReader(crawl.webcrawl("report", "forms", "--all", "--format=csv").out.splitlines())
    )
    assert [row["purpose"] for row in table] == ["search", "search", "login"]
    assert table[0]["fields"] == "'=cmd|\\x1b[2J"
