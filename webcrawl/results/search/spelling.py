"""Suggestions for the words of a query that no page has."""

import re

import tantivy
from tantivy import Query

from webcrawl.results.search import fields
from webcrawl.results.search.index import Index
from webcrawl.results.search.query import parts_of

_WORD = re.compile(r"[^\W\d_]{3,40}")
_MOST_WORDS = 4
_PAGES_SAMPLED = 12
_LONGEST_TEXT = 500_000
_LONG_WORD = 6  # A word with this many letters may have two mistakes.


def suggestion(index: Index, text: str) -> str | None:
    """Return the query with each unknown word replaced by the likeliest known one, if any is."""
    if not index.is_of_this_version:
        return None
    searcher, better = index.engine.searcher(), {}
    wanted = (part.text for part in parts_of(text) if not (part.field or part.is_excluded))
    words = dict.fromkeys(word for words in wanted for word in _WORD.findall(words))
    for word in [word for word in words if _is_unknown(index, searcher, word)][:_MOST_WORDS]:
        if found := _nearest(index, searcher, fields.spellings().analyze(word)[0]):
            better[word] = found
    corrected = _WORD.sub(lambda found: better.get(found[0], found[0]), fields.composed(text))
    return corrected if better else None


def _is_unknown(index: Index, searcher: tantivy.Searcher, word: str) -> bool:
    terms = index.analyzer.analyze(word)
    names = (*fields.WEIGHTS, fields.VARIANTS)
    return len(terms) == 1 and not any(searcher.doc_freq(name, terms[0]) for name in names)


def _nearest(index: Index, searcher: tantivy.Searcher, word: str) -> str | None:
    """The engine finds the pages that have a word within a few edits, but does not name it."""
    for edits in (1, 2) if len(word) >= _LONG_WORD else (1,):
        query = Query.fuzzy_term_query(index.engine.schema, fields.SPELLINGS, word, edits)
        candidates: set[str] = set()
        for _, address in searcher.search(query, _PAGES_SAMPLED, count=False).hits:
            page = index.catalogue.state((doc := searcher.doc(address))["key"][0]) or {}
            texts = [page.get("title"), *doc[fields.VARIANTS], page.get("text")]
            text = fields.composed(" ".join(filter(None, texts)))
            candidates.update(fields.spellings().analyze(text[:_LONGEST_TEXT]))
        ranked = [
            (searcher.doc_freq(fields.SPELLINGS, one), one)
            for one in candidates
            if _is_within(edits, word, one)
        ]
        if ranked:
            return max(ranked)[-1]
    return None


def _is_within(edits: int, one: str, other: str) -> bool:
    """An edit adds, drops or changes a letter, or swaps two."""
    if not edits or abs(len(one) - len(other)) > edits:
        return one == other
    if one[:1] == other[:1]:
        return not one or _is_within(edits, one[1:], other[1:])
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    rests += [(one[2:], other[2:])] * (one[1::-1] == other[:2])
    return any(_is_within(edits - 1, *rest) for rest in rests)
