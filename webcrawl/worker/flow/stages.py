"""The stages of a page: leased, fetched and parsed.

Each stage is a frozen value that holds all that the one before it held. A middleware takes one and
returns the next, or a decision.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from webcrawl.core.containers import with_changes
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.documents.directives import Directives, from_headers
from webcrawl.documents.logins import is_login_url
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.documents.notices import announces_challenge
from webcrawl.fetch.cookies import Cookie
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.contract import Lease
from webcrawl.frontier.origin import Origin, crawl_delay
from webcrawl.options.arguments import Options
from webcrawl.policy.admission import type_wanted
from webcrawl.policy.duplicates.index import Original, Verdict
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.spells import sign_of_redirect
from webcrawl.policy.rendering.learning import Trials
from webcrawl.policy.sessions import WALLS, sign_in_head
from webcrawl.policy.traps.mirrors import url_rank
from webcrawl.policy.views.view import Certainty, View
from webcrawl.repository.page import metadata_of
from webcrawl.repository.visit import NEEDS_SCRIPTS, SOFT_404, WANTS_LOGIN, Visit
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.routes import has_route
from webcrawl.worker.ordering.scoring import LinkSource, ScoredLinks
from webcrawl.worker.parsing.messages import Reading

NOTHING_READ = Reading(Document())
# These values clear the fields of a visit that hold the page's content.
NO_CONTENT: dict[str, Any] = dict.fromkeys(
    (
        "title",
        "text",
        "markup",
        "markdown",
        "exchange",
        "relevance",
        "on_topic",
        "metadata",
        "fields",
    )
)


@dataclass(frozen=True, kw_only=True)
class Leased:
    """A URL that the frontier has handed to this worker."""

    lease: Lease
    entry: Entry
    origin: Origin
    options: Options  # These are the options for its host.
    leased_at: float  # This is by the store's clock.
    is_own: bool  # The user owns the host, so robots rules are recorded and not obeyed.
    is_seeded: bool  # One of the seeds is on the same origin.
    is_outside: bool  # It is an asset or a checked link on a site that is not crawled.
    probe: str | None  # If set, this URL that has worked is fetched instead, to test the origin.
    is_control: bool = False  # The probe tests for a bad spell, and so its body is read too.
    waived_rule: Reason | None = None  # It was not obeyed, because the host is the user's.
    session: int = 0  # If set, this is the number of the login whose cookies it is asked with.
    view: View | None = None  # It is taken for this view of a known page, and is being tried.
    spot_check: str | None = None  # It is fetched to test the rule against this template.

    @property
    def size(self) -> int:
        """The number of bytes that count against the crawl's budget."""
        return 0

    @property
    def crawl_delay(self) -> float:
        """The Crawl-delay that is obeyed, which on the user's own host is none."""
        return 0.0 if self.is_own else crawl_delay(self.origin.host)

    def fetched(self, exchange: Exchange) -> "Fetched":
        leased = {name: getattr(self, name) for name in _OF_LEASED}
        return Fetched(**leased, exchange=exchange)

    def visit(self) -> Visit:
        """Return what the repository would keep if the page went no further."""
        return Visit(self.entry, time.time(), Outcome.FAILED, Reason.INTERNAL_ERROR)

    def link_source(self) -> LinkSource:
        """Return what the crawl's order needs in order to score the page's links."""
        return LinkSource(self.entry, NOTHING_READ.document)


