"""Steering a worker's crawl by its order: the frontier is told what each page has shown."""

import asyncio
import contextlib
import logging
from typing import TYPE_CHECKING

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import RESOURCES
from webcrawl.frontier.contract import Fate
from webcrawl.orders import PageRank, Topic
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.worker.executor import StoreExecutor
from webcrawl.worker.ordering import classifiers, examples, reordering
from webcrawl.worker.ordering.focus import Focus
from webcrawl.worker.ordering.link_graph import links_of
from webcrawl.worker.ordering.rescoring import Rescoring
from webcrawl.worker.ordering.scoring import Fetched, LinkScorer, ScoredLinks

if TYPE_CHECKING:
    from webcrawl.worker.ticket import Ticket
    from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_POLL = 0.1
_MANY_LINKS = 2000


class Prioritizer:
    def __init__(self, worker: "Worker", executor: StoreExecutor) -> None:
        plan = self._plan = worker.plan
        self.focus = Focus(worker.job, plan, worker.dispatcher) if plan.options.is_focused else None
        self.scores_links = plan.ordering.moves or bool(self.focus)
        self._worker = worker
        self._executor = executor
        self._keeps_links = isinstance(plan.ordering.order, PageRank)
        self._rescoring = Rescoring(worker.store, executor, plan)
        self._pages = self._due_at = 0
        self._grown = asyncio.Event()

    @property
    def _scorer(self) -> LinkScorer:
        plan, classifier = self._plan, self.focus.classifier if self.focus else Classifier()
        return LinkScorer(
            plan.ordering, plan.admission, classifier, plan.tuning.relevance_threshold
        )

    def prepare(self) -> None:
        """Bring the queue into this start's order. It blocks, so it precedes the crawl."""
        plan, store, focus = self._plan, self._worker.store, self.focus
        more = [plan.tuning.random_seed, plan.tuning.demote_spam, focus and focus.name]
        reordering.take_up(store, plan.ordering, [plan.order_name, *filter(None, more)])
        if focus:
            catalogue = self._worker.catalogue
            focus.examples.prepare(store, catalogue, plan.ordering, resumed=plan.resumed)
        if self.scores_links and not (focus and focus.examples.missing):
            self._replay()

    def _replay(self) -> None:
        worker, name, focus = self._worker, self._plan.manifest.worker, self.focus
        score_topic = focus.score_topic if focus else lambda document: None
        reordering.replay(worker.store, name, worker.catalogue, self._scorer, score_topic)
        if focus:
            focus.is_ready = True

    def score_links(self, ticket: "Ticket") -> ScoredLinks:
        try:
            return ticket.scored or self._scorer.score_links(_fetched(ticket))
        except UserError as error:
            self._worker.fail(error)
            return ScoredLinks([], [], [])

    async def weigh_ahead(self, ticket: "Ticket") -> None:
        """A large sitemap takes seconds, for which the reactor must not stand still."""
        document = ticket.reading.document
        if len(document.listings or (document.links if self.scores_links else ())) > _MANY_LINKS:
            with contextlib.suppress(UserError):  # which `weigh` then meets
                ticket.scored = await asyncio.to_thread(self._scorer.score_links, _fetched(ticket))

    def pass_on(self, ticket: "Ticket", scored: ScoredLinks) -> None:
        """This follows the offers of the page's leads, so that the new ones move too."""
        ticket.is_weighed = True
        self._worker.dispatcher.move(scored.moves)
        if self._keeps_links and not ticket.reading.suspect:
            self._worker.dispatcher.set_crawl_state(links_of((ticket.entry, scored.followed)))

    def redirect(self, source: Entry, target: Entry) -> None:
        if self._plan.ordering.moves and source.score is not None:
            self._worker.dispatcher.move([self._plan.ordering.handed_on(source, target)])
        if self._keeps_links and source.role not in RESOURCES:
            self._worker.dispatcher.set_crawl_state(links_of((source, [Found(target)])))

    def learn(self, ticket: "Ticket", fate: Fate, pages: int) -> None:
        """From a lease that has ended."""
        if self.scores_links and pages and not ticket.is_weighed:  # as under a user's own spider
            self.pass_on(ticket, self.score_links(ticket))
        if self.focus:
            try:
                self.focus.learn(ticket, fate)
            except UserError as error:
                self._worker.fail(error)
        self._pages = max(self._pages + pages, self._worker.leasing.tally.pages)
        if self._pages >= self._due_at:
            self._grown.set()

    async def run(self) -> None:
        if self.focus and not self.focus.is_ready:
            await self._await_examples(self.focus)
        while self.focus or self._keeps_links:
            await self._grown.wait()
            pages, self._due_at = self._pages, self._rescoring.next_after(self._pages)
            self._grown.clear()
            if self.focus and self._plan.tuning.learn_links:
                await self._pool_and_save(self.focus)
            if self._keeps_links and await self._rescoring.claim(pages):
                await self._rescoring.by_pagerank()
            elif self._goes_by_classifier and self.focus and await self._rescoring.claim(pages):
                await self._rescoring.by_classifier(self.focus.classifier)

    @property
    def _goes_by_classifier(self) -> bool:
        return isinstance(self._plan.ordering.order, Topic) and self._plan.tuning.learn_links

    async def _await_examples(self, focus: Focus) -> None:
        while focus.awaits_examples:
            await asyncio.sleep(_POLL)
            focus.examples.take(
                await self._executor.call(examples.PROFILES.read, self._worker.store)
            )
        if late := ", ".join(sorted(focus.examples.missing)):
            if not focus.examples.topic:
                raise UserError(
                    f"No example could be fetched in time: {late}. Resume to try again."
                )
            logger.warning("Going on without the examples that are still to come: %s.", late)
        await self._executor.call(self._replay)

    async def _pool_and_save(self, focus: Focus) -> None:
        if self._plan.manifest.redis_url:
            ours = Classifier(focus.classifier.weights, focus.classifier.finds)
            store, name = self._worker.store, self._plan.manifest.worker
            mean = await self._executor.call(classifiers.pooled, ours, store, name, focus.name)
            focus.classifier.shift(ours, mean)
        await self._executor.call(focus.save)


def _fetched(ticket: "Ticket") -> Fetched:
    reading = ticket.reading
    page = (ticket.entry, reading.document, ticket.restrictions, reading.topic_score)
    return Fetched(*page, is_suspect=bool(reading.suspect))
