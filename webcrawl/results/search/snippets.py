"""Snippets, which are the pieces of a text that show a query's words best."""

import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import chain, islice, pairwise

import tantivy

from webcrawl.results.search.fields import composed

_LENGTH = 220  # A snippet has at most this many characters.
_WINDOW = 1200  # The engine chooses from this many characters, since a whole text takes too long.
_SEARCHED = 2_000_000
_PLACES_OF_A_TERM = 30


class _PlainLetters(dict[int, str]):
    """A table for `translate` that takes case and accents off, and keeps a text's length."""

    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFD", letter := chr(code).lower()[0])[0]
        self[code] = plain if plain.isascii() else letter
        return self[code]


_PLAIN_LETTERS = _PlainLetters()


class Snippets:
    def __init__(
        self,
        searcher: tantivy.Searcher,
        query: tantivy.Query,
        schema: tantivy.Schema,
        parts: Sequence[Sequence[str]],
        flags: Sequence[str],
    ) -> None:
        """`parts` has the terms of each word and phrase."""
        # A stem's last letter may differ from the word's, so it is left out.
        starts = ([re.escape(t[: max(len(t) - 1, 4)]) for t in terms] for terms in parts)
        self._parts = [re.compile(one) for one in {r"\w{0,9}?\W*".join(part) for part in starts}]
        self._parts += [re.compile(rf"{re.escape(flag.lower())}(?![\w-])") for flag in flags]
        self._has_phrase = bool(flags) or any(len(terms) > 1 for terms in parts)
        self._make_for = cache(partial(tantivy.SnippetGenerator.create, searcher, query, schema))

    def of(self, field: str, text: str) -> tuple[str, list[tuple[int, int]]]:
        """Return a snippet, and where in it the query's words start and end, in characters."""
        window = composed(self._window(text[:_SEARCHED])).replace("\n", " ")
        (maker := self._make_for(field)).set_max_num_chars(_LENGTH)
        snippet = maker.snippet_from_doc(tantivy.Document(**{field: window}))
        data = snippet.fragment().encode()  # The engine counts in bytes.
        edges = Counter(edge for one in snippet.highlighted() for edge in (one.start, one.end))
        outer = sorted(edge for edge, count in edges.items() if count % 2)  # Neighbours are joined.
        ends = zip(outer[::2], outer[1::2], strict=True)
        places = [(len(data[:start].decode()), len(data[:end].decode())) for start, end in ends]
        return (snippet.fragment(), places) if places else (text[:_LENGTH].replace("\n", " "), [])

    def _window(self, text: str) -> str:
        """Return the text from the first line in which the most parts seem to come together."""
        lower = text.lower() if text.isascii() else text.translate(_PLAIN_LETTERS)
        places = sorted(
            (found.start(), number)
            for number, part in enumerate(self._parts)
            for found in islice(
                (m for m in part.finditer(lower) if _begins_a_word(lower, m.start())),
                _PLACES_OF_A_TERM,
            )
        )

        def variety(first: int) -> int:
            """A phrase counts for more than a word, as its pattern is longer."""
            near = places[first : bisect(places, (places[first][0] + _LENGTH * 2 // 3, 0))]
            return sum(len(self._parts[number].pattern) for number in {n for _, n in near})

        best = places[max(range(len(places)), key=variety)][0] if places else 0
        earliest = max(best - _LENGTH // 3, 0)
        line, word = text.rfind("\n", earliest, best), text.find(" ", earliest, best)
        start = line + 1 if line >= 0 else word + 1 if earliest and word >= 0 else earliest
        # The engine looks for single words, and would leave a phrase for a place with more of them.
        end = start + (_LENGTH if self._has_phrase else _WINDOW)
        return text[start : max(text.rfind(" ", best, end), end - 30) if end < len(text) else end]


def split_at(snippet: str, highlights: Iterable[tuple[int, int]]) -> list[str]:
    """Return the snippet in pieces, of which every second one is a word of the query."""
    return [snippet[start:end] for start, end in pairwise([0, *chain(*highlights), None])]


def _begins_a_word(text: str, place: int) -> bool:
    before = text[place - 1 : place]
    return not (before.isascii() and before.isalnum())
