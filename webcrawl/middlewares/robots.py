"""robots.txt: no page is fetched before its origin's rules are known, or against them.

The file is an entry in the frontier like any other, so it takes its turn. Until robots_fetch.py has
read it, the page that needed it goes back to the front of its queue.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy import Request

from webcrawl.core.outcomes import Reason, Role
from webcrawl.frontier.origin import Origin, PendingRobots
from webcrawl.middlewares.base import BeforeFetch, Step
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.failures import Outage
from webcrawl.worker.flow.decisions import PutBack, Refuse, Skip
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.revisits.refresher import Refresher

_LONGEST_FETCH = 300.0  # After this, a fetch that was redirected to another host has failed.
_POLL = 0.2


@dataclass(eq=False)
class RobotsMiddleware(BeforeFetch):
    links: LinkQueue
    refresher: Refresher
    now: Callable[[], float]

    def before_fetch(self, page: Leased, request: Request) -> Step:
        entry, origin = page.entry, page.origin
        if entry.role is Role.ROBOTS:
            return None
        if (rules := origin.rules(self.now(), self.refresher.run.started)) is None:
            return self._await_rules(entry, origin)
        if entry.key == origin.robots_url and not entry.request:  # A link to it names no page.
            return None if page.is_control else Skip()
        if rules.allow(entry.url):
            return None
        rule = Reason.ROBOTS_TXT
        return replace(page, waived_rule=rule) if page.is_own else Refuse(rule)

    def _await_rules(self, entry: Entry, origin: Origin) -> PutBack:
        pending, now = origin.pending_robots, self.now()
        if pending is None:
            self.links.offer(_fetch_for(entry, origin))
            origin.pending_robots = PendingRobots(now)
        elif pending.failure or now - pending.since > _LONGEST_FETCH:
            origin.pending_robots = None
            if pending.since >= self.refresher.retried_at:
                detail = pending.failure or "robots.txt redirects to a host that does not answer"
                origin.fail(Outage.of(now, now, Reason.HOST_FAILING, detail))
        elif now - pending.since > _POLL:  # Until then, the host keeps its place in line.
            return PutBack(_POLL)
        return PutBack()


def _fetch_for(waiting: Entry, origin: Origin) -> Entry:
    """Return the entry for the file. Its hops keep its key, so that none passes for a page."""
    salt = secrets.token_hex(4)
    fetch = Entry.of(origin.robots_url, role=Role.ROBOTS, subject=origin.name, salt=salt)
    proxy = (waiting.request or {}).get("meta", {}).get("proxy")
    request = {"meta": {"proxy": proxy}} if proxy else None
    return replace(fetch, root=waiting.root, nesting=waiting.nesting, request=request)
