"""The status of a job, as its catalogue and its frontier give it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.frontier import roster
from webcrawl.frontier.budget import Budget
from webcrawl.frontier.contract import HostQueue, Store, Tally
from webcrawl.frontier.controls import Controls
from webcrawl.frontier.runs import RUN, Run
from webcrawl.options.arguments import Options, parse_options
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job, Manifest
from webcrawl.results.commands import Commands
from webcrawl.results.warnings.answers import of_answers
from webcrawl.results.warnings.archive import of_archive
from webcrawl.results.warnings.model import CrawlWarning
from webcrawl.results.warnings.rules import of_rules
from webcrawl.results.warnings.scripts import of_scripts
from webcrawl.results.warnings.seeds import of_seeds
from webcrawl.results.warnings.waiting import of_blocks, of_waiting

BUDGETS = (Reason.MAX_PAGES, Reason.MAX_BYTES, Reason.MAX_TIME)
_ORDERLY = (None, "complete", "finished", "merged", "shutdown", "error", *BUDGETS)


@dataclass
class Status:
    """The progress of a job. The fields from `tally` on are filled in if the frontier answers."""

    job: Job
    manifest: Manifest
    catalogue: Catalogue
    running: bool
    seconds: float
    ending: str | None  # This is how the latest start ended, or None if it runs or was killed.
    outcomes: dict[str, int]  # These count this job directory alone.
    failed: bool = False
    tally: Tally | None = None  # This counts the whole crawl.
    refusals: dict[str, int] = field(default_factory=dict)
    waiting: dict[str, int] = field(default_factory=dict)  # These URLs need a resume, by reason.
    set_aside: int = 0  # These URLs are outside the queues, because their origin is failing.
    longest_wait: float = 0.0  # The slowest of the held hosts is due in this many seconds.
    waiting_seeds: int = 0  # These seeds wait in Redis's feed or among the controls.
    run: Run = field(default_factory=Run)
    findings: dict[str, int] = field(default_factory=dict)  # The run found these in this directory.
    controls: Controls = field(default_factory=Controls)
    next_due: float | None = None
    workers: list[tuple[roster.Member, str]] = field(default_factory=list)  # Each has its state.
    warnings: list[CrawlWarning] = field(default_factory=list)

    @property
    def queued(self) -> int:
        """Return the number of URLs still to be fetched, with those that wait for a resume."""
        waiting = self.set_aside + self.controls.waiting_retries
        return self.tally.left + waiting if self.tally else 0

    @property
    def is_at_work(self) -> bool:
        return self.running or any(state == "running" for _, state in self.workers)

    @property
    def held_back(self) -> list[roster.Member]:
        """Return the running workers that wait for the shared storage."""
        return [member for member, state in self.workers if state == "running" and member.trouble]

    @property
    def cut_short(self) -> bool:
        """Return whether work may be left that no queue shows, as after a spider's CloseSpider."""
        return self.waiting_seeds > 0 or (self.ending not in _ORDERLY and len(self.workers) < 2)

    @property
    def working_seconds(self) -> float:
        """Return the time spent crawling, without that spent in a pause by the controls."""
        return max(self.seconds - self.controls.idle_seconds.get(self.manifest.worker, 0.0), 0.0)

    @property
    def spent_budgets(self) -> list[Reason]:
        """Return the budgets that would keep a resume from fetching what is queued or added."""
        spent = {name for name in (*BUDGETS, Reason.MAX_PAGES_PER_HOST) if name in self.waiting}
        if self.tally and not self.is_at_work:
            options, run = Options(**parse_options(self.manifest.options)), self.run
            budget = Budget(options.max_pages, options.max_bytes, options.max_time)
            used = self.tally.pages, self.tally.size - run.size, self.seconds - run.seconds
            spent |= {reason} if (reason := budget.spent(*used)) else set()
        return sorted(spent, key=list(Reason).index)

    def resumed_by(self, commands: Commands) -> str:
        """Return the command that carries the crawl on, with any spent budget lifted."""
        return commands.resume(None, **dict.fromkeys(map(str, self.spent_budgets), "none"))

    @property
    def state(self) -> str:
        if self.controls.paused:
            return "paused"
        return "running" if self.is_at_work else "complete" if self.complete else "stopped"

    @property
    def complete(self) -> bool:
        if self.tally is None:
            return self.ending == "complete"
        idle = not (self.queued or self.waiting or self.run.is_open or self.controls.unblocked)
        return idle and self.tally.moves > 0 and not self.running and not self.cut_short


def read_status(
    job: Job,
    catalogue: Catalogue,
    store: Store | None,
    *,
    running: bool,
    held: Sequence[HostQueue] | None = None,
    warnings: Sequence[CrawlWarning] | None = None,
) -> Status:
    """Return a job's status.

    A caller may give the `held` hosts and the `warnings`, which are slow to find in a large job.
    """
    seconds, ending = catalogue.progress()
    outcomes = catalogue.outcomes()
    outcomes.pop(Outcome.QUEUED, None)  # Only the frontier has the true count.
    status = Status(job, job.manifest(), catalogue, running, seconds, ending, outcomes)
    if store:
        status.tally = store.tally()
        status.run, status.next_due = RUN.read(store), store.schedule.next_due()
        status.findings = catalogue.findings(status.run.number)
        status.workers = [(member, member.state(store.now())) for member in roster.members(store)]
        status.controls = Controls.of(store)
        status.waiting_seeds = status.controls.waiting_seeds + len(getattr(store, "feed", ()))
        status.refusals = store.refusals()
        status.set_aside = status.refusals.pop(Reason.HOST_FAILING, 0)
        waiting = Counter({Reason.HOST_FAILING.value: status.set_aside})
        held = store.held() if held is None else held
        for host in held:
            waiting[host.hold] += host.queued
            if host.hold == Reason.HOST_TOO_SLOW and host.queued:
                status.longest_wait = max(status.longest_wait, host.due_in)
        if ending in BUDGETS:
            waiting[ending] = status.tally.active
        status.waiting = dict(+waiting)
        status.warnings = list(_warnings(status, store, held) if warnings is None else warnings)
    return status


def _warnings(status: Status, store: Store, held: Sequence[HostQueue]) -> list[CrawlWarning]:
    manifest, catalogue = status.manifest, status.catalogue
    return [
        *of_seeds(manifest, catalogue, store, status.refusals),
        *of_answers(manifest, catalogue, store),
        *of_scripts(manifest, catalogue),
        *of_rules(manifest, catalogue, store),
        *of_archive(status.job, catalogue),
        *of_blocks(status.controls, catalogue),
        *of_waiting(status.waiting, held, store, manifest),
    ]
