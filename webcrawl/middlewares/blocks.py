"""The hosts and patterns that the operator has blocked."""

from dataclasses import dataclass

from scrapy import Request

from webcrawl.core.outcomes import Reason, Role
from webcrawl.middlewares.base import BeforeFetch
from webcrawl.worker.controls import ControlWatcher
from webcrawl.worker.flow.decisions import Refuse
from webcrawl.worker.flow.stages import Leased


@dataclass(eq=False)
class BlockMiddleware(BeforeFetch):
    watcher: ControlWatcher

    def before_fetch(self, page: Leased, request: Request) -> Refuse | None:
        if page.entry.role is Role.ROBOTS:  # Another host may be waiting for this file.
            return None
        block = self.watcher.controls.block_on(page.entry.url)
        return Refuse(Reason.BLOCKED, block) if block else None
