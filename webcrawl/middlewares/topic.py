"""The rules of a crawl with a topic: its examples go first, and a barren host is given up."""

from dataclasses import dataclass

from scrapy import Request
from scrapy.exceptions import NotConfigured

from webcrawl.core.outcomes import RESOURCES, Reason, Role
from webcrawl.frontier.ordering import is_start
from webcrawl.middlewares.base import BeforeFetch, Step
from webcrawl.worker.flow.decisions import PutBack, Refuse
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.ordering.focus import Focus

_POLL = 0.1


@dataclass(eq=False)
class TopicMiddleware(BeforeFetch):
    focus: Focus

    def __post_init__(self) -> None:
        if not self.focus:
            raise NotConfigured

    def before_fetch(self, page: Leased, request: Request) -> Step:
        entry = page.entry
        if entry.role is Role.ROBOTS or entry.example:
            return None
        if not self.focus.is_ready:
            return PutBack(_POLL)
        if is_start(entry) or entry.own_history or entry.role in RESOURCES:
            return None
        evidence = self.focus.barren(entry, page.origin.host)
        return Refuse(Reason.BARREN_HOST, evidence) if evidence else None
