"""Views of known pages: a few of each kind are tried, and no more if those gave nothing."""

import re
from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.http import Response

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Reason
from webcrawl.middlewares.base import AfterParse, BeforeFetch, Step, Steps
from webcrawl.policy.entry import Entry
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.tally import has_tallies, tally_of
from webcrawl.policy.views.view import Certainty
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import target_of
from webcrawl.worker.flow.decisions import Defer, Refuse
from webcrawl.worker.flow.stages import Leased, Parsed
from webcrawl.worker.flow.views import Views, may_be_view, onward_keys, template_for
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.plan import Plan

_POLL = 0.1
# A template gets this many tries. It gets more unless its URLs are made from their parents'.
_TRIES, _TRIES_WITHOUT_SUBJECT = 4, 20
_SPOT_CHECK_EVERY = 10
_MOST_LINKS = 2000
_FEED = re.compile(r"feed|rss|atom", re.IGNORECASE)


@dataclass(eq=False)
class ViewMiddleware(BeforeFetch):
    plan: Plan
    views: Views
    lookups: Lookups

    def __post_init__(self) -> None:
        self._skipped: Recent[str, int] = Recent(1000)  # These go by template.

    def before_fetch(self, page: Leased, request: Request) -> Steps:
        entry, host = page.entry, page.origin.host
        if not may_be_view(page) or entry.is_seed or entry.chain:
            return None
        if (entry.history and entry.history.is_live) or self.plan.admission.is_no_trap(entry.url):
            return None
        if entry.listings and not _is_feed(entry.parent or entry.url):
            return None
        if readings := self.views.recognition.readings(entry.key, host):
            return self._by_look(page, [key for view in readings for key in view.subjects])
        may_have_rule = has_tallies(host) and not (entry.history or entry.listings)
        return self._by_template(page) if may_have_rule else None

    async def _by_look(self, page: Leased, subjects: list[str]) -> Step:
        entry, host, recognition = page.entry, page.origin.host, self.views.recognition
        parent, known = canonical_key(entry.parent or entry.url), await self.lookups.known(subjects)
        view = recognition.view_of(entry.key, parent, known, host)
        # A feed vouches for a doubtful URL, but a wiki's feed lists diffs.
        if view is None or (entry.listings and view.certainty is Certainty.LIKELY):
            return None
        if await self._is_in_sitemap(page):
            return None
        tally = tally_of(view.kind, host)
        left = tally.tries_left(view.certainty.value)
        if not entry.history:  # One that was tried before is revisited for its links.
            if left <= 0 and not recognition.may_list_more(entry.key, parent, view):
                of = next((f" of {key}" for key in view.subjects if key in known), "")
                return Refuse(Reason.VIEW, f"it looks like {view.name}{of}{tally.evidence}")
            # A page that is still being read may have ordinary links, which go first.
            is_early = page.lease.host_leases and tally.balance <= 0
            if is_early or 0 < left <= self.views.under_way(host.name, view.kind):
                return Defer(entry, _POLL)
        self.views.begin(page := replace(page, view=view))
        return page

    def _by_template(self, page: Leased) -> Steps:
        """Refuse a URL of a wasteful template, once the spot checks that came before it are in."""
        entry = page.entry
        if (template := template_for(entry)) is None:
            return None
        tally = tally_of(template.text, page.origin.host)
        if tally.tries_left(_TRIES if template.subject else _TRIES_WITHOUT_SUBJECT) > 0:
            return None
        if entry.demotions:
            if self.views.under_way(page.lease.host, template.text):
                return Defer(entry, _POLL)
            return self._refuse(page, f"it is like {template.text}{tally.evidence}")
        skipped = self._skipped[template.text] = self._skipped.get(template.text, 0) + 1
        if skipped % _SPOT_CHECK_EVERY:
            return Defer(replace(entry, demotions=1))
        self.views.begin(page := replace(page, spot_check=template.text))
        return page

    async def _refuse(self, page: Leased, evidence: str) -> Refuse | None:
        return None if await self._is_in_sitemap(page) else Refuse(Reason.VIEW, evidence)

    async def _is_in_sitemap(self, page: Leased) -> bool:
        return not all(map(_is_feed, await self.lookups.listed_in(page.entry.key)))


@dataclass(eq=False)
class ViewLinksMiddleware(AfterParse):
    """Counts the new pages that a possible view leads to, before its links are queued."""

    plan: Plan
    views: Views
    lookups: Lookups

    def after_parse(self, page: Parsed, response: Response) -> Steps:
        if not (may_be_view(page) and page.is_success) or page.entry.own_history:
            return None
        is_alias = page.reading.document.canonical not in (None, page.entry.key)
        is_short = (content := page.reading.content_fingerprint) and content.is_short
        is_suspect = page.says_noindex or is_alias or is_short or has_tallies(page.origin.host)
        template = template_for(page.entry) if is_suspect or page.view else None
        if page.view or (template and not self.views.learning.has_content(template)):
            return self._count(page, set(onward_keys(page, template)))
        return None

    async def _count(self, page: Parsed, keys: set[str]) -> Parsed:
        entry, document = page.entry, page.reading.document
        links = (link for link in document.listings or document.links if link.key in keys)
        wanted = [
            link.key
            for link in list(links)[:_MOST_LINKS]
            if not (views := views_in(link.key)) or (not page.view and views[0].is_query)
            if not self.plan.admission.refusal(
                Entry(link.url, link.key, 1, entry.url, root=entry.root)
            )
        ]
        if page.view and self.views.repeats_prose(page):  # That removes any doubt.
            page = replace(page, view=page.view._replace(certainty=Certainty.SURE))
        return replace(page, new_pages=len(set(wanted) - await self.lookups.known(wanted)))


def _is_feed(url: str) -> bool:
    return _FEED.search(target_of(url)) is not None
