"""The prioritizer keeps the frontier in the crawl's order, by what each page has shown."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import RESOURCES
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.frontier.host import Host
from webcrawl.frontier.link_graph import PARTS, LinkGraph, Scores, links_of
from webcrawl.orders import VOTES_PER_HOST, Backlinks, Topic
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.visit import Visit
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.executor import StoreExecutor
from webcrawl.worker.leasing import Leasing
from webcrawl.worker.ordering import examples, reordering
from webcrawl.worker.ordering.focus import Focus
from webcrawl.worker.ordering.scoring import LinkScorer, LinkSource, ScoredLinks
from webcrawl.worker.parsing.messages import Reading
from webcrawl.worker.plan import Plan

logger = logging.getLogger(__name__)

_POLL = 0.1


@dataclass(eq=False)
class Prioritizer:
    plan: Plan
    store: Store
    catalogue: Catalogue
    dispatcher: Dispatcher
    leasing: Leasing
    executor: StoreExecutor
    focus: Focus | None
    fail: Callable[[Exception], None]

    def __post_init__(self) -> None:
        self.scores_links = self.plan.ordering.moves or bool(self.focus)
        self._keeps_links = self.plan.ordering.keeps_links
        self._pages = self._due_at = 0
        self._grown = asyncio.Event()

    @property
    def _scorer(self) -> LinkScorer:
        plan, classifier = self.plan, self.focus.classifier if self.focus else Classifier()
        threshold = plan.tuning.relevance_threshold
        return LinkScorer(plan.ordering, plan.admission, classifier, threshold)

    def prepare(self) -> None:
        """Bring the queue into this start's order. It blocks, so it precedes the crawl."""
        plan, store, focus = self.plan, self.store, self.focus
        more = [plan.tuning.random_seed, plan.tuning.demote_spam, focus and focus.name]
        if isinstance(plan.ordering.order, Backlinks):
            more.append("by host")  # Format 1 kept no links for it, so its jobs get a replay.
        reordering.apply_order(store, plan.ordering, [plan.order_name, *filter(None, more)])
        if focus:
            focus.examples.prepare(store, self.catalogue, plan.ordering, resumed=plan.resumed)
        if self.scores_links and not (focus and focus.examples.missing):
            self._replay()

    def _replay(self) -> None:
        name, focus = self.plan.manifest.worker, self.focus
        score_topic = focus.score_topic if focus else lambda document: None
        if not self.plan.follower:  # Its leader replays the catalogue that they share.
            reordering.replay(self.store, name, self.catalogue, self._scorer, score_topic)
        if focus:
            focus.is_ready = True

    def score_links(self, source: LinkSource) -> ScoredLinks:
        try:
            return self._scorer.score_links(source)
        except UserError as error:  # A user's own order has raised.
            self.fail(error)
            return ScoredLinks([], [], [])

    async def score_in_thread(self, source: LinkSource) -> ScoredLinks:
        with contextlib.suppress(UserError):  # The second try reports it from the reactor.
            return await asyncio.to_thread(self._scorer.score_links, source)
        return self.score_links(source)

    def pass_on(self, source: LinkSource, scored: ScoredLinks) -> None:
        """Move the queued URLs that a page links to. Its new links must have been offered."""
        self.dispatcher.move(scored.moves)
        if self._keeps_links and not source.is_suspect:
            self.dispatcher.set_crawl_state(links_of((source.entry, scored.followed)))

    def redirect(self, source: Entry, target: Entry) -> None:
        if self.plan.ordering.moves and source.score is not None:
            self.dispatcher.move([self.plan.ordering.move_for_redirect(source, target)])
        if self._keeps_links and source.role not in RESOURCES:
            self.dispatcher.set_crawl_state(links_of((source, [Found(target)])))

    def learn(
        self, entry: Entry, host: Host, reading: Reading, visit: Visit | None, pages: int
    ) -> None:
        """Learn from a URL that is done with, and start a rescoring if one is due."""
        if self.focus:
            try:
                self.focus.learn(entry, host, reading, visit)
            except UserError as error:
                self.fail(error)
        self._pages = max(self._pages + pages, self.leasing.tally.pages)
        if self._pages >= self._due_at:
            self._grown.set()

    async def run(self) -> None:
        if self.focus and not self.focus.is_ready:
            await self._await_examples(self.focus)
        growth = self.plan.tuning.rescore_growth
        learner = self.focus if self.plan.tuning.learn_links else None
        rescores = self._keeps_links or (learner and isinstance(self.plan.ordering.order, Topic))
        while self.focus or self._keeps_links:
            await self._grown.wait()
            pages, self._due_at = self._pages, reordering.next_rescoring(self._pages, growth)
            self._grown.clear()
            if learner:
                await self._pool_and_save(learner)
            claim = reordering.claim_rescoring
            if rescores and await self.executor.call(claim, self.store, pages, growth):
                await self._rescore()

    async def _rescore(self) -> None:
        order = self.plan.ordering.order
        if isinstance(order, Backlinks) and self._pages <= VOTES_PER_HOST:
            return  # So far, each link counts as one.
        if self._keeps_links:
            graph = LinkGraph()
            for part in PARTS:
                await self.executor.call(graph.load, self.store, part)
            if graph:
                await self._sweep(await asyncio.to_thread(graph.ranks, order))
        elif self.focus:
            promise = self.focus.classifier.promise
            await self._sweep(lambda batch: [e.features and promise(e.features) for e in batch])

    async def _sweep(self, scores: Scores) -> None:
        """Rescore the queue one batch at a time, so that the crawl's own steps run in between."""
        batches = self.store.movable()

        def step() -> bool:
            nonlocal batches
            try:
                batch = next(batches, None)
                reordering.rescore(self.store, self.plan.ordering, batch or [], scores)
            except StoreUnavailableError:  # An outage ends the iterator, so the sweep starts again.
                batches = self.store.movable()
                raise
            return batch is not None

        while await self.executor.call(step):
            pass

    async def _await_examples(self, focus: Focus) -> None:
        while focus.awaits_examples:
            await asyncio.sleep(_POLL)
            focus.examples.take(await self.executor.call(examples.PROFILES.read, self.store))
        if late := ", ".join(sorted(focus.examples.missing)):
            if not focus.examples.topic:
                raise UserError(
                    f"No example could be fetched in time: {late}. Resume to try again."
                )
            logger.warning("Going on without the examples that are still to come: %s.", late)
        await self.executor.call(self._replay)

    async def _pool_and_save(self, focus: Focus) -> None:
        if self.plan.manifest.redis_url:
            ours = Classifier(focus.classifier.weights, focus.classifier.finds)
            mean = await self.executor.call(focus.pool, ours, self.store, self.plan.process_name)
            focus.classifier.shift(ours, mean)
        if not self.plan.follower:
            await self.executor.call(focus.save)
