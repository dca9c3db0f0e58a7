"""The best pages for a query: BM25 finds the candidates, and PageRank and clicks reorder them."""

import math
from typing import NamedTuple

import tantivy

from webcrawl.repository.catalogue import Row
from webcrawl.results.search.clicks import clicks_on
from webcrawl.results.search.fields import VARIANTS, composed
from webcrawl.results.search.index import Index, searchable
from webcrawl.results.search.query import flags_in, query_for, wanted_parts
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
    query = query_for(
        text, schema, index.analyzer, searcher, is_of_this_version=index.is_of_this_version
    )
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
    parts = wanted_parts(text, index.analyzer)
    snippets = Snippets(searcher, query, schema, parts, flags_in(text))
    rows = (_row(index, *hit, parts, snippets, clicks) for hit in scored[offset : offset + limit])
    return Results(list(filter(None, rows)), getattr(found, "count", 0))


def _row(
    index: Index,
    score: float,
    doc: tantivy.Document,
    parts: list[list[str]],
    snippets: Snippets,
    clicks: dict[str, int],
) -> Row | None:
    """Return a result, or None if a running crawl has just found that its page is not live."""
    if (page := searchable(index.catalogue, doc["key"][0])) is None:
        return None
    url, field = doc["url"][0], "body" if page.get("text") else "anchors"
    if page and doc[VARIANTS] and (variant := _better_variant(index, doc, page, parts)):
        page, field = index.catalogue.state(variant) or page, VARIANTS
    snippet, highlights = snippets.of(field, page.get("text") or " · ".join(doc["anchors"]))
    return {
        "url": page.get("url", url),
        "title": page.get("title"),
        "score": score,
        "fetched": bool(page),
        "content_type": page.get("content_type"),
        "duplicates": index.catalogue.count_duplicates(url),
        "visits": clicks.get(doc["key"][0], 0),
        "snippet": snippet,
        "highlights": highlights,
    }


def _better_variant(
    index: Index, doc: tantivy.Document, page: Row, parts: list[list[str]]
) -> str | None:
    """Return the key of the near duplicate that has the most of what the page itself lacks."""

    def present(text: str, among: list[list[str]]) -> list[list[str]]:
        terms = f" {' '.join(index.analyzer.analyze(composed(text)))} "
        return [part for part in among if f" {' '.join(part)} " in terms]

    own = present(f"{page['title'] or ''}\n{page['text'] or ''}", parts)
    if not (lacking := [part for part in parts if part not in own]):
        return None
    counts = [len(present(lines, lacking)) for lines in doc[VARIANTS]]
    return str(doc["variant_keys"][counts.index(max(counts))]) if any(counts) else None
