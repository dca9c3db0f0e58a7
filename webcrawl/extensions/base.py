"""What the extensions that work in the background have in common."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.worker.glue.component import Component


@dataclass(eq=False)
class Background(Component, ABC):
    """An extension that runs `_run` for as long as the spider is open."""

    crawler: Crawler

    def __post_init__(self) -> None:
        self._task: asyncio.Task[None] | None = None
        self.crawler.signals.connect(self._open, signals.spider_opened)
        self.crawler.signals.connect(self._close, signals.spider_closed)

    def _open(self) -> None:
        self._task = asyncio.create_task(self._run())

    def _close(self) -> None:
        if self._task:
            self._task.cancel()

    @abstractmethod
    async def _run(self) -> None: ...
