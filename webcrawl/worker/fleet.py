"""A worker's part in a fleet: it reports to the others, and takes in what the crawl is fed."""

import contextlib
import json
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.frontier import roster
from webcrawl.repository.job import Job
from webcrawl.urls.seeds import without_passwords
from webcrawl.worker.intake import inject, parse_line
from webcrawl.worker.plan import Plan
from webcrawl.worker.publisher import Publisher
from webcrawl.worker.resume import admit_what_others_refused

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

logger = logging.getLogger(__name__)

_FEED_INTERVAL = 0.25


@dataclass(eq=False)
class Fleet:
    """This worker's link to its fleet. Its methods block, so they run in the store executor."""

    _store: "RedisStore"
    _job: Job
    _plan: Plan
    _progress: Callable[[], tuple[int, float]]
    _rate: Callable[[], float]
    _publisher: Callable[[], Publisher]

    def __post_init__(self) -> None:
        self._was_fed = self._has_warned = False
        self._moves = -1  # This was the tally's count when the frontier was last found drained.
        self._on_record: object = None
        self._reported_at = self._fed_at = -math.inf
        self._busy_at = time.monotonic()

    def join(self) -> float:
        """Check that no copy of this worker is running, and return the crawl's seconds so far."""
        members, name = roster.members(self._store), self._plan.manifest.worker
        for twin in (member for member in members if member.name == name):
            if twin.place != self._job.place and twin.state(self._store.now()) == "running":
                raise UserError(
                    f"This job directory is a copy of {twin.place}, which is running. Each worker "
                    "needs a directory of its own: start this one in a new one."
                )
            self._was_fed = twin.fed
        return max((member.seconds for member in members), default=0.0)

    def poll(self, drained: bool) -> bool:
        """Report and read the feed if it is time to, and return whether more work may come."""
        now, found = time.monotonic(), False
        if now - self._reported_at > roster.REPORT_INTERVAL:
            self.report()
        if not self._plan.follower and (drained or now - self._fed_at > _FEED_INTERVAL):
            found, self._fed_at = self._read_feed(), now
            if found and not self._was_fed:  # A merge must know, and no catalogue tells it.
                self._was_fed = True
                self.report()
        if drained and not found and (moves := self._store.tally().moves) != self._moves:
            found, self._moves = admit_what_others_refused(self._store, self._plan), moves
        if found or not drained:
            self._busy_at = now
        return found or now - self._busy_at < self._plan.tuning.wait_for_urls

    def _read_feed(self) -> bool:
        """Move a batch from the feed to the frontier, and return whether there was any."""
        feed, seeds = self._store.feed, []
        for line in (lines := feed.next_lines()):
            try:
                seeds.append(parse_line(line, self._plan.hosts))
            except (ValueError, TypeError, RecursionError) as why:
                logger.warning("A line of %s was moved to %s: %s.", feed.key, feed.rejects_key, why)
                feed.reject(without_passwords(line))
        if not (lines or self._has_warned) and (kind := feed.misfit()):
            logger.warning("%s is a %s, and is ignored. Feed it with LPUSH.", feed.key, kind)
            self._has_warned = True
        if lines:
            inject(self._store, self._plan, seeds)
            feed.remove(lines)
        return bool(lines)

    def report(self, ending: str | None = None) -> None:
        if self._plan.follower:  # Its leader reports for the whole job.
            return
        name, place, now = self._plan.manifest.worker, self._job.place, self._store.now()
        member = roster.Member(name, place, *self._progress(), ending, now, self._was_fed)
        member = member._replace(published=self._publisher().position)
        if not ending:
            member = member._replace(rate=self._rate(), trouble=self._publisher().trouble)
        roster.report(self._store, member)
        self._reported_at = time.monotonic()
        # A merge has no Redis to ask whether it was given every worker.
        members = roster.members(self._store)
        if (news := [(m.name, m.ending, m.fed) for m in members]) != self._on_record:
            with contextlib.suppress(OSError):  # The next commit reports a full disk.
                write_whole(self._job.roster_path, json.dumps(members))
                self._on_record = news
