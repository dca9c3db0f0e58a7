"""Judging what a fetched page was worth, to learn which views to stop asking for."""

from collections import Counter
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.policy.traps.evidence import HostState
from webcrawl.policy.traps.fingerprints import SHORT_TEXT
from webcrawl.policy.traps.shapes import is_file_name
from webcrawl.policy.views import tally
from webcrawl.policy.views.tally import Worth
from webcrawl.policy.views.templates import Template
from webcrawl.policy.views.view import Certainty, View

_MOST_PARAGRAPHS = 300_000
_SHARE_OF_PROSE = 0.4
_MOST_PAGES = 3
_LINKS_OF_A_LIST = 3  # A list has at least this many links that the last of its template lacked.


class Sample(NamedTuple):
    """What a fetched URL turned out to be."""

    key: str
    parent: str | None
    status: int | None
    is_html: bool = False
    says_noindex: bool = False
    is_own: bool = False
    original: str | None = None  # This is the key of the page that it duplicates.
    canonical: str | None = None
    paragraphs: tuple[int, ...] = ()  # These are digests of its longer lines.
    wording: int | None = None  # This is a digest of what a short page says beyond its name.
    repeats_prose: bool = False  # Much of its text is another page's paragraphs.
    lists_views: bool = False  # It links to revisions or the like, as a history does.
    is_login_wall: bool = False
    links: frozenset[str] = frozenset()  # These are keys.
    new_pages: int = 0  # It links to this many ordinary URLs that were not known.


class Learning:
    """The samples stay in this process. The tallies go into the host's state, for all workers."""

    def __init__(self) -> None:
        self._paragraphs: Counter[int] = Counter()  # This many ordinary pages had each.
        self._indexable: Recent[str, None] = Recent(20_000)  # keys
        self._with_content: Recent[str, None] = Recent(20_000)  # templates
        self._subjects: Recent[Template, None] = Recent(20_000)
        self._last_wording: Recent[str, int] = Recent(5000)  # by template
        self._last_links: Recent[str, frozenset[str]] = Recent(200)  # by template

    def has_content(self, template: Template) -> bool:
        return template.text in self._with_content

    def repeats_prose(self, text: str, paragraphs: tuple[int, ...]) -> bool:
        """Return whether much of a text is another page's paragraphs, and none of them is new.

        A paragraph that many pages have is boilerplate, and does not count.
        """
        if self._has_new(paragraphs):
            return False
        lengths = (len(line) for line in text.split("\n") if len(line) > SHORT_TEXT)
        pairs = zip(lengths, paragraphs, strict=False)
        repeated = sum(length for length, one in pairs if self._paragraphs[one] <= _MOST_PAGES)
        return repeated > _SHARE_OF_PROSE * len(text)

    def _has_new(self, paragraphs: tuple[int, ...]) -> bool:
        return not all(one in self._paragraphs for one in paragraphs)

    def from_view(self, sample: Sample, view: View, state: HostState) -> None:
        """Learn from a URL that looks like a view."""
        worth, lack = self._worth_of_view(sample, view)
        tally.count(view.kind, worth, f"{sample.key}, which {lack}", state)
        self._paragraphs.update(dict.fromkeys(sample.paragraphs, 0))

    def from_page(self, sample: Sample, template: Template | None, state: HostState) -> None:
        """Learn from a URL that looks like any other."""
        if len(self._paragraphs) > _MOST_PARAGRAPHS:
            self._paragraphs.clear()
        self._paragraphs.update(() if sample.original else sample.paragraphs)
        if not sample.says_noindex:
            self._indexable[sample.key] = None
        is_answered = sample.status == 200 or sample.is_login_wall
        if template is None or not is_answered or self.has_content(template):
            return
        worth, lack = self._worth_of_page(sample, template)
        if worth is Worth.CONTENT:
            self._with_content[template.text] = None
        if worth.value < 0 and template.subject:
            if template in self._subjects:  # One page's many links show little about a template.
                return
            self._subjects[template] = None
        if worth is not Worth.CONTENT or tally.tally_of(template.text, state).wasted:
            tally.count(template.text, worth, f"{sample.key}, which {lack}", state, clears=True)

    def _worth_of_view(self, sample: Sample, view: View) -> tuple[Worth, str]:
        if sample.new_pages:
            return Worth.MANY_LEADS if sample.new_pages > 2 else Worth.LEADS, ""
        if sample.status is None or sample.status >= 500 or sample.status == 429:
            return Worth.UNCLEAR, ""
        if view.certainty is not Certainty.LIKELY or sample.status != 200:
            return Worth.WASTE, "leads to no new page"
        if sample.says_noindex and (not sample.is_own or sample.parent in self._indexable):
            return Worth.WASTE, "says noindex"
        if sample.original:
            return Worth.WASTE, f"repeats {sample.original}"
        if self._has_new(sample.paragraphs):
            return Worth.NEW_ROWS if view.is_query else Worth.CONTENT, ""
        if not sample.is_html and is_file_name(sample.key):  # It is no page in another format.
            return Worth.CONTENT, ""
        # A page without a new paragraph may still be a table of facts.
        if view.is_query or sample.repeats_prose or sample.lists_views or not sample.is_html:
            return Worth.WASTE, "has no new paragraph and leads to no new page"
        return Worth.UNCLEAR, ""

    def _worth_of_page(self, sample: Sample, template: Template) -> tuple[Worth, str]:
        if sample.is_login_wall:
            return Worth.WASTE if template.subject else Worth.UNCLEAR, "asks for a login"
        is_hidden = sample.says_noindex
        if sample.is_own:  # The owner of a site that says noindex all over still wants its pages.
            is_hidden = is_hidden and bool(template.subject) and sample.parent in self._indexable
        is_copy = sample.original or (template.subject and sample.repeats_prose)
        if not (is_hidden or is_copy):
            return self._worth_of_text(sample, template)
        if sample.new_pages:
            return Worth.MANY_LEADS, ""
        if self._is_list(sample, template):
            return Worth.UNCLEAR, ""
        if is_hidden:
            return Worth.WASTE, "says noindex"
        if sample.original and sample.canonical not in (None, sample.key):
            return Worth.WASTE, f"repeats {sample.original}"
        # The trap rules see to other copies. They are quicker at those with an idle parameter.
        if template.subject and sample.original in (None, sample.parent):
            return Worth.LITTLE, f"repeats {sample.parent}"
        return Worth.UNCLEAR, ""

    def _worth_of_text(self, sample: Sample, template: Template) -> tuple[Worth, str]:
        """Tell content from an empty tab, which reads the same whichever page it belongs to."""
        if sample.wording is None or sample.paragraphs or not template.subject:
            return Worth.CONTENT, ""
        if sample.new_pages:
            return Worth.MANY_LEADS, ""
        before, self._last_wording[template.text] = (
            self._last_wording.get(template.text),
            sample.wording,
        )
        if before is None:
            return Worth.UNCLEAR, ""
        return Worth.WASTE if before == sample.wording else Worth.CONTENT, "says only its own name"

    def _is_list(self, sample: Sample, template: Template) -> bool:
        """Return whether it lists pages. They are known, but those of the next list may not be."""
        before, links = self._last_links.get(template.text), sample.links
        self._last_links[template.text] = links
        return not sample.original and len(links - (before or links)) >= _LINKS_OF_A_LIST
