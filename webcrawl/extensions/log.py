"""Logging: webcrawl's own lines without Scrapy's flood, and a copy of the log in the job."""

import contextlib
import logging

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.utils.log import get_scrapy_root_handler

from webcrawl.addon import Component
from webcrawl.core.terminal import printable_lines
from webcrawl.results.commands import Commands

logger = logging.getLogger("webcrawl")


class _FileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the crawl says so once, and its log need not for every line."""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            super().close()


class JobLog(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._file = _FileHandler(self.worker.job.log_path, encoding="utf-8")
        self._file.setFormatter(
            logging.Formatter(settings["LOG_FORMAT"], settings["LOG_DATEFORMAT"])
        )
        self._file.setLevel(logging.INFO)
        self._file.addFilter(_make_printable)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._copy_counts, signals.spider_closed)
        crawler.signals.connect(self._close, signals.engine_stopped)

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
            if handler.level > logging.DEBUG:  # or else each response makes records for nobody
                logging.getLogger("scrapy").setLevel(logging.INFO)
        manifest = self.worker.plan.manifest
        verb = "Resuming" if self.worker.plan.resumed else "Starting"
        store = f"Redis at {manifest.redis_url}" if manifest.redis_url else "SQLite"
        logger.info(
            "%s crawl %s in %s. Frontier: %s.", verb, manifest.crawl_id, self.worker.job.path, store
        )
        if (order := self.worker.plan.order_name) != "bfs" or self.worker.prioritizer.focus:
            logger.info("Order: %s.", order)
        if (run := self.worker.refresher.run).is_open:
            logger.info("Run %d: refresh=%s.", run.number, run.mode)
        if manifest.found and not self.worker.plan.resumed:
            logger.info("A search gave %d seeds, which job.json lists.", len(manifest.found))
        if manifest.redis_url:
            logger.info(
                "To join it: %s",
                Commands(self.worker.job, manifest).join(),
            )

    def _copy_counts(self) -> None:
        for name, count in self.worker.counts.items():
            self.crawler.stats.set_value(f"webcrawl/{name}", count)

    def _close(self) -> None:
        logging.root.removeHandler(self._file)
        self._file.close()


def _is_worth_showing(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING or not record.name.startswith("scrapy.")


def _make_printable(record: logging.LogRecord) -> bool:
    """Messages quote servers, which must not get to send escape sequences to a terminal."""
    record.msg, record.args = printable_lines(record.getMessage()), None
    return True
