"""One process's share of a crawl: it owns the job's resources, and starts and stops its tasks."""

import asyncio
import contextlib
import logging
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import PAGE_OUTCOMES, Outcome, Reason, Role
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import NotNowError
from webcrawl.frontier.contract import State, Store, StoreUnavailableError
from webcrawl.frontier.host import TRUSTED_KEY, Host
from webcrawl.frontier.ordering import parked
from webcrawl.options.arguments import Refresh
from webcrawl.policy.duplicates.index import DuplicateClassifier
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import PARTIAL, Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.recorder import Recorder
from webcrawl.repository.visit import Refusal, Visit
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import host_of
from webcrawl.worker import resources
from webcrawl.worker.committer import Committer
from webcrawl.worker.controls import ControlWatcher
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.executor import StoreExecutor
from webcrawl.worker.fleet import Fleet
from webcrawl.worker.learning import Learning
from webcrawl.worker.leasing import Leasing
from webcrawl.worker.ordering.prioritizer import Prioritizer
from webcrawl.worker.plan import Plan
from webcrawl.worker.readers import Readers
from webcrawl.worker.resume import reconsider, retry_seeds
from webcrawl.worker.revisits.refresher import Refresher
from webcrawl.worker.subresources import Subresources
from webcrawl.worker.ticket import Ticket
from webcrawl.worker.verdicts import Verdicts

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

logger = logging.getLogger(__name__)

_MAX_DEFAULT_READERS = 4  # one reactor cannot feed more
_ANSWERS_LAST = 600.0