@dataclass(frozen=True, kw_only=True)
class Fetched(Leased):
    """A URL with its response, as that came over the wire."""

    exchange: Exchange
    cookies: Sequence[Cookie] = ()  # If it may be rendered, its host had these at the time.
    gained_cookie: bool = False  # The response set a cookie that is new.
    missed_cookie: bool = False  # Another response set one while this request was under way.

    @property
    def size(self) -> int:
        return len(self.exchange.body)

    @property
    def is_success(self) -> bool:
        return 200 <= self.exchange.head.status < 300

    @property
    def sign(self) -> str:
        """What it has in common with the other answers of a bad spell."""
        head = self.exchange.head
        return sign_of_redirect(head.location) if head.location else str(head.status)

    @property
    def is_login_wall(self) -> bool:
        """Whether the site asks for a login in the place of the page."""
        return sign_in_head(self.entry.url, self.exchange.head) in WALLS

    @property
    def _detail(self) -> str | None:
        return WANTS_LOGIN if self.is_login_wall else None

    def parsed(self, reading: Reading) -> "Parsed":
        return Parsed(**vars(self), reading=reading)

    def visit(self) -> Visit:
        return self._visit(NOTHING_READ)

    def _visit(self, reading: Reading) -> Visit:
        exchange, document = self.exchange, reading.document
        is_check = self.entry.role is Role.CHECK
        remark = exchange.cut_by or reading.flaw or document.flaw or self.waived_rule
        return Visit(
            self.entry,
            exchange.started_at,
            Outcome.STORED if self.is_success else Outcome.HTTP_ERROR,
            None if is_check else remark,
            detail=self._detail,
            status=exchange.head.status,
            content_type=document.media_type or exchange.head.media_type,
            canonical=document.canonical,
            title=document.title or None,
            text=document.main_text or None,
            markdown=document.content and document.content.markdown,
            links=document.links,
            listings=document.listings,
            relevance=reading.relevance,
            on_topic=reading.on_topic,
            suspect=reading.suspect,
            language=document.language,
            markup=document.markup,
            screenshot=reading.screenshot,
            metadata=metadata_of(document),
            exchange=None if is_check else exchange,
        )


@dataclass(frozen=True, kw_only=True)
class Parsed(Fetched):
    """A response with the document in it. An error page has an empty document."""

    reading: Reading
    restrictions: Directives = Directives.ALL  # These are the robots directives that are obeyed.
    scored: ScoredLinks | None = None  # Links are scored only if the crawl's order needs it.
    verdict: Verdict | None = None  # This is what the duplicate index said about the page.
    new_pages: int = 0  # A page that may be a view links to this many that were not known.
    fields: dict[str, Any] | None = None  # The spider's `extract` returned these.

    @property
    def sign(self) -> str:
        return self.reading.sign or super().sign

    @property
    def is_html(self) -> bool:
        return self.reading.document.media_type in HTML_TYPES

    @property
    def is_challenge(self) -> bool:
        """Whether a test for human visitors has come in the place of the page."""
        return self.reading.is_challenge or announces_challenge(self.exchange.head.fields)

    @property
    def is_notice(self) -> bool:
        """Whether it is worded like something that a site shows in the place of every page."""
        return self.reading.is_notice or self.is_challenge

    @property
    def may_be_built(self) -> bool:
        """Whether `render=auto` expects scripts to add to what its source shows."""
        scripting = self.reading.scripting
        has_gained = scripting is not None and Trials(self.origin.host, scripting).has_gained
        return has_gained or has_route(self.entry.url)

    @property
    def is_wanted(self) -> bool:
        """Whether its type was asked for. The links of an unwanted page are still followed."""
        is_page = self.entry.role is Role.PAGE and self.is_success
        return not is_page or type_wanted(self.options.types, self.reading.document.media_type)

    @property
    def is_indexable(self) -> bool:
        """Whether it is a page whose content may be kept, and so becomes an item."""
        is_page = self.entry.role is Role.PAGE and self.is_success
        is_wanted = self.is_wanted and not (self.is_sure_view or self.reading.is_unbuilt)
        return is_page and is_wanted and Directives.NOINDEX not in self.restrictions

    @property
    def is_sure_view(self) -> bool:
        """Whether it is a view that was fetched only for its links."""
        is_page = self.entry.role is Role.PAGE and self.is_success
        return is_page and self.view is not None and self.view.certainty is not Certainty.LIKELY

    @property
    def is_login_wall(self) -> bool:
        if not self.reading.document.is_login_wall:
            return super().is_login_wall
        return not is_login_url(self.entry.url)  # A login page is no wall at its own URL.

    @property
    def _detail(self) -> str | None:
        content = self.reading.content_fingerprint
        is_missing = content and content.not_found is not None and self.says_noindex
        if self.reading.is_empty_shell and not self.reading.is_rendered:
            return NEEDS_SCRIPTS
        return super()._detail or self.reading.trouble or (SOFT_404 if is_missing else None)

    @property
    def directives(self) -> Directives:
        """What its meta tags and headers tell robots, be that obeyed or not."""
        in_headers = from_headers(self.exchange.head.all("x-robots-tag"))
        return self.reading.document.directives | in_headers

    @property
    def says_noindex(self) -> bool:
        return Directives.NOINDEX in self.directives

    @property
    def rank(self) -> int:
        """How much the site prefers this URL to other URLs for the same page."""
        return url_rank(
            self.entry.key,
            canonical=self.reading.document.canonical,
            preferred_host=self.origin.preferred_host,
            is_seeded=self.is_seeded,
            says_noindex=self.says_noindex,
        )

    def as_original(self) -> Original | None:
        """Return the page as the index would file it. A part must not stand for the whole."""
        entry, reading = self.entry, self.reading
        if reading.signature is None or reading.flaw or self.exchange.cut_by or not entry.is_plain:
            return None
        if entry.own_history and reading.document.is_login_wall:  # It will not replace the page.
            return None
        canonical = reading.document.canonical
        return Original(fingerprint(entry.key), entry.url, reading.signature, self.rank, canonical)

    def visit(self) -> Visit:
        visit = _within(self._visit(self.reading), self.restrictions)
        if self.is_challenge and self.entry.role is Role.PAGE:  # It is archived, but is no page.
            outcome = Outcome.FAILED if self.is_success else Outcome.HTTP_ERROR
            visit = with_changes(
                with_changes(visit, **NO_CONTENT), exchange=visit.exchange, links=(), detail=None
            )
            return with_changes(visit, outcome=outcome, reason=Reason.BOT_CHALLENGE)
        if self.reading.is_unbuilt:
            visit = with_changes(with_changes(visit, **NO_CONTENT), exchange=visit.exchange)
            return with_changes(visit, outcome=Outcome.FAILED, reason=Reason.RENDER_FAILED)
        visit = with_changes(visit, fields=self.fields) if self.fields else visit
        return _with_verdict(visit, self.verdict) if self.verdict else visit

    def link_source(self) -> LinkSource:
        document, score = self.reading.document, self.reading.topic_score
        is_suspect, pages = (
            bool(self.reading.suspect),
            self.lease.host_pages + self.lease.host_leases,
        )
        return LinkSource(self.entry, document, self.restrictions, score, is_suspect, pages + 1)


