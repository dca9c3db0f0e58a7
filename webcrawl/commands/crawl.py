"""`scrapy crawl`, with a message and an exit status where Scrapy's own shows a traceback."""

import argparse
import asyncio
import gc
import logging
import sys

from scrapy.commands import crawl
from scrapy.crawler import Crawler

from webcrawl.addon import Addon
from webcrawl.core.errors import UserError
from webcrawl.core.terminal import report_error

BAD_INPUT = 2
FAILED = 1
WARNED = 3


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if isinstance(level := self.settings["LOG_LEVEL"], str):
            if level.upper() not in logging.getLevelNamesMapping():
                advice = "Give DEBUG, INFO, WARNING or ERROR."
                report_error(f"LOG_LEVEL={level!r} cannot be used. {advice}")
                sys.exit(BAD_INPUT)
            priority = self.settings.getpriority("LOG_LEVEL") or 0
            self.settings.set("LOG_LEVEL", level.upper(), priority)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        if len(args) != 1 or process is None:
            return super().run(args, opts)
        if args[0] not in (spiders := process.spider_loader.list()):
            return self._fail(f"There is no spider called {args[0]!r}. Try: {', '.join(spiders)}.")
        crawler = self._create_crawler(args[0])
        _tune_interpreter()
        crawling = process.crawl(crawler, **opts.spargs)
        process.start()
        if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
            if isinstance(error := crawling.exception(), UserError):
                return self._fail(str(error))
            crawling.result()
        return self._conclude(crawler, process.bootstrap_failed)

    def _conclude(self, crawler: Crawler, bootstrap_failed: bool) -> None:
        addon = crawler.get_addon(Addon)
        error = addon.worker.error if addon else None
        if isinstance(error, UserError):
            self._fail(str(error), FAILED)
        elif error:
            raise error
        elif bootstrap_failed:
            self.exitcode = FAILED
        elif addon and addon.worker.breaks_strict:
            self.exitcode = WARNED

    def _fail(self, message: str, status: int = BAD_INPUT) -> None:
        report_error(message, self.settings["LOG_FILE"] if self.settings else None)
        self.exitcode = status


def _tune_interpreter() -> None:
    """Tune the interpreter for a crawl, which is safe because this command owns the process."""
    sys.setswitchinterval(0.001)  # The store's thread needs the GIL often, and briefly.
    gc.freeze()  # What the imports made is never garbage.
    gc.set_threshold(50_000, 20, 100)  # A crawl makes many objects, and few cycles.
