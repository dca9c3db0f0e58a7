"""Scoring a document and its links for a topic. The function is pure, for the reader processes."""

from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import unquote

from webcrawl.documents.model import Document
from webcrawl.policy.topics.features import LinkFeatures, TopicScore
from webcrawl.policy.topics.terms import language_of, terms
from webcrawl.policy.topics.topic import Topic, profile_of, term_counts, weights_of
from webcrawl.urls.resolve import target_of

_MOST_TERMS = 10  # Few terms of each kind are kept, since they are stored with every queued URL.
_LONGEST_TERM = 24
_SHORTEST_PART = 4  # A shorter term is not looked for inside the longer words of a URL.


def score_topic(
    topic: Topic, document: Document, contexts: Mapping[str, str], *, is_example: bool = False
) -> TopicScore:
    """Score a document and its links. `contexts` holds the text around the links to each key."""
    language = language_of(document.text, document.language)
    counts = term_counts(document.title, document.text, language)
    profile = profile_of(counts) if is_example else None
    if profile:  # Not all examples have been read yet, so this one stands for them.
        topic = Topic.of(topic.words, [profile])
    anchors: dict[str, list[str]] = defaultdict(list)
    for link in document.links:
        anchors[link.key].append(link.text)
    anchors.update((listing.key, []) for listing in document.listings or ())
    features = {
        key: _features(topic, language, key, " ".join(texts), contexts.get(key, ""))
        for key, texts in anchors.items()
    }
    relevance = topic.relevance(counts, language) if counts and topic else None
    return TopicScore(relevance, features, profile)


def _features(topic: Topic, language: str, key: str, anchor: str, context: str) -> LinkFeatures:
    target = unquote(target_of(key)).lower()
    found = [terms(text, language) for text in (anchor, target, context)]
    within = [t for t in weights_of(topic, language) if len(t) >= _SHORTEST_PART and t in target]
    return LinkFeatures(
        topic.match(found[0], language),
        topic.match(found[1] + within, language),
        topic.match(found[2], language),
        words="|".join(" ".join(_worth_keeping(some)) for some in found),
    )


def _worth_keeping(found: list[str]) -> list[str]:
    kept = (term for term in found if len(term) <= _LONGEST_TERM and not term.isdigit())
    return list(dict.fromkeys(kept))[:_MOST_TERMS]
