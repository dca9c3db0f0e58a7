"""One process's share of a crawl: it owns the job's resources, and starts and stops its tasks."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar, cast

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import PAGE_OUTCOMES, Reason
from webcrawl.fetch.cookies import Cookie
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import NotNowError
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.frontier.host import TRUSTED_KEY
from webcrawl.options.arguments import Refresh
from webcrawl.policy.duplicates.index import DuplicateClassifier
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.boilerplate import stored_boilerplate
from webcrawl.repository.catalogue import PARTIAL, Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.recorder import Recorder
from webcrawl.urls.resolve import host_of
from webcrawl.urls.seed_index import SeedIndex
from webcrawl.worker import resources
from webcrawl.worker.committer import Committer
from webcrawl.worker.controls import ControlWatcher
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.executor import StoreExecutor
from webcrawl.worker.fleet import Fleet
from webcrawl.worker.flow.flow import Flow
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.pages import PagesInFlight
from webcrawl.worker.flow.spells import Spells
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.flow.views import Views
from webcrawl.worker.followers import Followers
from webcrawl.worker.leasing import Leasing
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.ordering.focus import Focus
from webcrawl.worker.ordering.prioritizer import Prioritizer
from webcrawl.worker.parsing.parser import Parser
from webcrawl.worker.plan import Plan
from webcrawl.worker.publisher import Publisher
from webcrawl.worker.resume import complete_cut_bodies, reconsider, retry_seeds
from webcrawl.worker.revisits.refresher import Refresher
from webcrawl.worker.sessions.walled import queue_walled
from webcrawl.worker.subresources import Subresources
from webcrawl.worker.trap_learning import TrapLearning
from webcrawl.worker.verdicts import Verdicts

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

logger = logging.getLogger(__name__)

_ANSWERS_LAST = 600.0
# A worker that closes waits this long for its storage. One that is told to stop must be gone within
# the ten seconds that containers are given.
_TIME_TO_PUBLISH, _TIME_TO_PUBLISH_AT_A_STOP = 60.0, 4.0
_Part = TypeVar("_Part")


class Worker:
    """Makes the parts and connects them. Scrapy components ask for them by these names."""

    def __init__(self, job: Job, plan: Plan, store: Store) -> None:
        self.job = job
        self.plan = plan
        self.store = store
        self.counts: Counter[str] = Counter()  # These become Scrapy's stats.
        self.error: Exception | None = None  # This is what stopped the crawl.
        self.breaks_strict = False  # The crawl is strict, and has ended with a warning.

        self.catalogue = Catalogue(job.catalogue_path)
        self._seconds_before = self.catalogue.progress()[0]
        self._started = time.monotonic()
        self._recorder = Recorder(job, plan.manifest.worker, plan.process_name, plan.tuning)
        if not plan.follower:
            self._recorder.reconcile()
        self.followers = Followers(job, plan, store, self._recorder, self.fail)
        self._executor = StoreExecutor("store")
        self._tasks: dict[object, asyncio.Task[None]] = {}  # Each runs one of the parts.

        classifier = DuplicateClassifier(store.index, Similarity.of(plan.tuning))
        self._pages_before = self.catalogue.pages_fetched()
        shared = cast("RedisStore", store) if plan.manifest.redis_url else None
        figures = self._progress, self._rate, lambda: self.publisher
        self._fleet = Fleet(shared, job, plan, *figures) if shared else None
        self.refresher = Refresher(store, plan, self.catalogue)
        poll = self._fleet.poll if self._fleet else None
        self.watcher = ControlWatcher(store, job, plan)
        self.leasing = Leasing(store, plan, self.seconds, self.refresher, self.watcher, poll)
        lifetime = min(plan.tuning.min_interval, _ANSWERS_LAST)
        self.subresources = Subresources(lifetime)
        self.dispatcher = Dispatcher(store, self._executor, plan, self.leasing, self.subresources)
        self.guard = _guard_for(plan)

        dispatcher, executor = self.dispatcher, self._executor
        self.now = dispatcher.now
        self.focus = Focus(job, plan, dispatcher) if plan.options.is_focused else None
        self.prioritizer = Prioritizer(
            plan, store, self.catalogue, dispatcher, self.leasing, executor, self.focus, self.fail
        )
        self.publisher: Publisher = assembled(Publisher, self)
        self.committer: Committer = assembled(
            Committer, self, recorder=self._recorder, classifier=classifier, executor=executor
        )
        self.links: LinkQueue = LinkQueue(plan, dispatcher, self.committer, self.fail)
        self.parser = Parser(
            plan, stored_boilerplate(job), lambda: self.focus.examples.topic if self.focus else None
        )
        overtake = plan.ordering.links_overtake
        self.turns = Turns(dispatcher, self.parser.unread_at, links_overtake=overtake)
        self.trap_learning = TrapLearning(dispatcher.host)
        self.spells = assembled(Spells, self)
        self.views = Views(plan.manifest.seeds)
        self.lookups = Lookups(store, self.catalogue, dispatcher, executor)
        self.pages = PagesInFlight()
        self.session_jars: dict[int, list[Cookie]] = {}  # These go by the number of the login.
        self.verdicts = Verdicts(classifier, executor)
        self.flow = assembled(Flow, self)

    def has_failed(self) -> bool:
        return self.error is not None

    def delay_at(self, host: str) -> float:
        """Return the least wait between requests to a host, by a control or else the options."""
        chosen = self.watcher.controls.delay_at(host)
        return self.plan.hosts[host].delay if chosen is None else chosen

    def seconds(self) -> float:
        """Return the time spent on this job, over all its starts."""
        return self._seconds_before + time.monotonic() - self._started

    def _progress(self) -> tuple[int, float]:
        if self.plan.options.workers > 1:
            return self.catalogue.pages_fetched(), self.seconds()
        pages = sum(self.counts[f"outcome/{outcome}"] for outcome in PAGE_OUTCOMES)
        return self._pages_before + pages, self.seconds()

    def _rate(self) -> float:
        since = max(self.plan.manifest.started_at, self.watcher.controls.resumed_at)
        return self.catalogue.recent_rate(since, time.time())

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
        if self.plan.storage:
            self._recorder.record_progress(self.seconds(), None)
            self.publisher.begin()
        if self._fleet:
            self._seconds_before = max(self._seconds_before, self._fleet.join())
        self.store.reopen(self.plan.hosts.longest_delay)
        self.store.clear_holds(self.plan.tuning.max_wait)
        self.prioritizer.prepare()
        if count := reconsider(self.store, self.plan, self.catalogue):
            logger.info("Queued %d URLs that had been left out.", count)
        if count := queue_walled(self.store, self.plan, self.catalogue):
            logger.info(
                "Queued %d URLs again for the login. refresh=all would fetch the rest.", count
            )
        if not (self.plan.manifest.own_spider or self.plan.refresh == Refresh.ALL):
            complete_cut_bodies(self.store, self.plan, self.catalogue)
        resources.catch_up(self.store, self.plan, self.job, self.catalogue)
        tally = self.store.tally()
        self.refresher.prepare(self.seconds())
        is_stuck = self.plan.resumed and not tally.active and self.plan.refresh != Refresh.ALL
        if is_stuck and self.came_to_nothing(tally.pages):
            retry_seeds(self.store, self.plan, self.catalogue)

    def prepare_to_follow(self) -> None:
        """Do the part of `prepare` that the leader cannot do for this process."""
        self.prioritizer.prepare()
        self.refresher.prepare(self.seconds())

    def came_to_nothing(self, pages: int) -> bool:
        """Return whether none of the crawl's `pages` had content, as far as this worker knows."""
        outcomes = self.catalogue.outcomes()
        all_ours = pages <= outcomes.get("failed", 0) + outcomes.get("http_error", 0)
        return all_ours and not self.catalogue.has_content()

    def start(self, on_change: Callable[[], None]) -> None:
        """Start the tasks. They call `on_change` when there are leases, or a reason to stop."""

        def watch(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self.fail(error)
                on_change()

        self.parser.start()
        self.followers.start()
        for part, run in (
            (self.committer, self.committer.run(self.seconds)),
            (self.publisher, self.publisher.run()),
            (self.dispatcher, self.dispatcher.run(on_change)),
            (self.prioritizer, self.prioritizer.run()),
        ):
            self._tasks[part] = asyncio.create_task(run)
            self._tasks[part].add_done_callback(watch)

    def trust(self, host: str) -> None:
        """Let every worker reach a host at a private address, because the user has named it."""
        self.guard.trust(host)
        self.dispatcher.set_host_state(host, TRUSTED_KEY, "true")

    def fail(self, error: Exception) -> None:
        """Stop the crawl. Open leases stay open, so a resume repeats their work."""
        if self.error is None:
            self.error = _explained(error, self.job)
            self.dispatcher.stop_leasing()

    def stop_waiting(self) -> None:
        """Give up on whatever keeps the crawl from closing."""
        self._executor.waits_out_outages = False
        self.parser.close(NotNowError("the crawl is stopping"))

    async def finish(self, ending: str) -> None:
        """Commit what is left, and note how this start ended."""
        self.stop_waiting()
        patience = _TIME_TO_PUBLISH_AT_A_STOP if ending == "shutdown" else _TIME_TO_PUBLISH
        is_published = False
        if self._tasks:
            self._tasks[self.prioritizer].cancel()
            await self._close(self.committer)
            await self._close(self.publisher)
            is_published = await self._publish(patience)
            self.committer.end_revisions()
            await self._close(self.dispatcher)
        await self.followers.join()
        if self.plan.follower:
            return
        if self.plan.options.workers > 1 and not self.error:
            try:
                await self._executor.call(self.followers.tidy, is_pause=ending == "shutdown")
            except (OSError, sqlite3.Error, StoreUnavailableError, UserError) as failure:
                self.fail(failure)
        if ending == "start_error":
            self.fail(UserError("The spider's start() raised an exception. Mend it, and resume."))
        else:
            ending = "error" if self.error else ending
        with contextlib.suppress(StoreUnavailableError, UserError):  # The summary will say so.
            if ending == "finished":
                ending = await self._executor.call(self._how_it_finished)
            if self._fleet:
                await self._executor.call(self._fleet.report, ending)
        with contextlib.suppress(sqlite3.OperationalError, OSError, StoreUnavailableError):
            self._recorder.record_progress(self.seconds(), ending)
            if self.focus:
                await self._executor.call(self.focus.save)
        if is_published:  # The last piece says how this start ended.
            await self._publish(patience / 2)

    async def _close(self, part: Committer | Publisher | Dispatcher) -> None:
        part.close()
        await asyncio.wait([task := self._tasks[part]])
        if isinstance(error := task.exception(), Exception):
            self.fail(error)

    async def _publish(self, seconds: float) -> bool:
        try:
            await self.publisher.flush(seconds)
        except (OSError, sqlite3.Error, UserError) as failure:
            self.fail(failure)
            return False
        return True

    def _how_it_finished(self) -> str:
        if not self.leasing.is_stopped:
            self.refresher.conclude()
        tally = self.store.tally()
        if self.refresher.run.is_open and self.leasing.spent:
            return self.leasing.spent
        if not (tally.left or Reason.HOST_FAILING in self.store.refusals()):
            return "complete"
        return self.leasing.spent or "finished"

    def close(self) -> None:
        self._executor.close()
        with contextlib.suppress(OSError):  # On a full disk, the next start cuts off the rest.
            self._recorder.close()
        self.catalogue.close()
        self.store.close()
        self.job.unlock()


def assembled(kind: type[_Part], worker: Worker, /, **more: Any) -> _Part:
    """Make a dataclass from the parts that its public fields name: the worker's, or `more`."""
    names = (field.name for field in fields(cast(Any, kind)) if field.name[0] != "_")
    return kind(**{name: more[name] if name in more else getattr(worker, name) for name in names})


def _guard_for(plan: Plan) -> Guard:
    manifest, tuning = plan.manifest, plan.tuning
    named = [*manifest.example_urls, *filter(None, [tuning.searxng_url])]
    named += [form.url for form in plan.logins.forms]
    seeds = SeedIndex(manifest.named_urls) if manifest.found else plan.seeds
    return Guard(map(host_of, named), tuning.allow_networks, seeds)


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
