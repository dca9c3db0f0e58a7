"""A topic, given by words or by example pages, and how well a text matches it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from typing import Self

from webcrawl.policy.topics.terms import terms

# This many of a topic's words are a full match, so a longer topic is a list of alternatives.
_ENOUGH_WORDS = 3
_TITLE_WEIGHT = 3
_PROFILE_SIZE = 100
# These are BM25's parameters. The usual length is fixed, so a page's relevance depends on it alone.
_K, _B, _USUAL_LENGTH = 3.0, 0.75, 400


@dataclass(frozen=True)
class Topic:
    words: str = ""
    profile: tuple[tuple[str, float], ...] = ()  # the examples' terms, as a unit vector

    @classmethod
    def of(cls, words: str, examples: Iterable[Mapping[str, float]]) -> Self:
        """Make a topic from words and from the `profile_of` each example."""
        total = sum(map(Counter, examples), Counter[str]())
        return cls(words, tuple(profile_of(total).items()))

    def __bool__(self) -> bool:
        return bool(self.words or self.profile)

    def relevance(self, counts: Counter[str], language: str) -> float:
        """Return the relevance, from 0 to 1, of a page with these `term_counts`."""
        return round(max(self._by_words(counts, language), self._by_examples(counts)), 4)

    def match(self, found: Collection[str], language: str) -> float:
        """Return how well the few terms of an anchor or a URL match, from 0 to 1."""
        weights = weights_of(self, language)
        return round(min(sum(weights.get(term, 0.0) for term in set(found)), 1.0), 3)

    def _by_words(self, counts: Counter[str], language: str) -> float:
        wanted = set(terms(self.words, language))
        damping = _K * (1 - _B + _B * counts.total() / _USUAL_LENGTH)
        strongest = nlargest(_ENOUGH_WORDS, (counts[t] / (counts[t] + damping) for t in wanted))
        return sum(strongest) / len(strongest) if strongest else 0.0

    def _by_examples(self, counts: Counter[str]) -> float:
        """Return the cosine similarity of the page and the examples."""
        product = sum(weight * counts[term] for term, weight in self.profile)
        informative = (count for term, count in counts.items() if _is_informative(term))
        return product and product / math.hypot(*informative)

    def __hash__(self) -> int:
        return hash((self.words, self.profile[:2]))


def term_counts(title: str, text: str, language: str) -> Counter[str]:
    return Counter(terms(title, language) * _TITLE_WEIGHT + terms(text, language))


def profile_of(counts: Mapping[str, float]) -> dict[str, float]:
    """Return the commonest terms, in descending order, as a unit vector."""
    informative = sorted(filter(_is_informative, counts))
    commonest = nlargest(_PROFILE_SIZE, informative, key=counts.__getitem__)
    length = math.hypot(*(counts[term] for term in commonest))
    return {term: round(counts[term] / length, 4) for term in commonest}


def _is_informative(term: str) -> bool:
    return not term.isdigit() and (len(term) > 1 or not term.isascii())


@lru_cache(maxsize=64)
def weights_of(topic: Topic, language: str) -> Mapping[str, float]:
    """Return what each of the topic's terms adds to the match of an anchor or a URL."""
    wanted = set(terms(topic.words, language))
    by_examples = {term: weight / topic.profile[0][1] / 2 for term, weight in topic.profile}
    return by_examples | {term: 1 / min(len(wanted), _ENOUGH_WORDS) for term in wanted}
