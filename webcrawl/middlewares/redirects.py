"""Redirects: each hop is recorded, and its target is admitted and paced like any link."""

import re
from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import RESOURCES, Outcome, Reason, Role
from webcrawl.middlewares.base import leased
from webcrawl.policy.entry import Entry, key_of
from webcrawl.urls.resolve import target_of, try_resolve
from webcrawl.worker.glue.saved_requests import redirected
from webcrawl.worker.ticket import Ticket

# A missing sitemap often redirects to the home page, which must not be taken for a sitemap.
_LIKE_A_SITEMAP = re.compile(r"sitemap|feed|rss|atom|\.(xml|gz|txt)$", re.IGNORECASE)
_MOST_BOUNCED = 256


class RedirectMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_hops = crawler.settings.getint("REDIRECT_MAX_TIMES")
        self._targets: Recent[str, str] = Recent(20_000)  # of the redirects seen here, by key
        self._bounced: Recent[str, list[Entry]] = Recent(1000)  # temporary ones, by target

    @leased
    def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        location = ticket.exchange.head.location if ticket.exchange else None
        if location is None or not ticket.is_open or self._is_wanted(request, response.status):
            return response
        target = try_resolve(location, request.url)
        if target is None:
            raise _failed(ticket, Reason.BAD_REDIRECT, f"Location: {location[:200]!a}")
        if len(ticket.entry.chain) >= self._max_hops:
            first = ticket.entry.chain[0] if ticket.entry.chain else request.url
            raise _failed(ticket, Reason.REDIRECT_LOOP, f"{self._max_hops} hops from {first}")
        hop = self._hop(ticket, target, response.status, request.dont_filter)
        visit = replace(ticket.visit(), outcome=Outcome.REDIRECT, location=target)
        offers = (self.worker.plan.admission.rooted(hop),) if hop.is_plain else ()
        offers = () if hop.role in RESOURCES else offers
        ticket.record(replace(visit, offers=offers))
        if self.worker.subresources.awaits(ticket.lease):  # it follows its own
            return request
        if self.worker.admits(hop):
            self.worker.offer(self.worker.plan.admission.rooted(hop))
            self.worker.prioritizer.redirect(ticket.entry, hop)
        self._remember(ticket, hop, temporary=response.status not in (301, 308))
        return request

    def _is_wanted(self, request: Request, status: int) -> bool:
        """Whether a user's spider has asked to see this redirect for itself."""
        meta = request.meta
        statuses = getattr(self.crawler.spider, "handle_httpstatus_list", ())
        return bool(
            meta.get("dont_redirect")
            or meta.get("handle_httpstatus_all")
            or status in (*statuses, *meta.get("handle_httpstatus_list", ()))
        )

    def _hop(self, ticket: Ticket, target: str, status: int, unfiltered: bool) -> Entry:
        source, record = ticket.entry, redirected(ticket.entry, status, target)
        key = key_of(target, record)
        chain = (*source.chain, source.key)
        # A URL is fetched again if the chain returns to it, or if it redirected before and a new
        # cookie may change that.
        again = unfiltered or bool(source.example) or key in chain or self._leads_into(key, chain)
        again = again or (ticket.gained_cookie and key in self._targets)
        is_sitemap = source.role is Role.SITEMAP and _LIKE_A_SITEMAP.search(target_of(key))
        return replace(
            _afresh(source),
            url=target,
            key=key,
            parent=source.url,
            chain=chain,
            request=record,
            history=None if status in (301, 308) and key != source.key else source.history,
            salt=_salt(source) if again else "",
            role=source.role if is_sitemap or source.role in RESOURCES else Role.PAGE,
        )

    def _leads_into(self, key: str, chain: tuple[str, ...]) -> bool:
        """Whether a URL is known to redirect back. Each link of a loop may be queued by itself."""
        for _ in range(self._max_hops):
            key = self._targets.get(key, "")
            if not key or key in chain:
                break
        return key in chain

    def _remember(self, ticket: Ticket, hop: Entry, *, temporary: bool) -> None:
        """Pages that were sent to a gate before it had set its cookie get another try."""
        source = ticket.entry
        self._targets[source.key] = hop.key
        if ticket.gained_cookie:
            for bounced in self._bounced.pop(source.key, ()):
                if bounced.key != hop.key:
                    self.worker.offer(replace(_afresh(bounced), salt=_salt(source)))
        elif not temporary or source.salt or not source.is_plain:
            return
        elif ticket.missed_cookie:
            self.worker.offer(replace(_afresh(source), salt="cookie"))
        else:
            waiting = self._bounced[hop.key] = self._bounced.get(hop.key, [])
            waiting += [source] if len(waiting) < _MOST_BOUNCED else []


def _salt(source: Entry) -> str:
    """The same if the fetch is repeated after a crash, and another for each revisit."""
    return f"{source.id} {source.history.asked}" if source.history else str(source.id)


def _afresh(entry: Entry) -> Entry:
    return replace(entry, attempts=0, last_try=False, demotions=0, alias_of=None)


def _failed(ticket: Ticket, reason: Reason, detail: str) -> IgnoreRequest:
    ticket.record(ticket.failure(reason, detail))
    return IgnoreRequest(f"{reason}: {detail}")
