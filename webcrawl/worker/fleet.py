"""A worker's part in a fleet: it reports to the others, and takes in what the crawl is fed."""

import contextlib
import json
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from webcrawl.core.errors import UserError
from webcrawl.frontier import roster
from webcrawl.repository.job import Job, write_whole
from webcrawl.worker.intake import inject_from_feed
from webcrawl.worker.plan import Plan
from webcrawl.worker.resume import admit_what_others_refused

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

_FEED_INTERVAL = 0.25


class Fleet:
    """Its methods block, so they run in the store's lane."""

    def __init__(
        self, store: "RedisStore", job: Job, plan: Plan, progress: Callable[[], tuple[int, float]]
    ) -> None:
        self._store = store
        self._job = job
        self._plan = plan
        self._was_fed = False
        self._moves = -1  # when the frontier was last found drained
        self._on_record: object = None
        self._place = job.place
        self._progress = progress
        self._reported_at = self._fed_at = -math.inf
        self._busy_at = time.monotonic()

    def join(self) -> float:
        """Returns the seconds that the crawl has run for."""
        members, name = roster.members(self._store), self._plan.manifest.worker
        for twin in (member for member in members if member.name == name):
            if twin.place != self._place and twin.state(self._store.now()) == "running":
                raise UserError(
                    f"This job directory is a copy of {twin.place}, which is running. Each worker "
                    "needs a directory of its own: start this one in a new one."
                )
            self._was_fed = twin.fed
        return max((member.seconds for member in members), default=0.0)

    def poll(self, drained: bool) -> bool:
        """Returns whether more work may come, though the frontier is `drained`."""
        now, found = time.monotonic(), False
        if now - self._reported_at > roster.REPORT_INTERVAL:
            self.report()
        if drained or now - self._fed_at > _FEED_INTERVAL:
            found, self._fed_at = inject_from_feed(self._store.feed, self._store, self._plan), now
            if found:
                self._report_fed()
        if drained and not found and (moves := self._store.tally().moves) != self._moves:
            found, self._moves = admit_what_others_refused(self._store, self._plan), moves
        if found or not drained:
            self._busy_at = now
        return found or now - self._busy_at < self._plan.tuning.wait_for_urls

    def _report_fed(self) -> None:
        """No catalogue tells of such seeds, which a merge has to know."""
        if not self._was_fed:
            self._was_fed = True
            self.report()

    def report(self, ending: str | None = None) -> None:
        name, now = self._plan.manifest.worker, self._store.now()
        member = roster.Member(name, self._place, *self._progress(), ending, now, self._was_fed)
        roster.report(self._store, member)
        self._reported_at = time.monotonic()
        # A merge has no Redis to ask whether it was given every worker.
        members = roster.members(self._store)
        if (news := [(m.name, m.ending, m.fed) for m in members]) != self._on_record:
            with contextlib.suppress(OSError):  # on a full disk, which the next commit reports
                write_whole(self._job.roster_path, json.dumps(members))
                self._on_record = news