_OF_LEASED = tuple(Leased.__annotations__)


def _within(visit: Visit, restrictions: Directives) -> Visit:
    """Return the visit without what the page does not allow to be kept."""
    if not restrictions:
        return visit
    visit = with_changes(visit, nofollow=Directives.NOFOLLOW in restrictions)
    if visit.outcome is Outcome.HTTP_ERROR:
        is_secret = restrictions & (Directives.NOINDEX | Directives.NOARCHIVE)
        return with_changes(visit, exchange=None) if is_secret else visit
    if Directives.NOINDEX in restrictions:
        links = tuple(dict.fromkeys(link._replace(text="") for link in visit.links))
        visit = with_changes(visit, links=links, **NO_CONTENT)
        return with_changes(visit, outcome=Outcome.NOINDEX, reason=Reason.NOINDEX)
    if Directives.NOARCHIVE in restrictions:
        return with_changes(visit, reason=Reason.NOARCHIVE, exchange=None, markup=None)
    return visit


def _with_verdict(visit: Visit, verdict: Verdict) -> Visit:
    page, match = verdict
    if match is None:
        return with_changes(visit, original=page)
    visit = with_changes(visit, original=page, similarity=match.similarity)
    if match.displaced:
        return with_changes(visit, supersedes=match.original.key)
    reason = Reason.EXACT_COPY if match.exact else Reason.NEAR_DUPLICATE
    return with_changes(
        visit, outcome=Outcome.DUPLICATE, reason=reason, duplicate_of=match.original.url
    )
