"""What one fetched page means for the order of the crawl."""

from dataclasses import replace
from typing import NamedTuple

from webcrawl.documents.model import Document
from webcrawl.frontier.contract import Move
from webcrawl.frontier.entry import Entry
from webcrawl.frontier.leads import Found, found_in_links, found_in_listings
from webcrawl.frontier.ordering import Ordering, is_start
from webcrawl.options.admission import Admission
from webcrawl.politeness.directives import Directives
from webcrawl.topics.classifier import Classifier
from webcrawl.topics.clues import Appraisal, Clues

_INHERITED = 0.5  # of the score that led to a page, if the page itself is worth less


class Fetched(NamedTuple):
    entry: Entry
    document: Document
    restrictions: Directives = Directives.ALL
    appraisal: Appraisal | None = None
    is_suspect: bool = False


class Weighing(NamedTuple):
    followed: list[Found]  # with the entries that are to be queued, if they are new
    refused: list[Entry]
    moves: list[Move]


class Scales(NamedTuple):
    ordering: Ordering
    admission: Admission
    classifier: Classifier
    threshold: float  # of relevance

    def weigh(self, page: Fetched) -> Weighing:
        entry, document = page.entry, page.document
        if document.listings is not None:
            leads = found_in_listings(entry, document.listings)
        else:
            nofollow = Directives.NOFOLLOW in page.restrictions
            leads = found_in_links(entry, document.links, page_says_nofollow=nofollow)
        if page.appraisal:
            leads = [self._with_clues(found, page, page.appraisal) for found in leads]
        followed: list[Found] = []
        refused: list[Found] = []
        for found in leads:
            (refused if self.admission.refusal(found.entry) else followed).append(found)
        followed, moves = self.ordering.weigh(entry, followed, suspect=page.is_suspect)
        return Weighing(followed, [found.entry for found in refused], moves)

    def _with_clues(self, found: Found, page: Fetched, appraisal: Appraisal) -> Found:
        source, relevance = page.entry, appraisal.relevance or 0.0
        inherited = _INHERITED * source.clues.plain_score if source.clues else 0.0
        clues = appraisal.clues.get(found.entry.key, Clues())
        clues = clues._replace(
            page=round(max(relevance, inherited), 3),
            words="" if Directives.NOINDEX in page.restrictions else clues.words,
            listed=found.sitemap_priority,
        )
        detours = 0
        if relevance < self.threshold and not is_start(source):
            is_step = found.sitemap_priority is None and not clues.name_the_topic
            detours = source.detours + is_step
        entry = replace(found.entry, clues=clues, detours=detours)
        return found._replace(entry=entry, promise=self.classifier.promise(clues))
