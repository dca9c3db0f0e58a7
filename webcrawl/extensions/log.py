"""Logging: webcrawl's own lines without Scrapy's flood, and a copy of the log in the job."""

import contextlib
import logging
from collections import Counter
from dataclasses import dataclass

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.utils.log import get_scrapy_root_handler

from webcrawl.core.terminal import printable_lines
from webcrawl.repository.job import Job
from webcrawl.results.commands import Commands
from webcrawl.worker.glue.component import Component
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher

logger = logging.getLogger("webcrawl")


class _FileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Say nothing, because the crawl reports a full disk once for itself."""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            super().close()


@dataclass(eq=False)
class JobLog(Component):
    crawler: Crawler
    job: Job
    plan: Plan
    refresher: Refresher
    counts: Counter[str]

    def __post_init__(self) -> None:
        settings = self.crawler.settings
        self._file = _FileHandler(self.job.log_path, encoding="utf-8")
        self._file.setFormatter(
            logging.Formatter(settings["LOG_FORMAT"], settings["LOG_DATEFORMAT"])
        )
        self._file.setLevel(logging.INFO)
        self._file.addFilter(_make_printable)
        self.crawler.signals.connect(self._open, signals.spider_opened)
        self.crawler.signals.connect(self._copy_counts, signals.spider_closed)
        self.crawler.signals.connect(self._close, signals.engine_stopped)

    def _open(self) -> None:
        logging.root.addHandler(self._file)
        if handler := get_scrapy_root_handler():
            handler.addFilter(_make_printable)
            handler.addFilter(lambda record: not getattr(record, "for_job_log_only", False))
            chosen = (self.crawler.settings.getpriority("LOG_LEVEL") or 0) > SETTINGS_PRIORITIES[
                "project"
            ]
            if handler.level == logging.WARNING and not chosen:
                handler.setLevel(logging.INFO)
                handler.addFilter(_is_worth_showing)
            if handler.level > logging.DEBUG:  # Otherwise each response makes unread records.
                logging.getLogger("scrapy").setLevel(logging.INFO)
        if not self.plan.follower:
            self._announce()

    def _announce(self) -> None:
        manifest = self.plan.manifest
        verb = "Resuming" if self.plan.resumed else "Starting"
        store = f"Redis at {manifest.redis_url}" if manifest.redis_url else "SQLite"
        logger.info(
            "%s crawl %s in %s. Frontier: %s.", verb, manifest.crawl_id, self.job.path, store
        )
        if self.plan.storage:
            logger.info("Storage: %s.", self.plan.storage.location)
        if (workers := self.plan.options.workers) > 1:
            logger.info("Workers: %d.", workers)
        if (order := self.plan.order_name) != "bfs" or self.plan.options.is_focused:
            logger.info("Order: %s.", order)
        if (run := self.refresher.run).is_open:
            logger.info("Run %d: refresh=%s.", run.number, run.mode)
        if manifest.found and not self.plan.resumed:
            logger.info("A search gave %d seeds, which job.json lists.", len(manifest.found))
        if manifest.redis_url:
            logger.info(
                "To join it: %s",
                Commands(self.job, manifest).join(),
            )

    def _copy_counts(self) -> None:
        for name, count in self.counts.items():
            self.crawler.stats.set_value(f"webcrawl/{name}", count)

    def _close(self) -> None:
        logging.root.removeHandler(self._file)
        self._file.close()


def _is_worth_showing(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING or not record.name.startswith("scrapy.")


def _make_printable(record: logging.LogRecord) -> bool:
    """Remove escape sequences, because messages quote what servers have sent."""
    record.msg, record.args = printable_lines(record.getMessage()), None
    return True
