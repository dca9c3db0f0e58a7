"""robots.txt: no page goes before its origin's rules are known, or against them.

The file is an entry in the frontier like any other, so it takes its turn. Until it is read, the
page that needed it goes back to the front of its queue.
"""

import secrets
from dataclasses import replace

from scrapy import Request
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Exchange, FetchError
from webcrawl.frontier import runs
from webcrawl.frontier.origin import Asking, Origin
from webcrawl.middlewares.base import leased, refusal
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.failures import Outage
from webcrawl.policy.politeness.robots import MAX_REDIRECTS, MAX_SIZE, RobotsFile, parse_robots
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of, origin_of, try_resolve
from webcrawl.worker.ticket import Ticket

_LONGEST_ASKING = 300.0  # after this, a fetch that was redirected to another host has failed
_POLL = 0.2


class RobotsMiddleware(Component):
    @leased
    def process_request(self, ticket: Ticket, request: Request) -> Request | None:
        if ticket.entry.role is Role.ROBOTS:
            return None
        rules = ticket.origin.rules(self.worker.dispatcher.now(), self.worker.refresher.run.started)
        if rules is None:
            self._await_rules(ticket)
            return request
        # It was linked to, but is no page.
        if ticket.entry.key == ticket.origin.robots_url and not ticket.entry.request:
            ticket.skip()
            return request
        if not rules.allow(ticket.entry.url):
            if not ticket.is_own:
                raise refusal(ticket, Reason.ROBOTS_TXT)
            ticket.remark = Reason.ROBOTS_TXT
        return None

    @leased
    async def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Response:
        if ticket.entry.role is Role.ROBOTS and ticket.exchange:
            await self._read(ticket, ticket.exchange)
        return response

    @leased
    def process_exception(self, ticket: Ticket, request: Request, exception: Exception) -> None:
        if ticket.entry.role is Role.ROBOTS and isinstance(exception, FetchError):
            if exception.reason is Reason.PRIVATE_ADDRESS and ticket.entry.chain:
                self._learn(ticket, self._subject(ticket), RobotsFile())  # a file not to be had
            else:
                self._fail(ticket, exception)
            ticket.record(ticket.failure(exception.reason, exception.detail))

    def _await_rules(self, ticket: Ticket) -> None:
        origin, now = ticket.origin, self.worker.dispatcher.now()
        asking = origin.asking
        if asking is None:
            self.worker.offer(_fetch_for(ticket.entry, origin))
            origin.asking = Asking(now)
        elif asking.failure or now - asking.since > _LONGEST_ASKING:
            origin.asking = None
            if asking.since >= self.worker.refresher.afresh_at:
                detail = asking.failure or "robots.txt redirects to a host that does not answer"
                origin.fail(Outage.of(now, now, Reason.HOST_FAILING, detail))
        elif now - asking.since > _POLL:  # until then, the host keeps its place in line for it
            ticket.release(_POLL)
        ticket.put_back()

    async def _read(self, ticket: Ticket, exchange: Exchange) -> None:
        head, subject, visit = exchange.head, self._subject(ticket), ticket.visit()
        target = head.location and try_resolve(head.location, exchange.url)
        if target and len(ticket.entry.chain) < MAX_REDIRECTS:
            await self._follow(ticket, subject, target)
            ticket.record(replace(visit, outcome=Outcome.REDIRECT, location=target))
            return
        robots = _robots_in(exchange)
        if robots is None and not self.worker.plan.hosts.is_own(subject.host.name):
            what = "was cut short" if head.status < 300 else f"answered {head.status}"
            self._fail(ticket, FetchError(Reason.HOST_FAILING, f"{exchange.url} {what}"))
        else:
            self._learn(ticket, subject, robots or RobotsFile())
            if (
                robots
                and ticket.entry.chain
                and canonical_key(exchange.url) == ticket.origin.robots_url
            ):
                self._learn(ticket, ticket.origin, robots)
        ticket.record(replace(visit, offers=tuple(ticket.offers)))

    async def _follow(self, ticket: Ticket, subject: Origin, target: str) -> None:
        """A host that is held would never get to the hop. Its own rules may be on record."""
        held = host_of(target) != subject.host.name and await self.worker.held_host(host_of(target))
        if not held:
            chain = (*ticket.entry.chain, ticket.entry.url)
            self.worker.offer(replace(ticket.entry, url=target, chain=chain, salt=_salt()))
            return
        origin = Origin(held, origin_of(target))
        rules = origin.rules(self.worker.dispatcher.now())
        if rules and target == origin.robots_url:
            self._learn(ticket, subject, RobotsFile(rules))
        else:
            detail = f"robots.txt redirects to {target}, whose host is set aside"
            self._fail(ticket, FetchError(Reason.HOST_FAILING, detail))

    def _learn(self, ticket: Ticket, origin: Origin, robots: RobotsFile) -> None:
        if self.worker.refresher.run.started and not origin.forbids_the_same(robots.rules):
            self._note_new_rules(ticket, origin)
        origin.learn(robots, self.worker.dispatcher.now())
        if self.worker.plan.manifest.own_spider:
            return
        is_guest = ticket.entry.nesting or not ticket.entry.root
        if is_guest and not self.worker.plan.admission.reaches(origin.name):
            return  # a host that only keeps an example, or another's sitemaps, is not crawled
        urls = [try_resolve(href, origin.robots_url) for href in robots.sitemaps]
        if robots.rules.allow(guess := f"{origin.name}/sitemap.xml"):
            urls.append(guess)
        for url in filter(None, urls):
            entry = Entry.of(url, depth=1, parent=origin.robots_url, role=Role.SITEMAP, nesting=1)
            if self.worker.admits(entry := replace(entry, root=ticket.entry.root)):
                self.worker.offer(entry)
                ticket.offers.append(entry)

    def _note_new_rules(self, ticket: Ticket, origin: Origin) -> None:
        """After a redirect to another host the old rules are not at hand, so they may differ."""
        if origin.was_reached or origin.host is not ticket.origin.host:
            self.worker.dispatcher.set_crawl_state(
                runs.CHANGED_ROBOTS.change({origin.host.name: 1})
            )

    def _fail(self, ticket: Ticket, error: FetchError) -> None:
        subject, now = self._subject(ticket), self.worker.dispatcher.now()
        if subject.name == ticket.origin.name:
            subject.asking = None
            subject.fail(Outage.of(ticket.sent_at, now, error.reason, error.detail))
        else:  # the subject's notes are not at hand, so its next lease does the counting
            subject.asking = Asking(now, error.detail)

    def _subject(self, ticket: Ticket) -> Origin:
        name = ticket.entry.subject or ticket.origin.name
        return Origin(self.worker.dispatcher.host(host_of(name + "/")), name)


def _robots_in(exchange: Exchange) -> RobotsFile | None:
    """None if the file is unreachable (RFC 9309, 2.3.1). A 429 is a 4xx, but asks for patience."""
    head = exchange.head
    if head.status >= 500 or head.status == 429:
        return None
    if head.status >= 300:
        return RobotsFile()
    content, flaw = unpack(exchange.body, head.tokens("content-encoding"), 2 * MAX_SIZE)
    cut_short = exchange.cut_by or flaw is Reason.BAD_COMPRESSION
    return None if cut_short and len(content) < MAX_SIZE else parse_robots(content)


def _fetch_for(waiting: Entry, origin: Origin) -> Entry:
    """Every hop keeps this key, so that one which ends at a page does not pass for that page."""
    fetch = Entry.of(origin.robots_url, role=Role.ROBOTS, subject=origin.name, salt=_salt())
    proxy = (waiting.request or {}).get("meta", {}).get("proxy")
    request = {"meta": {"proxy": proxy}} if proxy else None
    return replace(fetch, root=waiting.root, nesting=waiting.nesting, request=request)


def _salt() -> str:
    return secrets.token_hex(4)
