"""The two ends of a page's way: taking its lease, and acting on what was decided about it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from webcrawl.core.outcomes import RESOURCES, Change, Outcome, Reason, Role
from webcrawl.fetch.guard import Guard
from webcrawl.frontier.host import TRUSTED_KEY
from webcrawl.frontier.origin import Origin
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps.evidence import Finding
from webcrawl.policy.traps.shapes import Address, is_file_name
from webcrawl.policy.views.looks import views_in
from webcrawl.repository.visit import Visit, Yield
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import origin_of
from webcrawl.worker.committer import Committer
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.flow.decisions import Decision, Keep, PutBack, Refuse
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.records import Record, Recording
from webcrawl.worker.flow.spells import Spells
from webcrawl.worker.flow.stages import NOTHING_READ, Fetched, Leased, Parsed
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.flow.views import Views
from webcrawl.worker.ordering.prioritizer import Prioritizer
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher
from webcrawl.worker.subresources import Answer, Subresources
from webcrawl.worker.trap_learning import TrapLearning


@dataclass(eq=False)
class Flow:
    """Every context that `take` returns must be given to `close`, which ends its lease."""

    plan: Plan
    guard: Guard
    dispatcher: Dispatcher
    committer: Committer
    turns: Turns
    links: LinkQueue
    refresher: Refresher
    prioritizer: Prioritizer
    spells: Spells
    trap_learning: TrapLearning
    views: Views
    subresources: Subresources
    has_failed: Callable[[], bool]
    _items: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by token
    _unstored: set[str] = field(default_factory=set)  # the URLs of originals that were passed over

    def take(self) -> FetchContext | None:
        if (taken := self.dispatcher.take()) is None:
            return None
        (lease, host), plan = taken, self.plan
        entry = plan.ordering.leased(Entry.decode(lease.payload), lease.priority)
        entry = self.subresources.completed(entry)
        if host.read(TRUSTED_KEY):
            self.guard.trust(host.name)
        origin = Origin(host, origin_of(canonical_key(entry.url) if entry.subject else entry.key))
        control = self.spells.control_for(entry, origin)
        page = Leased(
            lease=lease,
            entry=entry,
            origin=origin,
            options=plan.hosts[host.name],
            leased_at=self.dispatcher.now(),
            is_own=plan.hosts.is_own(host.name),
            is_seeded=plan.seeds.has_origin(origin.name),
            is_outside=entry.role in RESOURCES and not plan.admission.reaches(origin.name),
            # A URL's last try is not spent on an origin that may still be down.
            probe=control or (origin.probe_url if entry.last_try and origin.outage else None),
            is_control=control is not None,
        )
        return FetchContext(page, self._carry_out)

    def add_item(self, page: Leased, item: str) -> None:
        """Keep an item, given as JSON, for the commit of the page that yielded it."""
        self._items[page.lease.token].append(item)

    def close(self, context: FetchContext) -> None:
        """End the lease, now that Scrapy is through with the request and all that it yielded.

        If no component has decided, because a callback raised or a pipeline dropped the item,
        whatever there is gets recorded. So every lease ends, and no response is lost.
        """
        try:
            self._close(context)
        finally:
            context.abandon()

    def _close(self, context: FetchContext) -> None:
        page, record = context.page, None
        self.links.park_dropped(page.entry.url)
        if not self.has_failed():
            record = context.record or context.decide(self._by_default(page))
            self._learn(page, record)
            self.spells.observe(page, record, _finding(page, record))
        self.views.end(page, record)
        # What it yielded may not have been taken, or may lack the files that it names.
        may_lack_files = self.subresources.has_failed_a_loan and page.entry.is_plain
        if record is None or self.has_failed() or may_lack_files:
            record = self._carry_out(page, PutBack())
        if items := self._items.pop(page.lease.token, None):
            worked = isinstance(page, Fetched) and page.exchange.head.status < 400
            self.committer.group.items.append(Yield.of(page.entry.id, items, worked))
        self.turns.close(page)
        self.dispatcher.make_room()
        if self.subresources.awaits(page.lease):
            answer = _answer(page, record)
            record = Record(self.subresources.end(page.lease, record.settlement, answer))
        if record.is_final:
            self.committer.group.settlements.append(record.settlement)
        else:  # Nothing has to be written first.
            self.dispatcher.settle(record.settlement)

    def _by_default(self, page: Leased) -> Decision:
        if isinstance(page, Parsed):
            if not page.is_wanted:
                return Refuse(Reason.MEDIA_TYPE, page.reading.document.media_type)
            if page.view and page.is_sure_view:
                return Refuse(
                    Reason.VIEW, f"it looks like {page.view.name}, and was read for links"
                )
            if page.is_indexable and not self.plan.stores_pages:
                return Refuse(Reason.NOT_STORED)
        elif isinstance(page, Fetched) and page.is_success:  # Its directives are unknown.
            return Refuse(Reason.IGNORED, "its response was not passed on to be parsed")
        return Keep(page.visit())

    def _carry_out(self, page: Leased, decision: Decision) -> Record:
        """Hand the record to the next commit. Only its settlement waits for `close`."""
        if isinstance(decision, PutBack):
            self.turns.end(page, **vars(decision))
        elif isinstance(page, Parsed) and page.verdict and self.plan.stores_pages:
            decision = self._with_stored_original(page, decision)
        revisits = None if self.plan.manifest.own_spider else self.refresher.policy
        run, now = self.refresher.run.number, self.dispatcher.now()
        record = Recording(page, self.plan.ordering, revisits, run, now).of(decision)
        if record.visit:
            self.committer.add_visit(record.visit)
            self._check_claim(page.origin, record.visit, now)
        if record.refusal:
            self.committer.add_refusal(record.refusal)
        if record.revisit:
            self.dispatcher.schedule(record.revisit)
        return record

    def _with_stored_original(self, page: Parsed, decision: Decision) -> Decision:
        """Store a duplicate in full if a pipeline has kept its original out of the archive."""
        if isinstance(decision, Refuse):
            self._unstored.add(page.entry.url)
        elif isinstance(decision, Keep) and decision.visit.duplicate_of in self._unstored:
            return Keep(decision.visit.in_full())
        return decision

    def _check_claim(self, origin: Origin, visit: Visit, now: float) -> None:
        """Note whether the site told the truth, if its date brought this revisit forward."""
        history = visit.entry.own_history
        if history and history.hastened and history.claim > history.seen and visit.change:
            was_true = visit.change is not Change.UNCHANGED
            origin.credit = origin.credit.after(now, self.refresher.policy.ceiling, true=was_true)

    def _learn(self, page: Leased, record: Record) -> None:
        """Tell the crawl's order what the page has shown."""
        if not record.is_final:
            return
        entry, pages, prioritizer = page.entry, record.settlement.pages, self.prioritizer
        scored = page.scored if isinstance(page, Parsed) else None
        if scored or (pages and prioritizer.scores_links):
            source = page.link_source()
            prioritizer.pass_on(source, scored or prioritizer.score_links(source))
        reading = page.reading if isinstance(page, Parsed) else NOTHING_READ
        prioritizer.learn(entry, page.origin.host, reading, record.visit, pages)
        if isinstance(page, Fetched) and entry.role is Role.PAGE:
            _note_login_wall(page)
        if isinstance(page, Parsed) and entry.parent and _is_new_file(page, record):
            parent = Address.of(canonical_key(entry.parent))
            self.trap_learning.patterns.credit(Address.of(entry.key), parent, page.origin.host)