class Worker:
    def __init__(self, job: Job, plan: Plan, store: Store) -> None:
        self.job = job
        self.plan = plan
        self.store = store
        self.counts: Counter[str] = Counter()  # of this process's work, for Scrapy's stats
        self.error: Exception | None = None  # what stopped the crawl

        self.catalogue = Catalogue(job.catalogue_path)
        self._seconds_before = self.catalogue.progress()[0]
        self._started = time.monotonic()
        self._recorder = Recorder(
            job, plan.manifest.worker, plan.tuning.warc_size, plan.tuning.min_free_space
        )
        self._executor = StoreExecutor("store")
        self._tasks: dict[object, asyncio.Task[None]] = {}  # by the part that each runs

        classifier = DuplicateClassifier(store.index, plan.tuning.duplicate_threshold)
        self._pages_before = self.catalogue.pages_fetched()
        self._fleet = None
        if plan.manifest.redis_url:
            self._fleet = Fleet(cast("RedisStore", store), job, plan, self._progress)
        self.refresher = Refresher(store, plan, self.catalogue)
        tend = self._fleet.tend if self._fleet else None
        self.operator = ControlWatcher(store, job, plan)
        self.leasing = Leasing(store, plan, self.seconds, self.refresher, self.operator, tend)
        self.subresources = Subresources(self.admits, min(plan.tuning.min_interval, _ANSWERS_LAST))
        self.dispatcher = Dispatcher(store, self._executor, plan, self.leasing, self.subresources)
        self.prioritizer = Prioritizer(self, self._executor)
        named = [*plan.manifest.named_urls, *filter(None, [plan.tuning.searxng_url])]
        self.guard = Guard(map(host_of, named), plan.tuning.allow_networks)
        self.committer = Committer(self, self._recorder, classifier, self._executor)
        self.learning = Learning(self.dispatcher.host)
        self.verdicts = Verdicts(classifier, self._executor)
        helpers = plan.tuning.readers or min(os.cpu_count() or 1, _MAX_DEFAULT_READERS)
        # A slow document must not keep pages waiting behind it.
        self.readers, self.converters = Readers(helpers), Readers(helpers)

    def seconds(self) -> float:
        """The time spent on this job, over all its starts."""
        return self._seconds_before + time.monotonic() - self._started

    def _progress(self) -> tuple[int, float]:
        pages = sum(self.counts[f"outcome/{outcome}"] for outcome in PAGE_OUTCOMES)
        return self._pages_before + pages, self.seconds()

    @property
    def out_of_time(self) -> bool:
        limit = self.plan.options.max_time
        return limit is not None and self.seconds() - self.refresher.run.seconds >= limit

    def prepare(self) -> None:
        """Bring the frontier up to date with this start. It blocks, so it precedes the crawl."""
        self._recorder.check_space()
        if self.catalogue.progress()[1] == PARTIAL:
            raise UserError(
                f"{self.job.path} is a merge that does not know what is queued. Resume the "
                "workers' own directories, and merge again."
            )
        if self._fleet:
            self._seconds_before = max(self._seconds_before, self._fleet.join())
        self.store.reopen(self.plan.hosts.longest_delay)
        self.store.lift(self.plan.tuning.max_wait)
        self.prioritizer.prepare()
        if count := reconsider(self.store, self.plan, self.catalogue):
            logger.info("Queued %d URLs that had been left out.", count)
        resources.catch_up(self.store, self.plan, self.job, self.catalogue)
        tally = self.store.tally()
        self.refresher.prepare(self.seconds())
        is_stuck = self.plan.resumed and not tally.active and self.plan.refresh != Refresh.ALL
        if is_stuck and self.came_to_nothing(tally.pages):
            retry_seeds(self.store, self.plan, self.catalogue)

    def came_to_nothing(self, pages: int) -> bool:
        """Whether none of the crawl's `pages` had any content, as far as this worker can know."""
        outcomes = self.catalogue.outcomes()
        all_ours = pages <= outcomes.get("failed", 0) + outcomes.get("http_error", 0)
        return all_ours and not self.catalogue.has_content()

    def start(self, on_change: Callable[[], None]) -> None:
        """`on_change` is called when there are leases to take, or a reason to stop."""

        def watch(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self.fail(error)
                on_change()

        self.readers.start()
        for part, run in (
            (self.committer, self.committer.run(self.seconds)),
            (self.dispatcher, self.dispatcher.run(on_change)),
            (self.prioritizer, self.prioritizer.run()),
        ):
            self._tasks[part] = asyncio.create_task(run)
            self._tasks[part].add_done_callback(watch)

    def take(self) -> Ticket | None:
        taken = self.dispatcher.take()
        return Ticket(self, *taken) if taken else None

    def admits(self, entry: Entry) -> bool:
        """Whether a URL may be queued. If not, it is kept with the reason."""
        reason = self.plan.admission.refusal(entry)
        if reason is Reason.OUT_OF_SCOPE and self.plan.options.check_links:
            self._check(resources.check_for(entry))
        if reason and entry.role is not Role.CHECK:
            self.dispatcher.park(parked(entry, reason))
            self.note_refusal(Refusal(entry, reason))
        return reason is None

    def _check(self, link: Entry) -> None:
        if self.plan.admission.refusal(link) is None:
            self.offer(link)

    def offer(self, entry: Entry) -> None:
        try:
            self.dispatcher.add(self.plan.ordering.queued(entry))
        except UserError as error:  # from a user's own order
            self.fail(error)

    def trust(self, host: str) -> None:
        """The user has named this host, so its address may be private, for every worker."""
        self.guard.trust(host)
        self.dispatcher.set_host_state(host, TRUSTED_KEY, "true")

    async def held_host(self, name: str) -> Host | None:
        """A host with its notes, if nothing is being leased from it."""

        def look() -> State | None:
            state = self.store.host(name)
            return self.store.host_state(name) if state and state.hold else None

        if (notes := await self._executor.call(look)) is None:
            return None
        host = Host(name, self.dispatcher.set_host_state)
        host.refresh(notes)
        return host

    async def outcome_of(self, key: str) -> str | None:
        """As far as this worker's catalogue, and the index of all workers' originals, can tell."""

        def look() -> str | None:
            if self.store.index.find([fingerprint(key)]):
                return Outcome.STORED
            state = self.catalogue.state(key)
            return state["outcome"] if state else None

        return await self._executor.call(look)

    def note_refusal(self, refusal: Refusal) -> None:
        self.committer.group.refusals.append(refusal)
        if refusal.entry.role is Role.PAGE:
            self.counts[f"{refusal.outcome}/{refusal.reason}"] += 1

    def note_visit(self, visit: Visit) -> None:
        self.committer.group.visits.append(visit)
        if visit.entry.role is Role.PAGE and visit.entry.own_history:
            self.counts[f"revisit/{visit.change or 'unknown'}"] += 1
        elif visit.entry.role is Role.PAGE and visit.outcome is not Outcome.REFUSED:
            self.counts[f"outcome/{visit.outcome}"] += 1
            if visit.on_topic is not None:
                self.counts["topic/on" if visit.on_topic else "topic/off"] += 1
            if visit.reason:
                self.counts[f"reason/{visit.reason}"] += 1

    def fail(self, error: Exception) -> None:
        """Stop the crawl. Open leases stay open, so a resume repeats their work."""
        if self.error is None:
            self.error = _explained(error, self.job)
            self.dispatcher.stop_leasing()

    def stop_waiting(self) -> None:
        """The crawl is closing: give up on whatever keeps it."""
        self._executor.waits_out_outages = False
        for pool in (self.readers, self.converters):
            pool.close(NotNowError("the crawl is stopping"))

    async def finish(self, ending: str) -> None:
        """Commit what is left, and note how this start ended."""
        self.stop_waiting()
        if self._tasks:
            self._tasks[self.prioritizer].cancel()
        for part in (self.committer, self.dispatcher) if self._tasks else ():
            part.close()
            await asyncio.wait([task := self._tasks[part]])
            if isinstance(error := task.exception(), Exception):
                self.fail(error)
        if ending == "start_error":
            self.fail(UserError("The spider's start() raised an exception. Mend it, and resume."))
        else:
            ending = "error" if self.error else ending
        with contextlib.suppress(StoreUnavailableError, UserError):  # the summary will say so
            if ending == "finished":
                ending = await self._executor.call(self._how_it_finished)
            if self._fleet:
                await self._executor.call(self._fleet.report, ending)
        with contextlib.suppress(sqlite3.OperationalError, OSError, StoreUnavailableError):
            self._recorder.note_progress(self.seconds(), ending)
            if self.prioritizer.focus:
                await self._executor.call(self.prioritizer.focus.save)

    def _how_it_finished(self) -> str:
        if not self.leasing.is_stopped:
            self.refresher.conclude()
        tally = self.store.tally()
        if self.refresher.run.is_open and self.leasing.spent:
            return self.leasing.spent
        if (
            not tally.queued
            and not tally.leased
            and Reason.HOST_FAILING not in self.store.refusals()
        ):
            return "complete"
        return self.leasing.spent or "finished"

    def close(self) -> None:
        self._executor.close()
        with contextlib.suppress(OSError):  # on a full disk; the next start cuts off the rest
            self._recorder.close()
        self.catalogue.close()
        self.store.close()
        self.job.unlock()


def _explained(error: Exception, job: Job) -> Exception:
    if isinstance(error, StoreUnavailableError):
        return UserError(
            f"Redis is not answering: {error}. Nothing is lost: resume when it is back."
        )
    if isinstance(error, OSError | sqlite3.DatabaseError):
        return UserError(
            f"The job {job.path} could not be written: {error}. The crawl is paused and nothing "
            "is lost: mend the cause, and resume."
        )
    return error
