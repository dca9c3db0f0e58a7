"""The last words of a crawl: what it came to, and what to type next."""

import logging
import sys

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.addon import Component
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.options.arguments import Refresh
from webcrawl.results.commands import Commands
from webcrawl.results.explain import why_seeds_gave_nothing
from webcrawl.results.status import Status, read_status
from webcrawl.results.summary import summary

logger = logging.getLogger("webcrawl")


class Summary(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._text = ""
        crawler.signals.connect(self._compose, signals.spider_closed)
        crawler.signals.connect(self._show, signals.engine_stopped)

    def _compose(self, reason: str) -> None:
        worker = self.worker
        commands = Commands(worker.job, worker.plan.manifest)
        try:
            store = None if worker.error else worker.store
            status = read_status(worker.job, worker.catalogue, store, running=False)
            if reason == "finished":
                self._check_seeds(status)
                self._check_revisits(status)
        except (StoreUnavailableError, UserError):
            status = read_status(worker.job, worker.catalogue, None, running=False)
        was_in_vain = not (any(worker.counts.values()) or worker.plan.refresh)
        self._text = summary(status, commands, fetched_now=not was_in_vain)
        logger.info(
            "%s", self._text, extra={"for_job_log_only": not self.crawler.settings["LOG_FILE"]}
        )

    def _check_seeds(self, status: Status) -> None:
        worker = self.worker
        if (
            status.tally
            and worker.plan.manifest.seeds
            and not worker.leasing.spent
            and worker.came_to_nothing(status.tally.pages)
        ):
            causes = why_seeds_gave_nothing(
                worker.plan.manifest.seeds, worker.catalogue, worker.store
            )
            worker.fail(UserError("No seed could be fetched.\n" + "\n".join(causes)))
            status.failed = True

    def _check_revisits(self, status: Status) -> None:
        """A site that is down must not pass for one that has not changed."""
        is_alone = len(status.workers) < 2 and self.worker.plan.refresh not in (None, Refresh.OFF)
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
