"""`spider.state`, as Scrapy's own extension keeps it, but in JSON and also between clean stops."""

import asyncio
import json
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.addon import Component
from webcrawl.errors import UserError
from webcrawl.repository.job import write_whole
from webcrawl.worker.saving import UnsavableError, load, save

_INTERVAL = 2.0


class State(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._path = self.worker.job.state_path
        self._saved = self._path.read_text() if self._path.exists() else "{}"
        self._task: asyncio.Task[None] | None = None
        spider: Any = crawler.spider
        try:
            spider.state = load(json.loads(self._saved))
        except (UnsavableError, ValueError) as error:
            raise UserError(
                f"{self._path} cannot be read: {error}. Mend it or delete it."
            ) from None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    def _open(self) -> None:
        self._task = asyncio.create_task(self._run())

    def _close(self) -> None:
        if self._task:
            self._task.cancel()
        self._save()

    async def _run(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL)
            self._save()

    def _save(self) -> None:
        try:
            text = json.dumps(save(getattr(self.crawler.spider, "state", {}), "spider.state"))
            if text != self._saved:
                write_whole(self._path, text)
                self._saved = text
        except (UnsavableError, OSError) as error:
            self.worker.fail(UserError(f"The spider's state cannot be saved: {error}."))
