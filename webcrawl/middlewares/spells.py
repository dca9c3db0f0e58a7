"""Bad spells: an answer that may be the host's and not the page's is checked before it counts."""

from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.http import Response

from webcrawl.core.outcomes import Role
from webcrawl.documents.model import Document
from webcrawl.documents.notices import LONGEST_NOTICE
from webcrawl.fetch.messages import NotNowError
from webcrawl.middlewares.base import AfterFetch, AfterParse, BeforeFetch, Step, Steps
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.spells import GONE
from webcrawl.repository.catalogue import Row
from webcrawl.repository.links import unpack_links
from webcrawl.worker.flow.decisions import Defer, Keep, PutBack
from webcrawl.worker.flow.spells import Spells
from webcrawl.worker.flow.stages import Fetched, Leased, Parsed
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.parsing.parser import Parser
from webcrawl.worker.subresources import Subresources

_POLL = 0.02


@dataclass(eq=False)
class SpellMiddleware(BeforeFetch, AfterFetch):
    """Judges controls, and errors. It comes before the retries, which a spell must not use up."""

    spells: Spells
    parser: Parser
    subresources: Subresources
    lookups: Lookups

    def __post_init__(self) -> None:
        self._reading: set[str] = set()  # The controls of these origins are being parsed.

    def before_fetch(self, page: Leased, request: Request) -> PutBack | None:
        return PutBack(_POLL) if page.is_control and page.origin.name in self._reading else None

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Steps:
        if page.is_control:
            return self._judge_control(page)
        if page.is_success or not self.spells.watches(page) or self.subresources.awaits(page.lease):
            return None
        health, history = page.origin.health, page.entry.own_history
        if _is_spoilt(page):
            return PutBack()
        is_moved_with_others = response.status in (301, 308) and self.spells.repeats_latest(page)
        if history and history.is_live and (page.sign in GONE or is_moved_with_others):
            return _second_try(page, self.spells)
        is_refused = response.status == 403 and not health.is_vouched(page.sign)
        return _second_try(page, self.spells) if is_refused else None

    async def _judge_control(self, page: Fetched) -> PutBack:
        exchange, spell = page.exchange, page.origin.health.spell
        wrong = f"HTTP {exchange.head.status}" if exchange.head.status >= 400 else None
        if (
            spell
            and page.probe != spell.control
            and (spell.sample or page.probe not in spell.controls)
        ):
            return PutBack()  # It was asked for an earlier step.
        if page.is_success:
            self._reading.add(page.origin.name)
            try:
                entry = Entry.of(exchange.url, depth=1)
                page = page.parsed(await self.parser.parse(entry, exchange.head, exchange.body))
                old, new = await self.lookups.stored_version(entry.key), page.reading.document
                if old and len(new.text) < LONGEST_NOTICE and _shrank(new, old):
                    wrong = "a short page with another title"
            except NotNowError:
                return PutBack()
            finally:
                self._reading.discard(page.origin.name)
        if isinstance(page, Parsed) and page.is_notice:
            wrong = "a notice"
        if not wrong and spell and page.sign in spell.signs:
            wrong = "the same answer as other pages"
        if spell and spell.sample:
            self.spells.conclude(page, was_spell=page.sign not in spell.signs)
        elif wrong:
            self.spells.control_failed(page, wrong)
        else:
            self.spells.control_passed(page)
        return PutBack()


@dataclass(eq=False)
class NoticeMiddleware(AfterParse):
    """Judges the answers that claim to be pages, and marks the challenges among all answers."""

    spells: Spells
    lookups: Lookups

    def after_parse(self, page: Parsed, response: Response) -> Steps:
        if page.entry.role is not Role.PAGE:
            return None
        if page.is_login_wall or not (page.is_success and self.spells.watches(page)):
            return _unless_challenge(page)
        health, history, version = page.origin.health, page.entry.own_history, page.reading.version
        if _is_spoilt(page):
            return PutBack()
        is_source = page.options.render == "always" or page.may_be_built
        if history and history.is_live and version and version.changed and not is_source:
            return self._before_replacing(page)
        is_doubted = page.is_notice and not health.is_vouched(page.sign)
        return (is_doubted and _second_try(page, self.spells)) or _unless_challenge(page)

    async def _before_replacing(self, page: Parsed) -> Step:
        is_doubted, new = page.is_notice or self.spells.repeats_latest(page), page.reading.document
        if not is_doubted:
            old = await self.lookups.stored_version(page.entry.key)  # Another worker may hold it.
            is_doubted = _shrank(new, old) if old else len(new.text) < LONGEST_NOTICE
        return (is_doubted and _second_try(page, self.spells)) or _unless_challenge(page)


def _shrank(new: Document, old: Row) -> bool:
    """Return whether a page has lost its title, and most of its text or of its links."""
    if old["title"] and old["title"] == new.title:
        return False
    links = {link.url for link in unpack_links(old["links"] or "[]", old["key"])}
    kept = links.intersection(link.url for link in new.links)
    return len(new.main_text) < len(old["text"] or "") / 2 or len(kept) < len(links) / 2


def _is_spoilt(page: Fetched) -> bool:
    """Return whether an answer belongs to a spell. For a stored page, a suspicion is enough."""
    spell = page.origin.health.spell
    if not (spell and (spell.is_certain or page.entry.own_history)):
        return False
    return page.exchange.head.status >= 400 or page.sign in spell.signs


def _second_try(page: Fetched, spells: Spells) -> Defer | None:
    """Send the URL to the back of its queue, once. The host must answer well before it is asked."""
    if page.entry.last_try:
        return None
    spells.doubt(page)
    return Defer(replace(page.entry, last_try=True))


def _unless_challenge(page: Parsed) -> Keep | None:
    return Keep(page.visit()) if page.is_challenge else None
