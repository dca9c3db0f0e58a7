"""Redirects: each hop is recorded, and its target is admitted and paced like any link."""

from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import RESOURCES, Outcome, Reason, Role
from webcrawl.middlewares.base import AfterFetch, Step
from webcrawl.policy.entry import Entry, key_of
from webcrawl.policy.leads import role_after_redirect
from webcrawl.urls.redirects import follow, redirect_target
from webcrawl.urls.resolve import host_of
from webcrawl.urls.routes import route_in
from webcrawl.worker.flow.decisions import Fail, Keep
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Fetched
from webcrawl.worker.glue.dupefilters import Sameness
from webcrawl.worker.glue.saved_requests import redirected
from webcrawl.worker.ordering.prioritizer import Prioritizer
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_MOST_BOUNCED = 256


@dataclass(eq=False)
class RedirectMiddleware(AfterFetch):
    crawler: Crawler
    plan: Plan
    links: LinkQueue
    prioritizer: Prioritizer
    subresources: Subresources

    def __post_init__(self) -> None:
        self._max_hops = self.crawler.settings.getint("REDIRECT_MAX_TIMES")
        self._is_enabled = self.crawler.settings.getbool("REDIRECT_ENABLED")
        self._sameness = Sameness.shared(self.crawler)
        self._targets: Recent[str, str] = Recent(20_000)  # It maps a key to the key of its target.
        # It maps a target's key to the pages that were sent there by a temporary redirect.
        self._bounced: Recent[str, list[Entry]] = Recent(1000)

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Step:
        entry, location = page.entry, page.exchange.head.location
        if location is None or self._is_wanted(request, response.status):
            return None
        if (target := redirect_target(location, request.url)) is None:
            return Fail(Reason.BAD_REDIRECT, f"Location: {location[:200]!a}")
        if len(entry.chain) >= self._max_hops:
            first = entry.chain[0] if entry.chain else request.url
            return Fail(Reason.REDIRECT_LOOP, f"{self._max_hops} hops from {first}")
        if entry.role is Role.PAGE and self.plan.hosts[host_of(target)].keeps_routes:
            target += route_in(location if "#" in location else entry.url)  # RFC 9110, 10.2.2
        hop = self._hop(page, target, response.status, request)
        rooted = self.plan.admission.rooted(hop)
        if not self.subresources.awaits(page.lease):  # A subresource fetch follows its own.
            if not self._is_dropped(request, target) and self.links.admits(hop):
                self.links.offer(rooted)
                self.prioritizer.redirect(entry, hop)
            self._remember(page, hop, temporary=response.status not in (301, 308))
        offers = (rooted,) if hop.is_plain and hop.role not in RESOURCES else ()
        return Keep(replace(page.visit(), outcome=Outcome.REDIRECT, location=target, offers=offers))

    def _is_dropped(self, request: Request, target: str) -> bool:
        has_filter = self._sameness.leaves_all_to_filter
        return has_filter and self._sameness.is_dropped(request.replace(url=target))

    def _is_wanted(self, request: Request, status: int) -> bool:
        """Return whether a user's spider has asked to see this redirect for itself."""
        meta = request.meta
        statuses = getattr(self.crawler.spider, "handle_httpstatus_list", ())
        return bool(
            not self._is_enabled
            or meta.get("dont_redirect")
            or meta.get("handle_httpstatus_all")
            or status in statuses
            or status in meta.get("handle_httpstatus_list", ())
        )

    def _hop(self, page: Fetched, target: str, status: int, request: Request) -> Entry:
        source, record = page.entry, redirected(page.entry, status, target)
        key, chain = key_of(target, record), (*source.chain, source.key)
        # A URL is fetched again if it is known to lead back into the chain, because each link of a
        # loop may have been queued by itself. So is one whose redirect a new cookie may change.
        loops = not set(chain).isdisjoint(follow(key, self._targets.get, self._max_hops).keys)
        again = (
            request.dont_filter or self._sameness.leaves_all_to_filter or source.example or loops
        )
        again = again or (page.gained_cookie and key in self._targets)
        return replace(
            _afresh(source),
            url=target,
            key=key,
            parent=source.url,
            chain=chain,
            cue="",
            request=record,
            history=None if status in (301, 308) and key != source.key else source.history,
            salt=_salt(source) if again else self._sameness.salt_of_redirect(request, target),
            role=role_after_redirect(source, key),
        )

    def _remember(self, page: Fetched, hop: Entry, *, temporary: bool) -> None:
        """Give another try to pages that were redirected for want of a cookie that is now set."""
        source = page.entry
        self._targets[source.key] = hop.key
        if page.gained_cookie:
            for bounced in self._bounced.pop(source.key, ()):
                if bounced.key != hop.key:
                    self.links.offer(replace(_afresh(bounced), salt=_salt(source)))
        elif not temporary or source.salt or not source.is_plain:
            return
        elif page.missed_cookie:
            self.links.offer(replace(_afresh(source), salt="cookie"))
        else:
            self._bounced[hop.key] = [*self._bounced.get(hop.key, ()), source][:_MOST_BOUNCED]


def _salt(source: Entry) -> str:
    """Return a salt that is the same after a crash, and different for each revisit."""
    return f"{source.id} {source.history.asked}" if source.history else str(source.id)


def _afresh(entry: Entry) -> Entry:
    return replace(entry, attempts=0, last_try=False, demotions=0, alias_of=None)
