"""How far a job has come."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.frontier import roster
from webcrawl.frontier.contract import HostQueue, Store, Tally
from webcrawl.frontier.controls import Controls
from webcrawl.frontier.runs import RUN, Run
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job, Manifest

_HOSTS_SHOWN = 5
_HOSTS_EXAMINED = 1000
BUDGETS = (Reason.MAX_PAGES, Reason.MAX_BYTES, Reason.MAX_TIME)
_ORDERLY = (None, "complete", "finished", "merged", "shutdown", "error", *BUDGETS)


@dataclass
class Status:
    job: Job
    manifest: Manifest
    running: bool
    seconds: float
    ending: str | None  # of the latest start; None if it is running or was killed
    outcomes: dict[str, int]  # in this job directory
    archive_size: int
    left_out_hosts: list[tuple[str, int]]
    unread_sitemaps: tuple[int, str | None]
    flaws: dict[str, int]
    harvest: tuple[int, int]  # pages judged by a topic, and those on it
    tally: Tally | None = None  # of the whole crawl, if the frontier could be asked
    refusals: dict[str, int] = field(default_factory=dict)
    waiting: dict[str, int] = field(default_factory=dict)  # URLs that need a resume, by reason
    set_aside: int = 0  # outside the queues, because their origin is failing
    longest_wait: float = 0.0  # until a host that is too slow is due
    failed: bool = False
    fed: int = 0  # seeds that wait in the feed or among the controls
    run: Run = field(default_factory=Run)
    findings: dict[str, int] = field(default_factory=dict)  # of that run, in this job directory
    controls: Controls = field(default_factory=Controls)
    next_due: float | None = None
    workers: list[tuple[roster.Member, str]] = field(default_factory=list)  # with their states

    @property
    def queued(self) -> int:
        """The URLs still to be fetched, those that wait for a resume included."""
        return self.tally.queued + self.tally.leased + self.set_aside if self.tally else 0

    @property
    def is_at_work(self) -> bool:
        return self.running or any(state == "running" for _, state in self.workers)

    @property
    def cut_short(self) -> bool:
        """Whether work may be left that no queue shows, as after a spider's CloseSpider."""
        return self.fed > 0 or (self.ending not in _ORDERLY and len(self.workers) < 2)

    @property
    def complete(self) -> bool:
        if self.tally is None:
            return self.ending == "complete"
        idle = not (
            self.tally.queued
            or self.tally.leased
            or self.waiting
            or self.run.is_open
            or self.controls.unblocked
        )
        return idle and self.tally.moves > 0 and not self.running and not self.cut_short


def read_status(
    job: Job,
    catalogue: Catalogue,
    store: Store | None,
    *,
    running: bool,
    held: Iterable[HostQueue] | None = None,
) -> Status:
    """`held` stands in for the store's held hosts, which are slow to list if there are many."""
    seconds, ending = catalogue.progress()
    outcomes = catalogue.outcomes()
    outcomes.pop(Outcome.QUEUED, None)  # the frontier knows better
    status = Status(
        job,
        job.manifest(),
        running,
        seconds,
        ending,
        outcomes,
        catalogue.archive_size(),
        _left_out_hosts(catalogue),
        catalogue.unread_sitemaps(),
        catalogue.flaws(),
        catalogue.harvest(),
    )
    if store:
        status.tally = store.tally()
        status.run, status.next_due = RUN.read(store), store.schedule.next_due()
        status.findings = catalogue.findings(status.run.number)
        status.workers = [(member, member.state(store.now())) for member in roster.members(store)]
        status.controls = Controls.of(store)
        status.fed = status.controls.waiting_seeds + len(getattr(store, "feed", ()))
        status.refusals = store.refusals()
        status.set_aside = status.refusals.pop(Reason.HOST_FAILING, 0)
        waiting = Counter({Reason.HOST_FAILING.value: status.set_aside})
        for host in store.held() if held is None else held:
            waiting[host.hold] += host.queued
            if host.hold == Reason.HOST_TOO_SLOW and host.queued:
                status.longest_wait = max(status.longest_wait, host.due_in)
        if ending in BUDGETS:
            waiting[ending] = status.tally.active
        status.waiting = dict(+waiting)
    return status


def _left_out_hosts(catalogue: Catalogue) -> list[tuple[str, int]]:
    left_out = (
        (host, links)
        for host, links in islice(catalogue.linked_hosts(), _HOSTS_EXAMINED)
        if catalogue.first_reason_at(host) == Reason.OUT_OF_SCOPE
    )
    return list(islice(left_out, _HOSTS_SHOWN))
