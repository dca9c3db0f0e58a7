"""Snippets, which are the pieces of a text that show a query's words best."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, pairwise

import tantivy

from webcrawl.results.search.fields import composed

_LENGTH = 220  # A snippet has at most this many characters.
_WINDOW = 1200  # The engine chooses from this many characters, since a whole text takes too long.
_SEARCHED = 300_000
_PLACES_OF_A_TERM = 30


class Snippets:
    def __init__(
        self,
        searcher: tantivy.Searcher,
        query: tantivy.Query,
        schema: tantivy.Schema,
        terms: Iterable[str],
    ) -> None:
        # A stem's last letter may differ from the word's, so it is left out.
        self._starts = [re.compile(re.escape(t[: max(len(t) - 1, 4)])) for t in set(terms)]
        self._makers = {
            field: tantivy.SnippetGenerator.create(searcher, query, schema, field)
            for field in ("body", "anchors")
        }
        for maker in self._makers.values():
            maker.set_max_num_chars(_LENGTH)

    def of(self, field: str, text: str) -> tuple[str, list[tuple[int, int]]]:
        """Return a snippet, and where in it the query's words start and end, in characters."""
        window = composed(self._window(text[:_SEARCHED])).replace("\n", " ")
        snippet = self._makers[field].snippet_from_doc(tantivy.Document(**{field: window}))
        data = snippet.fragment().encode()  # The engine counts in bytes.
        edges = Counter(edge for one in snippet.highlighted() for edge in (one.start, one.end))
        outer = sorted(edge for edge, count in edges.items() if count % 2)  # Neighbours are joined.
        ends = zip(outer[::2], outer[1::2], strict=True)
        places = [(len(data[:start].decode()), len(data[:end].decode())) for start, end in ends]
        return (snippet.fragment(), places) if places else (text[:_LENGTH].replace("\n", " "), [])

    def _window(self, text: str) -> str:
        """Return the text from the first line in which the most terms seem to come together."""
        lower = text.lower()
        places = sorted(
            (found.start(), number)
            for number, start in enumerate(self._starts)
            for found in islice(
                (m for m in start.finditer(lower) if _begins_a_word(lower, m.start())),
                _PLACES_OF_A_TERM,
            )
        )

        def variety(first: int) -> int:
            near = places[first : bisect(places, (places[first][0] + _LENGTH, 0))]
            return len({number for _, number in near})

        best = places[max(range(len(places)), key=variety)][0] if places else 0
        earliest = max(best - _LENGTH // 3, 0)
        line, word = text.rfind("\n", earliest, best), text.find(" ", earliest, best)
        start = line + 1 if line >= 0 else word + 1 if earliest and word >= 0 else earliest
        return text[start : start + _WINDOW]


def split_at(snippet: str, highlights: Iterable[tuple[int, int]]) -> list[str]:
    """Return the snippet in pieces, of which every second one is a word of the query."""
    return [snippet[start:end] for start, end in pairwise([0, *chain(*highlights), None])]


def _begins_a_word(text: str, place: int) -> bool:
    before = text[place - 1 : place]
    return not (before.isascii() and before.isalnum())
