"""The summary at the end of a crawl: what it came to, and what to type next."""

import logging
import sys
from collections import Counter
from dataclasses import dataclass

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.options.arguments import Refresh
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.commands import Commands
from webcrawl.results.explain import why_seeds_gave_nothing
from webcrawl.results.status import Status, read_status
from webcrawl.results.summary import summary
from webcrawl.worker.glue.component import Component
from webcrawl.worker.leasing import Leasing
from webcrawl.worker.plan import Plan
from webcrawl.worker.worker import Worker

logger = logging.getLogger("webcrawl")


@dataclass(eq=False)
class Summary(Component):
    crawler: Crawler
    worker: Worker
    job: Job
    plan: Plan
    store: Store
    catalogue: Catalogue
    leasing: Leasing
    counts: Counter[str]

    def __post_init__(self) -> None:
        self._text = ""
        self._visits_before = self.catalogue.last_visit()
        self.crawler.signals.connect(self._compose, signals.spider_closed)
        self.crawler.signals.connect(self._show, signals.engine_stopped)

    def _compose(self, reason: str) -> None:
        commands = Commands(self.job, self.plan.manifest)
        try:
            store = None if self.worker.error else self.store
            status = read_status(self.job, self.catalogue, store, running=False)
            if reason == "finished":
                self._check_seeds(status)
                self._check_revisits(status)
        except (StoreUnavailableError, UserError):
            status = read_status(self.job, self.catalogue, None, running=False)
        self.worker.breaks_strict = self.plan.options.strict and bool(status.warnings)
        if self.crawler.stats:
            for warning in status.warnings:
                self.crawler.stats.inc_value(f"webcrawl/warnings/{warning.name}", warning.count)
        was_in_vain = not (
            self.catalogue.last_visit() > self._visits_before
            or any(self.counts.values())
            or self.plan.refresh
        )
        self._text = summary(status, commands, fetched_now=not was_in_vain)
        logger.info(
            "%s", self._text, extra={"for_job_log_only": not self.crawler.settings["LOG_FILE"]}
        )

    def _check_seeds(self, status: Status) -> None:
        if (
            status.tally
            and self.plan.manifest.seeds
            and not self.leasing.spent
            and self.worker.came_to_nothing(status.tally.pages)
        ):
            causes = why_seeds_gave_nothing(self.plan.manifest.seeds, self.catalogue, self.store)
            self.worker.fail(UserError("No seed could be fetched.\n" + "\n".join(causes)))
            status.failed = True

    def _check_revisits(self, status: Status) -> None:
        """Fail the crawl if a site was down, so that it does not pass for unchanged."""
        is_alone = len(status.workers) < 2 and self.plan.refresh not in (None, Refresh.OFF)
        was_tried = "unknown" in status.findings or Reason.HOST_FAILING in status.waiting
        if is_alone and was_tried and status.findings.keys() <= {"unknown"} and not status.failed:
            status.failed = True
            cause = "No page could be revisited. `webcrawl explain` tells why for any of them."
            self.worker.fail(UserError(cause))

    def _show(self) -> None:
        print(f"\n{self._text}", file=sys.stderr)
        # webcrawl's own `scrapy crawl` reports it, but a user's project may run Scrapy's.
        if self.worker.error and "webcrawl.commands.crawl" not in sys.modules:
            unexpected = None if isinstance(self.worker.error, UserError) else self.worker.error
            logger.error("%s", self.worker.error, exc_info=unexpected)
