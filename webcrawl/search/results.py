"""The best pages for a query: BM25 finds the candidates, and PageRank has a say in their order."""

import math
from typing import NamedTuple

import tantivy

from webcrawl.repository.catalogue import Row
from webcrawl.search.fields import composed
from webcrawl.search.index import Index, is_stored, is_unfetched
from webcrawl.search.query import query_for

_CANDIDATES = 200
_RANK_WEIGHT = 0.1
_IF_UNFETCHED = 0.5
_SNIPPET = 220  # characters
_SEARCHED_FOR_A_SNIPPET = 100_000


class Results(NamedTuple):
    rows: list[Row]
    total: int


def search(index: Index, text: str, limit: int = 10, offset: int = 0) -> Results:
    searcher, schema = index.engine.searcher(), index.engine.schema
    query = query_for(text, schema, index.analyzer)
    most = min(max(_CANDIDATES, offset + limit), max(searcher.num_docs, 1))
    found = searcher.search(query, most)
    hits = [(score, searcher.doc(address)) for score, address in found.hits]
    ranks = index.ledger.ranks([doc["key"][0] for _, doc in hits])

    def blended(score: float, key: str) -> float:
        if key in ranks:
            return score * (1 + _RANK_WEIGHT * math.log1p(ranks[key]))
        return score * (_IF_UNFETCHED if is_unfetched(index.catalogue.state(key)) else 1)

    # Only the first candidates change places, so that every page of results agrees on the order.
    scored = [(blended(score, doc["key"][0]), doc) for score, doc in hits]
    scored[:_CANDIDATES] = sorted(scored[:_CANDIDATES], key=lambda hit: -hit[0])
    snippets = _Snippets(searcher, query, schema)
    rows = (_row(index, *hit, snippets) for hit in scored[offset : offset + limit])
    return Results(list(filter(None, rows)), getattr(found, "count", 0))


class _Snippets:
    def __init__(
        self, searcher: tantivy.Searcher, query: tantivy.Query, schema: tantivy.Schema
    ) -> None:
        self._makers = {
            field: tantivy.SnippetGenerator.create(searcher, query, schema, field)
            for field in ("body", "anchors")
        }
        for maker in self._makers.values():
            maker.set_max_num_chars(_SNIPPET)

    def of(self, field: str, text: str) -> tuple[str, list[tuple[int, int]]]:
        """With the places of the query's words in it. The engine counts those in bytes."""
        text = composed(text[:_SEARCHED_FOR_A_SNIPPET]).replace("\n", " ")
        snippet = self._makers[field].snippet_from_doc(tantivy.Document(**{field: text}))
        data = snippet.fragment().encode()
        ends = ((place.start, place.end) for place in snippet.highlighted())
        places = [(len(data[:start].decode()), len(data[:end].decode())) for start, end in ends]
        return (snippet.fragment(), places) if places else (text[:_SNIPPET], [])


def _row(index: Index, score: float, doc: tantivy.Document, snippets: _Snippets) -> Row | None:
    """None if a running crawl has just found that it no longer belongs here."""
    state = index.catalogue.state(doc["key"][0])
    if not (is_stored(state) or is_unfetched(state)):
        return None
    page = state if state and is_stored(state) else dict.fromkeys(("title", "text", "content_type"))
    source = ("body", page["text"]) if page["text"] else ("anchors", " · ".join(doc["anchors"]))
    snippet, highlights = snippets.of(*source)
    return {
        "url": doc["url"][0],
        "title": page["title"],
        "score": score,
        "fetched": is_stored(state),
        "content_type": page["content_type"],
        "duplicates": index.catalogue.count_duplicates(doc["url"][0]),
        "snippet": snippet,
        "highlights": highlights,
    }
