"""What one fetched page means for the order of the crawl."""

from dataclasses import replace
from typing import NamedTuple

from webcrawl.documents.directives import Directives
from webcrawl.documents.model import Document
from webcrawl.frontier.contract import Move
from webcrawl.frontier.ordering import Ordering, is_start
from webcrawl.policy.admission import Admission
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found, found_in_links, found_in_listings
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.policy.topics.features import LinkFeatures, TopicScore

# A page that is worth less passes on this share of the score of the link that led to it.
_INHERITED = 0.5


class LinkSource(NamedTuple):
    """A page whose links are to be scored."""

    entry: Entry
    document: Document
    restrictions: Directives = Directives.ALL
    topic_score: TopicScore | None = None
    is_suspect: bool = False
    host_pages: int = 1  # About this many of its host's pages have been fetched.


class ScoredLinks(NamedTuple):
    followed: list[Found]  # These are queued if they are new.
    refused: list[Entry]
    moves: list[Move]


class LinkScorer(NamedTuple):
    ordering: Ordering
    admission: Admission
    classifier: Classifier
    threshold: float  # A page is on the topic from this relevance on.

    def score_links(self, page: LinkSource) -> ScoredLinks:
        entry, document = page.entry, page.document
        if document.listings is not None:
            leads = found_in_listings(entry, document.listings)
        else:
            nofollow = Directives.NOFOLLOW in page.restrictions
            leads = found_in_links(entry, document.links, page_says_nofollow=nofollow)
        if page.topic_score:
            leads = [self._with_features(found, page, page.topic_score) for found in leads]
        followed: list[Found] = []
        refused: list[Found] = []
        for found in leads:
            (refused if self.admission.refusal(found.entry) else followed).append(found)
        followed, moves = self.ordering.score_links(
            entry, followed, suspect=page.is_suspect, host_pages=page.host_pages
        )
        return ScoredLinks(followed, [found.entry for found in refused], moves)

    def _with_features(self, found: Found, page: LinkSource, topic_score: TopicScore) -> Found:
        source, relevance = page.entry, topic_score.relevance or 0.0
        inherited = _INHERITED * source.features.plain_score if source.features else 0.0
        features = topic_score.features.get(found.entry.key, LinkFeatures())
        features = features._replace(
            page=round(max(relevance, inherited), 3),
            words="" if Directives.NOINDEX in page.restrictions else features.words,
            listed=found.sitemap_priority,
        )
        detours = 0
        if relevance < self.threshold and not is_start(source):
            is_step = found.sitemap_priority is None and not features.name_the_topic
            detours = source.detours + is_step
        entry = replace(found.entry, features=features, detours=detours)
        return found._replace(entry=entry, promise=self.classifier.promise(features))
