"""The link classifier, a logistic regression that is trained a page at a time.

It learns whether a link led to the topic. That is added to the plain score, so untrained it ranks
links as the plain score does. How much it may add grows with what it has found, because from misses
alone it would learn to avoid the way to the topic.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from typing import Self

from webcrawl.policy.topics.features import LinkFeatures

_FORMAT = 1
_KINDS = ("anchor", "url", "context")
_BIAS = "(bias)"
_WORD_RATE, _OTHER_RATE = 1.0, 0.3
_MOST_WEIGHTS = 20_000
_MOST_LOG_ODDS = 30.0


class Classifier:
    def __init__(self, weights: Mapping[str, float] | None = None, finds: float = 0) -> None:
        self.weights = dict(weights or {})
        self.finds = finds  # the sum of the payoffs

    def promise(self, features: LinkFeatures) -> float:
        """Return a link's score, from 0 to 1.

        It leaves out the bias, which would favour links by when they were found.
        """
        reach = (1 + math.sqrt(self.finds)) / 2
        return _probability(_prior(features) + reach * math.tanh(self._learnt(features) / reach))

    def learn(self, features: LinkFeatures, payoff: float) -> None:
        log_odds = _prior(features) + self._learnt(features) + self.weights.get(_BIAS, 0.0)
        error = payoff - _probability(log_odds)
        for name, value in [*_features(features), (_BIAS, 1.0)]:
            rate = _OTHER_RATE if name.startswith("(") else _WORD_RATE
            self.weights[name] = self.weights.get(name, 0.0) + rate * error * value
        self.finds += payoff
        if len(self.weights) > 2 * _MOST_WEIGHTS:
            self.weights = _largest(self.weights)

    def shift(self, start: "Classifier", end: "Classifier") -> None:
        """Add the difference between `start` and `end`, keeping what was learnt since `start`."""
        for name, weight in end.weights.items():
            self.weights[name] = self.weights.get(name, 0.0) + weight - start.weights.get(name, 0.0)
        self.finds += end.finds - start.finds

    def _learnt(self, features: LinkFeatures) -> float:
        return sum(self.weights.get(name, 0.0) * value for name, value in _features(features))

    def encode(self, topic: str) -> str:
        weights = {name: round(w, 4) for name, w in _largest(dict(self.weights)).items()}
        record = {"format": _FORMAT, "topic": topic, "finds": self.finds, "weights": weights}
        return json.dumps(record, indent=0)

    @classmethod
    def decode(cls, text: str) -> tuple[Self, str]:
        """Return the classifier and its topic. Raise ValueError if the text holds neither."""
        with suppress(ValueError, TypeError, KeyError, AttributeError, OverflowError):
            record = json.loads(text)
            weights = {name: float(weight) for name, weight in record["weights"].items()}
            finds = abs(float(record["finds"]))
            if record["format"] == _FORMAT and all(map(math.isfinite, [finds, *weights.values()])):
                return cls(weights, finds), str(record["topic"])
        raise ValueError("it is no link classifier that this webcrawl can read")

    @classmethod
    def mean(cls, classifiers: Sequence["Classifier"]) -> Self:
        """Return the mean of the classifiers, weighted by how much each has found."""
        weights: dict[str, float] = defaultdict(float)
        total = sum(classifier.finds + 1 for classifier in classifiers)
        for classifier in classifiers:
            for name, weight in classifier.weights.items():
                weights[name] += weight * (classifier.finds + 1) / total
        return cls(weights, max(classifier.finds for classifier in classifiers))


def _prior(features: LinkFeatures) -> float:
    """Return the log odds before learning.

    A sitemap lists everything, so its entry starts behind a similar link.
    """
    return 6 * features.plain_score - 3 - (0 if features.listed is None else 2.5 - features.listed)


def _features(features: LinkFeatures) -> Iterator[tuple[str, float]]:
    yield from zip(("(anchor)", "(url)", "(context)", "(page)"), features[:4], strict=True)
    if features.listed is not None:
        yield "(listed)", 1.0
    for kind, text in zip(_KINDS, features.words.split("|"), strict=False):
        found = text.split()
        yield from ((f"{kind}:{term}", len(found) ** -0.5) for term in found)


def _largest(weights: dict[str, float]) -> dict[str, float]:
    return dict(nlargest(_MOST_WEIGHTS, weights.items(), key=lambda pair: abs(pair[1])))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(min(log_odds, _MOST_LOG_ODDS), -_MOST_LOG_ODDS)))
