"""Views of known pages: a few of each kind are tried, and no more if those gave nothing."""

from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.http import Response

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Reason
from webcrawl.middlewares.base import AfterParse, BeforeFetch, Step, Steps
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps.shapes import Address
from webcrawl.policy.views import code, lists
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.tally import has_tallies, tally_of
from webcrawl.policy.views.templates import takes_as_argument
from webcrawl.policy.views.view import Certainty, View
from webcrawl.urls.canonical import canonical_key
from webcrawl.worker.flow.decisions import Defer, Refuse
from webcrawl.worker.flow.stages import Leased, Parsed
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.plan import Plan
from webcrawl.worker.views import CODE_KEY, TREE_KEY, Views, may_be_view, onward_keys, template_for

_POLL = 0.1
# A template gets this many tries. It gets more unless its URLs are made from their parents'.
_TRIES, _TRIES_WITHOUT_SUBJECT = 4, 20
_SPOT_CHECK_EVERY = 10
_MOST_LINKS = 2000
_SEEDS_EXAMINED = 1000


@dataclass(eq=False)
class ViewMiddleware(BeforeFetch):
    plan: Plan
    views: Views
    lookups: Lookups

    def __post_init__(self) -> None:
        seeds = map(canonical_key, self.plan.manifest.seeds[:_SEEDS_EXAMINED])
        # Whoever names a revision or an API as a seed wants more of its kind.
        self._wanted = {v.kind for key in seeds for v in views_in(key) if not v.subjects}
        self._files: Recent[str, str] = Recent(50_000)  # Each file has its first pinned URL.
        self._skipped: Recent[str, int] = Recent(1000)  # These go by template.

    def before_fetch(self, page: Leased, request: Request) -> Steps:
        entry = page.entry
        if not may_be_view(page) or entry.is_seed or entry.chain:
            return None
        if (entry.history and entry.history.is_live) or self.plan.admission.is_no_trap(entry.url):
            return None
        views = [view for view in views_in(entry.key) if view.kind not in self._wanted]
        if views and not page.origin.host.read(CODE_KEY):
            views = [view for view in views if not view.is_of_code]
        if entry.listings:  # A sitemap vouches for a doubtful URL, but a wiki's feed lists diffs.
            views = [view for view in views if view.certainty is not Certainty.LIKELY]
        if views:
            return self._by_look(page, views)
        may_have_rule = has_tallies(page.origin.host) and not (entry.history or entry.listings)
        return self._by_template(page) if may_have_rule else None

    async def _by_look(self, page: Leased, views: list[View]) -> Step:
        entry, host = page.entry, page.origin.host
        known = await self.lookups.known([key for view in views for key in view.subjects])
        confirmed = (view for view in views if self._has_subject(entry, view, known))
        if (view := next(confirmed, None)) is None or self._is_needed(page, view):
            return None
        if entry.history:  # It was tried before, and is revisited for its links.
            self.views.begin(page := replace(page, view=view))
            return page
        if view.kind == code.REVISION and host.read(TREE_KEY):  # The files are all at hand.
            view = view._replace(certainty=Certainty.CERTAIN)
        tally = tally_of(view.kind, host)
        if (left := tally.tries_left(view.certainty.value)) <= 0 and not self._is_new(entry, view):
            of = next((f" of {key}" for key in view.subjects if key in known), "")
            evidence = f"it looks like {view.name}{of}{tally.evidence}"
            is_sure = view.certainty is not Certainty.LIKELY
            return Refuse(Reason.VIEW, evidence) if is_sure else await self._refuse(page, evidence)
        # A page that is still being read may have ordinary links, which go first.
        is_early = page.lease.host_leases and tally.balance <= 0
        if is_early or 0 < left <= self.views.under_way(host.name, view.kind):
            return Defer(entry, _POLL)
        self.views.begin(page := replace(page, view=view))
        return page

    def _has_subject(self, entry: Entry, view: View, known: set[str]) -> bool:
        if not view.subjects or not known.isdisjoint(view.subjects):
            return True
        parent = canonical_key(entry.parent or entry.url)
        if view.is_query or "=" not in view.kind:
            return view.is_query and lists.is_same_list(entry.key, parent)
        is_about_parent = takes_as_argument(Address.of(entry.key), Address.of(parent))
        is_about_parent = is_about_parent or lists.is_same_list(entry.key, parent)
        return is_about_parent or (view.certainty is Certainty.SURE and parent in self.views.tried)

    def _is_needed(self, page: Leased, view: View) -> bool:
        """Return whether a view is the first to show a file that has no URL but such views."""
        if not view.is_pinned_file or page.origin.host.read(TREE_KEY):
            return False
        key = page.entry.key
        return self._files.setdefault(code.without_hashes(key), key) == key

    def _is_new(self, entry: Entry, view: View) -> bool:
        """Return whether a query may list what no other has: each filter's value is tried once."""
        if not view.is_query:
            return False
        is_next_page = lists.is_next_page(entry.key, canonical_key(entry.parent or entry.url))
        return is_next_page or (
            not view.subjects and not self.views.choices.keys() >= lists.choices_in(entry.key)
        )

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
        is_in_sitemap = await self.lookups.is_in_sitemap(page.entry.key)
        return None if is_in_sitemap else Refuse(Reason.VIEW, evidence)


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
        is_suspect = page.says_noindex or is_alias or has_tallies(page.origin.host)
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
