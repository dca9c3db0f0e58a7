"""The parser of search queries. It hands terms to the engine, which never parses a user's text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from webcrawl.results.search.fields import FLAG, FLAGS, VARIANTS, WEIGHTS, composed
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of, target_of, try_resolve

# A flag such as --amend or -m is a word to be found. Any other minus excludes what follows it.
_PART = re.compile(
    r"(?P<minus>-(?!-|[A-Za-z](?![^\s=])))?(?:(?P<field>(?i:site|type)):(?=\S))?"
    r'(?:"(?P<quoted>[^"]*)"?|(?P<word>[^\s"]+))'
)
_QUOTES = str.maketrans("“”„«»", '"""""')
_EITHER = ("OR", "|")
_MOST_PARTS = 32
_MOST_TERMS = 64  # A longer phrase is cut to this many terms.
_LONGEST_PATH = 300
_WEIGHT_OF_VARIANTS = 0.5
# Words that are all in more pages than this get no bonus as a phrase, which would be too slow.
_MOST_PAGES_FOR_A_PHRASE = 200_000


class Part(NamedTuple):
    is_excluded: bool
    field: str | None
    text: str
    follows_or: bool = False


def parts_of(text: str) -> Iterator[Part]:
    clean = composed(text.encode(errors="replace").decode()).translate(_QUOTES)
    found, follows_or = list(_PART.finditer(clean))[:_MOST_PARTS], False
    for place, one in enumerate(found):
        if one[0] in _EITHER and 0 < place < len(found) - 1:
            follows_or = True
            continue
        field = one["field"] and one["field"].lower()
        yield Part(bool(one["minus"]), field, one["quoted"] or one["word"] or "", follows_or)
        follows_or = False


def wanted_parts(text: str, analyzer: tantivy.TextAnalyzer) -> list[list[str]]:
    """Return the terms of each word and phrase that the query asks for."""
    wanted = (part.text for part in parts_of(text) if not (part.field or part.is_excluded))
    return [terms for words in wanted if (terms := analyzer.analyze(words)[:_MOST_TERMS])]


def flags_in(text: str) -> list[str]:
    wanted = (part.text for part in parts_of(text) if not part.is_excluded)
    return [flag[0] for words in wanted if (flag := FLAG.match(words))]


def excluded_words(text: str) -> list[str]:
    return [part.text for part in parts_of(text) if part.is_excluded and not part.field]


def query_for(
    text: str,
    schema: tantivy.Schema,
    analyzer: tantivy.TextAnalyzer,
    searcher: tantivy.Searcher,
    *,
    is_of_this_version: bool,
) -> Query:
    """Return a query that needs every word in some field, and prefers them in a row."""
    wide = WEIGHTS | ({VARIANTS: _WEIGHT_OF_VARIANTS} if is_of_this_version else {})

    def anywhere(terms: list[str], weights: dict[str, float]) -> Query:
        return _any([Query.boost_query(_in(schema, n, terms), w) for n, w in weights.items()])

    def wanted(part: Part, terms: list[str]) -> Query:
        """A flag is sought as it is written, unless no page has it so."""
        query, flag = anywhere(terms, wide), is_of_this_version and FLAG.match(part.text)
        if flag and searcher.doc_freq(FLAGS, flag[0]):
            return query.and_must_match(Query.term_query(schema, FLAGS, flag[0], "basic"))
        return query

    phrase = [term for terms in wanted_parts(text, analyzer) for term in terms][:_MOST_TERMS]
    clauses: list[tuple[Occur, Query]] = []
    groups: list[list[Query]] = []  # A page must match one query of each group.
    filters: dict[str, list[Query]] = {}
    for part in parts_of(text):
        terms = analyzer.analyze(part.text)[:_MOST_TERMS]
        if part.field and part.is_excluded:
            clauses.append((Occur.MustNot, _filter(schema, part)))
        elif part.field:
            filters.setdefault(part.field, []).append(_filter(schema, part))
        elif terms and part.is_excluded:
            clauses.append((Occur.MustNot, anywhere(terms, WEIGHTS)))
        elif terms and part.follows_or and groups:
            groups[-1].append(wanted(part, terms))
        elif terms:
            groups.append([wanted(part, terms)])
    clauses += [(Occur.Must, _any(group)) for group in groups]
    is_common = all(searcher.doc_freq("body", term) > _MOST_PAGES_FOR_A_PHRASE for term in phrase)
    if len(groups) > 1 and not is_common:
        clauses.append((Occur.Should, anywhere(phrase, WEIGHTS)))
    for among in filters.values():
        clauses.append((Occur.Must, Query.const_score_query(_any(among), 0.0 if phrase else 1.0)))
    return Query.boolean_query(clauses)


def _any(queries: list[Query]) -> Query:
    if len(queries) == 1:
        return queries[0]
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _in(schema: tantivy.Schema, field: str, terms: list[str]) -> Query:
    if len(terms) > 1:
        return Query.phrase_query(schema, field, [*terms])
    return Query.term_query(schema, field, terms[0], "freq")


def _filter(schema: tantivy.Schema, part: Part) -> Query:
    if part.field == "type":
        name = part.text.lower().lstrip(".").removesuffix("/*")
        return Query.term_query(schema, "type", name, "basic")
    site = part.text.rstrip("*")
    url = try_resolve(site if "://" in site else f"http://{site.lstrip('*.')}")
    if url and (path := target_of(canonical_key(url))[:_LONGEST_PATH]) != "/":
        host, folder = (_literal(one) for one in (host_of(url), path.rstrip("/")))
        rest = ".*" if "?" in path or site != part.text else "([/?.#].*)?"
        return Query.regex_query(
            schema, "key", rf"https?://([^/]*\.)?{host}(:[0-9]+)?{folder}{rest}"
        )
    return Query.term_query(schema, "site", host_of(url) if url else part.text, "basic")


def _literal(text: str) -> str:
    """Escape a text for the engine's regular expressions, which differ from Python's."""
    return re.sub(r"[^A-Za-z0-9/]", lambda found: f"\\x{{{ord(found[0]):x}}}", text)
