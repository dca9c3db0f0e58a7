"""The fetch of a robots.txt: its redirects, the rules that it gives, and the sitemaps it names.

The *subject* of such a fetch is the origin that the rules are for. After a redirect it differs from
the origin that is being asked.
"""

import secrets
from dataclasses import dataclass, replace

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.robotstxt import ProtegoRobotParser

from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import FetchError
from webcrawl.frontier import runs
from webcrawl.frontier.origin import Origin, PendingRobots
from webcrawl.middlewares.base import AfterFetch, OnError, Steps
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import sitemaps_of
from webcrawl.policy.politeness.failures import Outage
from webcrawl.policy.politeness.robots import MAX_REDIRECTS, MAX_SIZE, RobotsFile, robots_in
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.redirects import redirect_target
from webcrawl.urls.resolve import host_of, origin_of
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.decisions import Fail, Keep
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.glue.watching import has_receivers
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher


@dataclass(eq=False)
class RobotsFetchMiddleware(AfterFetch, OnError):
    crawler: Crawler
    plan: Plan
    dispatcher: Dispatcher
    links: LinkQueue
    lookups: Lookups
    refresher: Refresher

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Steps:
        if page.entry.role is not Role.ROBOTS:
            return None
        target = redirect_target(page.exchange.head.location, page.exchange.url)
        if target and len(page.entry.chain) < MAX_REDIRECTS:
            return self._follow(page, target)
        keep = Keep(replace(page.visit(), offers=tuple(self._read(page))))
        is_awaited = self.plan.has_own_code and has_receivers(self.crawler, signals.robots_parsed)
        return self._announce(page, request, keep) if is_awaited else keep

    async def _announce(self, page: Fetched, request: Request, keep: Keep) -> Keep:
        """Send Scrapy's signal, with the parser that its receivers expect."""
        exchange = page.exchange
        body = unpack(exchange.body, exchange.head.tokens("content-encoding"), MAX_SIZE)[0]
        parser = ProtegoRobotParser.from_crawler(self.crawler, body if page.is_success else b"")
        send = self.crawler.signals.send_catch_log_async
        await send(signals.robots_parsed, robotparser=parser, request=request)
        return keep

    def on_error(self, page: Leased, request: Request, error: Exception) -> Fail | None:
        if page.entry.role is not Role.ROBOTS or not isinstance(error, FetchError):
            return None
        if error.reason is Reason.PRIVATE_ADDRESS and page.entry.chain:
            self._learn(page, self._subject(page), RobotsFile())  # It counts as missing.
        else:
            self._fail(page, error.detail, error.reason)
        return Fail(error.reason, error.detail)

    def _read(self, page: Fetched) -> list[Entry]:
        """Learn the rules in the response, and return the sitemaps that were queued."""
        exchange, subject, robots = page.exchange, self._subject(page), robots_in(page.exchange)
        if robots is None and not self.plan.hosts.is_own(subject.host.name):
            what = "was cut short" if page.is_success else f"answered {exchange.head.status}"
            self._fail(page, f"{exchange.url} {what}")
            return []
        sitemaps = self._learn(page, subject, robots or RobotsFile())
        if robots and page.entry.chain and canonical_key(exchange.url) == page.origin.robots_url:
            sitemaps += self._learn(page, page.origin, robots)
        return sitemaps

    async def _follow(self, page: Fetched, target: str) -> Keep:
        """Queue the next hop. A held host would never get to it, so its stored rules are used."""
        entry, subject, host = page.entry, self._subject(page), host_of(target)
        held = await self.lookups.held_host(host) if host != subject.host.name else None
        origin = Origin(held, origin_of(target)) if held else None
        if origin is None:
            chain, salt = (*entry.chain, entry.url), secrets.token_hex(4)
            self.links.offer(replace(entry, url=target, chain=chain, salt=salt))
        elif target == origin.robots_url and (rules := origin.rules(self.dispatcher.now())):
            self._learn(page, subject, RobotsFile(rules))
        else:
            self._fail(page, f"robots.txt redirects to {target}, whose host is set aside")
        return Keep(replace(page.visit(), outcome=Outcome.REDIRECT, location=target))

    def _learn(self, page: Leased, origin: Origin, robots: RobotsFile) -> list[Entry]:
        # After a redirect to another host the old rules are not at hand, so they may differ.
        was_known = origin.was_reached or origin.host is not page.origin.host
        if self.refresher.run.started and was_known and not origin.forbids_the_same(robots.rules):
            self.dispatcher.set_crawl_state(runs.CHANGED_ROBOTS.change({origin.host.name: 1}))
        origin.learn(robots, self.dispatcher.now())
        # A host that only keeps an example, or another site's sitemaps, is not crawled.
        is_incidental = page.entry.nesting or not page.entry.root
        is_crawled = not is_incidental or self.plan.admission.reaches(origin.name)
        if self.plan.manifest.own_spider or not is_crawled:
            return []
        sitemaps = sitemaps_of(origin.name, robots, page.entry.root)
        return [sitemap for sitemap in sitemaps if self.links.add(sitemap)]

    def _fail(self, page: Leased, detail: str, reason: Reason = Reason.HOST_FAILING) -> None:
        subject, now = self._subject(page), self.dispatcher.now()
        if subject.name == page.origin.name:
            subject.pending_robots = None
            subject.fail(Outage.of(page.leased_at, now, reason, detail))
        else:  # The subject's state is not at hand, so its next lease counts the failure.
            subject.pending_robots = PendingRobots(now, detail)

    def _subject(self, page: Leased) -> Origin:
        name = page.entry.subject or page.origin.name
        return Origin(self.dispatcher.host(host_of(name + "/")), name)
