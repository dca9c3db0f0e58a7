"""The best pages for a query: BM25 finds the candidates, and PageRank and clicks reorder them."""

import math
from typing import NamedTuple

import tantivy

from webcrawl.repository.catalogue import Row
from webcrawl.results.search.clicks import clicks_on
from webcrawl.results.search.index import Index, searchable
from webcrawl.results.search.query import query_for, wanted_terms
from webcrawl.results.search.snippets import Snippets
from webcrawl.urls.resolve import host_of

_CANDIDATES = 200
_RANK_WEIGHT = 0.1
_CLICK_WEIGHT, _SITE_CLICK_WEIGHT = 0.3, 0.1
_IF_UNFETCHED = 0.5


class Results(NamedTuple):
    rows: list[Row]
    total: int


def search(index: Index, text: str, limit: int = 10, offset: int = 0) -> Results:
    searcher, schema = index.engine.searcher(), index.engine.schema
    query = query_for(text, schema, index.analyzer, searcher)
    most = min(max(_CANDIDATES, offset + limit), max(searcher.num_docs, 1))
    found = searcher.search(query, most)
    hits = [(score, searcher.doc(address)) for score, address in found.hits]
    keys = [doc["key"][0] for _, doc in hits]
    ranks, (clicks, site_clicks) = index.state.ranks(keys), clicks_on(index.job, keys)

    def blended(score: float, key: str) -> float:
        lift = _RANK_WEIGHT * math.log1p(ranks.get(key, 0))
        lift += _CLICK_WEIGHT * math.log1p(clicks.get(key, 0))
        lift += _SITE_CLICK_WEIGHT * math.log1p(site_clicks.get(host_of(key), 0))
        is_only_linked = key not in ranks and searchable(index.catalogue, key) == {}
        return score * (1 + lift) * (_IF_UNFETCHED if is_only_linked else 1)

    # Only the first candidates change places, so that every page of results agrees on the order.
    scored = [(blended(score, doc["key"][0]), doc) for score, doc in hits]
    scored[:_CANDIDATES] = sorted(scored[:_CANDIDATES], key=lambda hit: -hit[0])
    snippets = Snippets(searcher, query, schema, wanted_terms(text, index.analyzer))
    rows = (_row(index, *hit, snippets, clicks) for hit in scored[offset : offset + limit])
    return Results(list(filter(None, rows)), getattr(found, "count", 0))


def _row(
    index: Index, score: float, doc: tantivy.Document, snippets: Snippets, clicks: dict[str, int]
) -> Row | None:
    """Return a result, or None if a running crawl has just found that its page is not live."""
    if (page := searchable(index.catalogue, doc["key"][0])) is None:
        return None
    source = ("body", page["text"]) if page.get("text") else ("anchors", " · ".join(doc["anchors"]))
    snippet, highlights = snippets.of(*source)
    return {
        "url": doc["url"][0],
        "title": page.get("title"),
        "score": score,
        "fetched": bool(page),
        "content_type": page.get("content_type"),
        "duplicates": index.catalogue.count_duplicates(doc["url"][0]),
        "visits": clicks.get(doc["key"][0], 0),
        "snippet": snippet,
        "highlights": highlights,
    }
