"""`spider.state`, as Scrapy's own extension keeps it, but in JSON and also between clean stops."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.core.saving import UnsavableError, load, save
from webcrawl.extensions.base import Background
from webcrawl.repository.job import Job

_INTERVAL = 2.0


@dataclass(eq=False)
class State(Background):
    job: Job
    fail: Callable[[Exception], None]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._path = self.job.state_path
        self._saved = self._path.read_text() if self._path.exists() else "{}"
        spider: Any = self.crawler.spider
        try:
            spider.state = load(json.loads(self._saved))
        except (UnsavableError, ValueError) as error:
            raise UserError(
                f"{self._path} cannot be read: {error}. Mend it or delete it."
            ) from None

    def _close(self) -> None:
        super()._close()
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
            self.fail(UserError(f"The spider's state cannot be saved: {error}."))