def _is_new_file(page: Parsed, record: Record) -> bool:
    """Return whether a page is a new document that is not HTML, and is no export of its parent."""
    is_stored = record.visit is not None and record.visit.outcome is Outcome.STORED
    is_file = page.entry.role is Role.PAGE and not page.is_html and is_file_name(page.entry.key)
    return is_stored and is_file and not (page.view or page.entry.own_history)


def _finding(page: Leased, record: Record) -> Finding | None:
    """Return what the trap rules may learn from a page."""
    entry, visit = page.entry, record.visit
    if not (isinstance(page, Parsed) and (content := page.reading.content_fingerprint)):
        return None
    if page.reading.trouble:  # What such pages share is their failure.
        return None
    # A view must not count against the patterns that it shares with ordinary pages.
    is_view = page.view and not page.view.is_query
    if not record.is_final or entry.own_history or entry.role is Role.ASSET or is_view:
        return None
    parent = Address.of(canonical_key(entry.parent)) if entry.parent else None
    original = (visit.duplicate_of or visit.supersedes) if visit else None
    original = original and canonical_key(original)
    signature = page.reading.signature
    return Finding(Address.of(entry.key), parent, content, original, page.rank, signature)


def _note_login_wall(page: Fetched) -> None:
    """Count a login wall for the crawl's warnings. One before a mere view costs no page."""
    entry, history = page.entry, page.entry.own_history
    is_forbidden = page.session and page.exchange.head.status == 403  # The login may have failed.
    if not (page.is_login_wall or is_forbidden):
        if history and entry.is_seed and page.is_success and not history.is_live:
            page.origin.forget_login_walls()  # The site has opened.
    elif (not history or history.is_live) and (entry.is_seed or not views_in(entry.key)):
        page.origin.note_login_wall(entry.url, is_seed=entry.is_seed)


def _answer(page: Leased, record: Record) -> Answer:
    """Return what the browser is told about a subresource that it is waiting for."""
    if isinstance(page, Fetched) and not page.exchange.cut_by and page.exchange.head.status < 500:
        return Answer(page.exchange)
    if isinstance(page, Fetched) and page.exchange.cut_by is Reason.BODY_TOO_LARGE:
        return Answer(refusal=Reason.BODY_TOO_LARGE)
    if (visit := record.visit) is None:
        return Answer(refusal=record.refusal.reason if record.refusal else Reason.IGNORED)
    return Answer(failure=visit.detail or visit.reason or f"HTTP {visit.status}")
