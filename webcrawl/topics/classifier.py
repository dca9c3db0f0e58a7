"""The link classifier: logistic regression, trained a page at a time on whether its link paid off.

What it learns is added to the plain score, so untrained it ranks links as that does.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from typing import Self

from webcrawl.topics.clues import Clues

_FORMAT = 1
_KINDS = ("anchor", "url", "context")
_BIAS = "(bias)"
_WORD_RATE, _OTHER_RATE = 1.0, 0.3
_MOST_WEIGHTS = 20_000
_SURE = 30.0  # log odds


class Classifier:
    def __init__(self, weights: Mapping[str, float] | None = None, lessons: int = 0) -> None:
        self.weights = dict(weights or {})
        self.lessons = lessons

    def promise(self, clues: Clues) -> float:
        """From 0 to 1. It leaves out the bias, which would favour links by when they were found."""
        return _probability(self._log_odds(clues))

    def learn(self, clues: Clues, payoff: float) -> None:
        weights = self.weights
        error = payoff - _probability(self._log_odds(clues) + weights.get(_BIAS, 0.0))
        for name, value in [*_features(clues), (_BIAS, 1.0)]:
            rate = _OTHER_RATE if name.startswith("(") else _WORD_RATE
            weights[name] = weights.get(name, 0.0) + rate * error * value
        self.lessons += 1
        if len(weights) > 2 * _MOST_WEIGHTS:
            self.weights = _weightiest(weights)

    def shift(self, start: "Classifier", end: "Classifier") -> None:
        """Change by as much as those two differ, which keeps what was learnt since `start`."""
        for name, weight in end.weights.items():
            self.weights[name] = self.weights.get(name, 0.0) + weight - start.weights.get(name, 0.0)

    def _log_odds(self, clues: Clues) -> float:
        # Anyone can list a URL in a sitemap, so it starts behind a link that is otherwise alike.
        prior = 6 * clues.plain_score - 3 - (0 if clues.listed is None else 2 - clues.listed)
        return prior + sum(self.weights.get(name, 0.0) * value for name, value in _features(clues))

    def encode(self, topic: str) -> str:
        weights = {name: round(w, 4) for name, w in _weightiest(dict(self.weights)).items()}
        record = {"format": _FORMAT, "topic": topic, "lessons": self.lessons, "weights": weights}
        return json.dumps(record, indent=0)

    @classmethod
    def decode(cls, text: str) -> tuple[Self, str]:
        """The classifier and its topic. Raises ValueError."""
        try:
            record = json.loads(text)
            weights = {name: float(weight) for name, weight in record["weights"].items()}
            if record["format"] == _FORMAT and all(map(math.isfinite, weights.values())):
                return cls(weights, int(record["lessons"])), str(record["topic"])
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
            pass
        raise ValueError("it is no link classifier that this webcrawl can read")

    @classmethod
    def mean(cls, classifiers: Sequence["Classifier"]) -> Self:
        """Each counts by how much it has been taught."""
        weights: dict[str, float] = defaultdict(float)
        total = sum(classifier.lessons + 1 for classifier in classifiers)
        for classifier in classifiers:
            for name, weight in classifier.weights.items():
                weights[name] += weight * (classifier.lessons + 1) / total
        return cls(weights, max(classifier.lessons for classifier in classifiers))


def _features(clues: Clues) -> Iterator[tuple[str, float]]:
    yield from zip(("(anchor)", "(url)", "(context)", "(page)"), clues[:4], strict=True)
    if clues.listed is not None:
        yield "(listed)", 1.0
    for kind, text in zip(_KINDS, clues.words.split("|"), strict=False):
        found = text.split()
        yield from ((f"{kind}:{term}", len(found) ** -0.5) for term in found)


def _weightiest(weights: dict[str, float]) -> dict[str, float]:
    return dict(nlargest(_MOST_WEIGHTS, weights.items(), key=lambda pair: abs(pair[1])))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(min(log_odds, _SURE), -_SURE)))
