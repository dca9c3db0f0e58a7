"""One lease on its way through Scrapy, and the ways in which it can end."""

import time
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from webcrawl.core.outcomes import RESOURCES, Change, Outcome, Reason, Role
from webcrawl.documents.directives import Directives
from webcrawl.documents.model import Document
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.contract import Fate, Lease, Release, Settlement
from webcrawl.frontier.host import Host
from webcrawl.frontier.origin import Origin
from webcrawl.frontier.revisits import for_revisit, scheduled
from webcrawl.frontier.schedule import Scheduled
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History
from webcrawl.policy.traps.evidence import Finding
from webcrawl.policy.traps.fingerprints import ContentFingerprint
from webcrawl.policy.traps.mirrors import url_rank
from webcrawl.policy.traps.shapes import Address
from webcrawl.repository.visit import Refusal, Visit, Yield
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import origin_of
from webcrawl.worker.ordering.scoring import ScoredLinks
from webcrawl.worker.readers import Reading
from webcrawl.worker.revisits.changes import compared
from webcrawl.worker.subresources import Answer
from webcrawl.worker.visits import UNKEPT, visit_of, within

if TYPE_CHECKING:
    from webcrawl.worker.worker import Worker

_NOTHING_READ = Reading(Document())


class Ticket:
    """Components call at most one of the methods from `put_back` to `record`.

    If none does, because a callback raised or a pipeline dropped the item, `close` records
    whatever there is. So every lease ends, and no response is lost.
    """

    def __init__(self, worker: "Worker", lease: Lease, host: Host) -> None:
        self.lease = lease
        self.entry = worker.plan.ordering.leased(Entry.decode(lease.payload), lease.priority)
        self.origin = Origin(
            host, origin_of(canonical_key(self.entry.url) if self.entry.subject else self.entry.key)
        )
        self.options = worker.plan.hosts[host.name]
        self.is_own = worker.plan.hosts.is_own(host.name)

        # Before a URL's last try at a failing origin, this turn asks after a page that worked.
        self.probe = self.origin.probe_url if self.entry.last_try and self.origin.outage else None

        self.request_id = 0  # of the Scrapy request that it is for
        self.sent_at = 0.0  # by the store's clock, from the pacing middleware
        self.exchange: Exchange | None = None  # from the download handler
        self.gained_cookie = False  # from the cookie middleware
        self.missed_cookie = False  # one that came while the request was under way
        self.reading = _NOTHING_READ  # from the reading middleware
        self.restrictions = Directives.ALL  # those that are obeyed, from the directives middleware
        self.remark: Reason | None = None  # a rule that was not obeyed, at one of the user's hosts

        self.offers: list[Entry] = []  # a robots.txt's sitemaps, or what stands in for an alias
        self.items: list[str] = []  # what its callback yielded, in JSON, from the items extension
        self.repeats: Counter[str] = Counter()  # of the unfiltered requests that it yielded
        self.scored: ScoredLinks | None = None  # of a page with many links, made ahead
        self.is_weighed = False  # whether the frontier has been told what its links are worth
        self.recorded: Visit | None = None
        self._worker = worker
        self._release: tuple[Release, float, int] | None = None
        self._release_at_close = (
            worker.plan.ordering.links_overtake or self.entry.role is Role.SITEMAP
        )
        self._settlement: Settlement | None = None

    @property
    def is_open(self) -> bool:
        return self._settlement is None

    @property
    def delay(self) -> float:
        chosen = self._worker.operator.controls.delay_at(self.lease.host)
        return self.options.delay if chosen is None else chosen

    @property
    def is_outside(self) -> bool:
        """Whether it is a resource on a site that is not crawled, and so no reason to resume."""
        is_resource = self.entry.role in RESOURCES
        return is_resource and not self._worker.plan.admission.reaches(self.origin.name)

    def begin_request(self, now: float) -> None:
        self.sent_at = now
        self.origin.host.in_flight += 1

    def release(
        self, wait: float = 0.0, *, slots: int = 0, pace: float = 0.0, hold: str = ""
    ) -> None:
        """End this turn at the host, unless that is done already. `wait` runs from now."""
        if self._release is None:
            self.origin.host.in_flight -= bool(self.sent_at)
            release = Release(self.lease.token, self.lease.host, wait, slots, pace, hold)
            self._release = (release, time.monotonic(), self._size)
            if not self._release_at_close:
                self._worker.dispatcher.release(*self._release)

    def leave_turn(self) -> None:
        """Let a release take effect now, though the order would have it wait for the links."""
        if self._release_at_close and self._release:
            self._worker.dispatcher.release(*self._release)
        self._release_at_close = False

    def put_back(self) -> None:
        self._end(Fate.RETURN)

    def skip(self) -> None:
        self._end(Fate.DONE)

    def defer(self, entry: Entry, wait: float) -> None:
        place = self._worker.plan.ordering.priority(entry)
        self._end(Fate.DEFER, payload=entry.encode(), priority=place, wait=wait)

    def schedule(self, history: History) -> None:
        """Leave a revisit until it is due."""
        self._schedule(self._place(history), 0)

    def refuse(self, reason: Reason, detail: str | None = None) -> None:
        """Keep the URL until the options that `reason` rests on change, or its next revisit."""
        visit = replace(
            self.visit(), outcome=Outcome.REFUSED, reason=reason, detail=detail, **UNKEPT
        )
        if (
            self.entry.own_history or self.entry.role is Role.CHECK
        ) and reason is not Reason.BLOCKED:
            return self.record(visit)
        if self.reading is not _NOTHING_READ:  # for its links, which a revisit may add to
            place = self._note(visit)
            if place and self.reading.document.links:
                self._worker.dispatcher.schedule(place)
        return self._park(reason, Refusal(next(iter(self.offers), self.entry), reason, detail))

    def set_aside(self, outcome: Outcome, reason: Reason, detail: str) -> None:
        """Keep the URL for the next start or revisit, because its origin is failing."""
        if self.entry.own_history or self.is_outside:
            return self.record(self.failure(reason, detail))
        return self._park(Reason.HOST_FAILING, Refusal(self.entry, reason, detail, outcome))

    def record(self, visit: Visit) -> None:
        self.recorded = visit
        # What was listed as a page counts as one, so that max_pages ends a tree of sham sitemaps.
        is_page = visit.entry.role is Role.PAGE or visit.entry.listings > 0
        is_page = is_page and visit.outcome is not Outcome.REDIRECT and not visit.entry.own_history
        if place := self._note(visit):
            self._schedule(place, int(is_page))
        else:
            self._end(Fate.DONE, pages=int(is_page))

    def failure(self, reason: Reason, detail: str | None = None) -> Visit:
        return replace(self.visit(), outcome=Outcome.FAILED, reason=reason, detail=detail)

    def visit(self) -> Visit:
        """The record of this fetch, holding no more than the page allows."""
        if self.exchange is None:
            return Visit(self.entry, time.time(), Outcome.FAILED, Reason.INTERNAL_ERROR)
        visit = visit_of(self.entry, self.exchange, self.reading, self.remark, self.on_topic)
        return within(visit, self.restrictions)

    @property
    def on_topic(self) -> bool | None:
        """None if it has not been judged."""
        threshold = self._worker.plan.tuning.relevance_threshold
        relevance = self.reading.relevance
        return None if relevance is None else relevance >= threshold

    @property
    def rank(self) -> int:
        """How much the site prefers this URL to others for the same page."""
        return url_rank(
            self.entry.key,
            canonical=self.reading.document.canonical,
            preferred_host=self.origin.preferred_host,
            is_seeded=self.origin.name in self._worker.plan.seed_origins,
        )

    def close(self) -> None:
        """Scrapy is through with the request, and all that it yielded is in the outbox."""
        if self._settlement is None and not self._worker.error:
            self.record(self.visit())
        if self._settlement and not self._worker.error:
            self._worker.prioritizer.learn(self, self._settlement.fate, self._settlement.pages)
        if self._worker.error:  # what it yielded may not have been taken
            self.put_back()
        if self.items:
            worked = bool(self.exchange and self.exchange.head.status < 400)
            self._worker.committer.group.items.append(Yield.of(self.entry.id, self.items, worked))
        if (content_fingerprint := self.reading.content_fingerprint) and not (
            self.entry.own_history or self.entry.role is Role.ASSET
        ):
            self._worker.learning.learn(self._finding(content_fingerprint), self.origin)
        self.release()
        assert self._settlement is not None
        assert self._release is not None
        if self._release_at_close:
            self._worker.dispatcher.release(*self._release)
        self._worker.dispatcher.make_room()
        if (subresources := self._worker.subresources).awaits(self.lease):
            self._settlement = subresources.end(self.lease, self._settlement, self._answer())
        if self._settlement.fate in (Fate.RETURN, Fate.DEFER):  # nothing has to be written first
            self._worker.dispatcher.settle(self._settlement)
        else:
            self._worker.committer.group.settlements.append(self._settlement)

    def _answer(self) -> Answer:
        visit, exchange = self.recorded, self.exchange
        is_whole = exchange and not exchange.cut_by and exchange.head.status < 500
        return Answer(exchange if is_whole else None, failed=bool(visit) and not is_whole)

    def _finding(self, content_fingerprint: ContentFingerprint) -> Finding:
        entry, original = self.entry, self.recorded.duplicate_of if self.recorded else None
        parent = Address.of(canonical_key(entry.parent)) if entry.parent else None
        return Finding(
            Address.of(entry.key),
            parent,
            content_fingerprint,
            original and canonical_key(original),
            self.rank,
        )

    def _note(self, visit: Visit) -> Scheduled | None:
        """Hand it to the next commit. Returns its place on the shelf, if it can be revisited."""
        worker, entry, now = self._worker, self.entry, self._worker.dispatcher.now()
        visit, history = compared(visit, self.exchange, self.reading, self.restrictions, now)
        if (old := entry.own_history) and old.hastened and old.claim > old.seen and visit.change:
            was_true, lapse = visit.change is not Change.UNCHANGED, worker.refresher.policy.ceiling
            self.origin.credit = self.origin.credit.after(now, lapse, true=was_true)
        is_kept = not (worker.plan.manifest.own_spider or entry.request or entry.subject)
        place = self._place(history) if is_kept else None
        run = worker.refresher.run.number
        worker.note_visit(
            replace(visit, run=run, history=place and history, due=place and place.due)
        )
        return place

    def _place(self, history: History) -> Scheduled:
        return scheduled(for_revisit(self.entry, history), self._worker.refresher.policy)

    def _schedule(self, place: Scheduled, pages: int) -> None:
        self._end(Fate.SCHEDULE, pages=pages, id=place.id, payload=place.payload, due=place.due)

    def _park(self, reason: Reason, refusal: Refusal) -> None:
        if self.entry.role is not Role.CHECK:
            self._worker.note_refusal(refusal)
        payload = replace(self.entry, attempts=0, last_try=False).encode()
        pages = int(self.reading is not _NOTHING_READ)
        self._end(Fate.PARK, id=self.entry.id, reason=reason, payload=payload, pages=pages)

    def _end(self, fate: Fate, **details: Any) -> None:
        lease = self.lease
        self._settlement = Settlement(lease.token, lease.host, fate, size=self._size, **details)

    @property
    def _size(self) -> int:
        return len(self.exchange.body) if self.exchange else 0
