"""What the extensions that work in the background have in common."""

import asyncio
from abc import ABC, abstractmethod

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.addon import Component


class Background(Component, ABC):
    """Runs `_run` for as long as the spider is open."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    def _open(self) -> None:
        self._task = asyncio.create_task(self._run())

    def _close(self) -> None:
        if self._task:
            self._task.cancel()

    @abstractmethod
    async def _run(self) -> None: ...
