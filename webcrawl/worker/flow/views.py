"""The worker's memory of views: which are being tried, and what each fetched page has shown."""

from collections import Counter
from collections.abc import Iterator, Sequence

from webcrawl.core.outcomes import Role
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps.shapes import Address
from webcrawl.policy.views.learning import Learning, Sample
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.recognition import Recognition
from webcrawl.policy.views.templates import Template, mentions, template_of
from webcrawl.policy.views.view import Certainty
from webcrawl.urls.canonical import canonical_key
from webcrawl.worker.flow.records import Record
from webcrawl.worker.flow.stages import Fetched, Leased, Parsed

_SEEDS_EXAMINED = 1000


class Views:
    def __init__(self, seeds: Sequence[str]) -> None:
        self.learning = Learning()
        self.recognition = Recognition(map(canonical_key, seeds[:_SEEDS_EXAMINED]))
        self._under_way: Counter[tuple[str, str]] = Counter()  # These go by host and kind.

    def under_way(self, host: str, kind: str) -> int:
        return self._under_way[host, kind]

    def begin(self, page: Leased) -> None:
        """Count a view as being tried, until `end`."""
        self._under_way.update(_kinds(page))

    def end(self, page: Leased, record: Record | None) -> None:
        """Learn from a page whose lease is ending."""
        entry, host = page.entry, page.origin.host
        if kinds := _kinds(page):
            self._under_way -= Counter(kinds)
        if not (record and record.visit) or entry.own_history or not may_be_view(page):
            return
        sample = self._sample(page, record)
        if page.view:
            self.recognition.note_view(entry.key, page.view)
            self.learning.from_view(sample, page.view, host)
            return
        self.learning.from_page(sample, template_for(entry), host)
        if isinstance(page, Parsed) and page.is_success:
            self.recognition.note_page(entry.key, page.reading.document.links, host)

    def repeats_prose(self, page: Parsed) -> bool:
        content, text = page.reading.content_fingerprint, page.reading.document.text
        return content is not None and self.learning.repeats_prose(text, content.paragraphs)

    def _sample(self, page: Leased, record: Record) -> Sample:
        entry, visit = page.entry, record.visit
        assert visit
        parent = entry.parent and canonical_key(entry.parent)
        is_wall = isinstance(page, Fetched) and page.is_login_wall
        sample = Sample(entry.key, parent, visit.status, is_login_wall=is_wall)
        if not isinstance(page, Parsed):
            return sample
        content, says_noindex = page.reading.content_fingerprint, page.says_noindex
        is_suspect = says_noindex and not page.view
        return sample._replace(
            is_html=content is not None,
            says_noindex=says_noindex,
            is_own=page.is_own,
            original=visit.duplicate_of and canonical_key(visit.duplicate_of),
            canonical=visit.canonical,
            paragraphs=content.paragraphs if content else (),
            wording=content.wording if content else None,
            repeats_prose=self.repeats_prose(page),
            links=frozenset(onward_keys(page, template_for(entry)) if is_suspect else ()),
            lists_views=bool(page.view) and _lists_views(page),
            new_pages=page.new_pages,
        )


def may_be_view(page: Leased) -> bool:
    """Return whether the rules for views apply."""
    entry = page.entry
    is_page = entry.role is Role.PAGE or page.view is not None
    return is_page and not (page.options.views or entry.example or entry.request)


def template_for(entry: Entry) -> Template | None:
    if entry.chain or not entry.parent:
        return None
    return template_of(Address.of(entry.key), Address.of(canonical_key(entry.parent)))


def onward_keys(page: Parsed, template: Template | None) -> Iterator[str]:
    """Yield the targets of a page's links, without further views of the page that it is about."""
    subject, document = template and template.subject, page.reading.document
    for link in document.listings or document.links:
        has_arguments = "?" in link.key
        if not (subject and has_arguments and mentions(Address.of(link.key), subject)):
            yield link.key


def _lists_views(page: Parsed) -> bool:
    views = (view for link in page.reading.document.links for view in views_in(link.key))
    return any(view.certainty is Certainty.SURE and view.is_by_argument for view in views)


def _kinds(page: Leased) -> list[tuple[str, str]]:
    kind = page.view.kind if page.view else page.spot_check
    return [(page.lease.host, kind)] if kind else []
