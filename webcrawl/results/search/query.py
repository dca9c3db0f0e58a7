"""The parser of search queries. It hands terms to the engine, which never parses a user's text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from webcrawl.results.search.fields import WEIGHTS, composed
from webcrawl.urls.resolve import host_of, try_resolve

_PART = re.compile(
    r'(?P<minus>-)?(?:(?P<field>site|type):(?=\S))?(?:"(?P<quoted>[^"]*)"?|(?P<word>[^\s"]+))'
)
_QUOTES = str.maketrans("“”„«»", '"""""')
_MOST_PARTS = 32
_MOST_TERMS = 64  # A longer phrase is cut to this many terms.
# Words that are all in more pages than this get no bonus as a phrase, which would be too slow.
_MOST_PAGES_FOR_A_PHRASE = 200_000


class Part(NamedTuple):
    is_excluded: bool
    field: str | None
    text: str


def parts_of(text: str) -> Iterator[Part]:
    clean = composed(text.encode(errors="replace").decode()).translate(_QUOTES)
    for found in list(_PART.finditer(clean))[:_MOST_PARTS]:
        yield Part(bool(found["minus"]), found["field"], found["quoted"] or found["word"] or "")


def wanted_terms(text: str, analyzer: tantivy.TextAnalyzer) -> list[str]:
    wanted = (part.text for part in parts_of(text) if not (part.field or part.is_excluded))
    return [term for words in wanted for term in analyzer.analyze(words)][:_MOST_TERMS]


def query_for(
    text: str, schema: tantivy.Schema, analyzer: tantivy.TextAnalyzer, searcher: tantivy.Searcher
) -> Query:
    """Return a query that needs every word in some field, and prefers them in a row."""

    def anywhere(terms: list[str]) -> Query:
        in_fields = (Query.boost_query(_in(schema, n, terms), w) for n, w in WEIGHTS.items())
        return Query.boolean_query([(Occur.Should, query) for query in in_fields])

    clauses: list[tuple[Occur, Query]] = []
    filters: dict[str, list[str]] = {}
    phrase = wanted_terms(text, analyzer)
    for part in parts_of(text):
        if part.field and part.is_excluded:
            clauses.append((Occur.MustNot, _in(schema, part.field, [_value(part)])))
        elif part.field:
            filters.setdefault(part.field, []).append(_value(part))
        elif terms := analyzer.analyze(part.text)[:_MOST_TERMS]:
            clauses.append((Occur.MustNot if part.is_excluded else Occur.Must, anywhere(terms)))
    is_common = all(searcher.doc_freq("body", term) > _MOST_PAGES_FOR_A_PHRASE for term in phrase)
    if sum(occur == Occur.Must for occur, _ in clauses) > 1 and not is_common:
        clauses.append((Occur.Should, anywhere(phrase)))
    for name, values in filters.items():
        among = Query.term_set_query(schema, name, values)
        clauses.append((Occur.Must, Query.const_score_query(among, 0.0 if phrase else 1.0)))
    return Query.boolean_query(clauses)


def _in(schema: tantivy.Schema, field: str, terms: list[str]) -> Query:
    if len(terms) > 1:
        return Query.phrase_query(schema, field, [*terms])
    return Query.term_query(schema, field, terms[0], "freq" if field in WEIGHTS else "basic")


def _value(part: Part) -> str:
    if part.field == "type":
        return part.text.lower().lstrip(".").removesuffix("/*")
    url = try_resolve(part.text if "://" in part.text else f"http://{part.text.lstrip('*.')}")
    return host_of(url) if url else part.text
