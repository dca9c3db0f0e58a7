"""Noticing a host's bad spell, and mending what it has spoilt. See policy/politeness/spells.py."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.frontier.origin import Origin
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.failures import Outage, Trouble, trouble_with
from webcrawl.policy.politeness.limiters import after_spell
from webcrawl.policy.politeness.spells import GONE, MOST_RETRIES, Control, Doubt
from webcrawl.policy.revisits.history import History
from webcrawl.policy.traps.evidence import Finding
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.records import Record
from webcrawl.worker.flow.stages import Fetched, Leased, Parsed
from webcrawl.worker.plan import Plan
from webcrawl.worker.trap_learning import TrapLearning

logger = logging.getLogger(__name__)

_ORIGINS_REMEMBERED = 5000
_ANSWERS_REMEMBERED = 8  # These are in the order of their requests, and not of their ends.
_GOOD = (Outcome.STORED, Outcome.CONFIRMED, Outcome.NOINDEX)


class _Answer(NamedTuple):
    """A recent answer, which becomes a doubt if the next one is like it."""

    asked_at: float
    id: int
    key: str
    sign: str
    retry: Callable[[], str | None]


@dataclass(eq=False)
class Spells:
    plan: Plan
    links: LinkQueue
    trap_learning: TrapLearning
    now: Callable[[], float]

    def __post_init__(self) -> None:
        # A user's own spider has errbacks for wrong answers, and must not get a page twice.
        self._is_on = self.plan.tuning.check_spells and not self.plan.manifest.own_spider
        self._latest: Recent[str, list[_Answer]] = Recent(_ORIGINS_REMEMBERED)
        # The trap rules hear of a doubted page only once it is known to be the URL's own.
        self._withheld: Recent[str, dict[int, Finding]] = Recent(_ORIGINS_REMEMBERED)

    def control_for(self, entry: Entry, origin: Origin) -> str | None:
        """Return the control to fetch in the place of an entry, if its origin is in doubt."""
        if not self._is_on or entry.role is Role.ROBOTS:
            return None
        health = origin.health
        if entry.last_try and not health.spell and health.doubts_entry(entry.id):
            self._suspect(origin, entry)
        return spell.control if (spell := health.spell) else None

    def watches(self, page: Leased) -> bool:
        """Return whether the page's answer tells anything about its host."""
        entry = page.entry
        is_content = entry.role not in (Role.ROBOTS, Role.CHECK) and not page.is_outside
        return self._is_on and is_content and entry.is_plain and not page.probe

    def repeats_latest(self, page: Fetched) -> bool:
        """Return whether the origin's last answer for another URL was the same as this."""
        latest, sign = self._latest.get(page.origin.name), page.sign
        is_alike = latest and latest[-1].sign == sign and latest[-1].key != page.entry.key
        return bool(is_alike) and not sign.isdigit()

    def doubt(self, page: Fetched) -> None:
        """Note an answer that is not recorded, because its URL gets another try."""
        page.origin.health.add_doubt(page.entry.id, Doubt(self.now(), page.sign, None))
        if (history := page.entry.own_history) and history.is_live:
            self._add_stored_control(page)

    def observe(self, page: Leased, record: Record, finding: Finding | None) -> None:
        """Weigh the answer of a page that is finished, and pass its finding to the trap rules."""
        origin, is_doubted = page.origin, False
        if isinstance(page, Fetched) and self.watches(page):
            is_doubted = self._weigh(page, record)
        if finding and is_doubted:
            withheld = self._withheld.get(origin.name, {})
            self._withheld[origin.name] = withheld | {page.entry.id: finding}
        elif finding:
            self.trap_learning.learn(finding, origin)
        if self._is_on and isinstance(page, Fetched) and not page.probe:
            spell = origin.health.spell
            if spell and spell.is_certain:  # This answer was on its way when the spell was found.
                self._mend(origin, spell.signs)
            elif not spell and origin.health.has_many_doubts(page.lease.host_pages):
                self._suspect(origin, page.entry)

    def _weigh(self, page: Fetched, record: Record) -> bool:
        """Note the answer as a doubt or as good, and return whether its finding has to wait."""
        entry, health, sign, visit = page.entry, page.origin.health, page.sign, record.visit
        # A script's request may hold tokens, and is made again by its page.
        is_repeatable = not entry.request
        retry = (
            partial(_retry, entry, visit.time, visit.history) if visit and is_repeatable else _never
        )
        is_error = page.exchange.head.status >= 400
        if entry.role is not Role.PAGE and (not is_error or sign in GONE):
            return False
        # An origin that is busy or silent has an outage, which the retries see to.
        is_outage = trouble_with(page.exchange.head.status) in (Trouble.BUSY, Trouble.SILENT)
        # A login wall does not pass with time, and has a warning of its own.
        is_unread = isinstance(page, Parsed) and page.reading.trouble  # Their sources are alike.
        if is_outage or is_unread or page.is_login_wall or (visit is None and not is_error):
            return False
        is_repeat, latest = self.repeats_latest(page), self._latest.get(page.origin.name, [])
        if is_repeat:
            health.add_doubt(latest[-1].id, Doubt(self.now(), sign, latest[-1].retry()))
        answers = [*latest, _Answer(page.exchange.started_at, entry.id, entry.key, sign, retry)]
        self._latest[page.origin.name] = sorted(answers, key=itemgetter(0))[-_ANSWERS_REMEMBERED:]
        if is_error or is_repeat or (isinstance(page, Parsed) and page.is_notice):
            health.add_doubt(entry.id, Doubt(self.now(), sign, retry()))
            return not health.is_vouched(sign)
        # Every URL of a site that is out of order may redirect to one page that is not.
        if visit and visit.outcome in _GOOD and not entry.chain and not health.spell:
            self._trust(page.origin, before=page.leased_at)
            health.stop_vouching(GONE)  # A later run of these may be a spell.
            is_due = page.lease.host_pages.bit_count() <= 1 or not health.controls
            if is_due and isinstance(page, Parsed) and page.is_html and not page.view:
                health.add_control(Control(entry.url, sign))
        return False

    def _add_stored_control(self, page: Fetched) -> None:
        """Take a stored page as a control if there are too few, as in a job of format 1."""
        health = page.origin.health
        if len(health.controls) < 2 and all(c.url != page.entry.url for c in health.controls):
            health.add_control(Control(page.entry.url, ""))

    def _suspect(self, origin: Origin, entry: Entry) -> None:
        health = origin.health
        rules, home = origin.rules(self.now()), f"{origin.name}/"
        health.suspect(origin.probe_url, home if rules and rules.allow(home) else None)
        if (spell := health.spell) is None or spell.controls == [entry.url]:
            health.spell = None  # A page cannot be its own control.
            self._trust(origin, before=math.inf)
        else:
            # A control takes the place of an entry, and there may be no other. This one fetches
            # nothing itself, since robots.txt is no page.
            self.links.offer(Entry.of(origin.robots_url, depth=1).retried(self.now(), None))

    def control_passed(self, page: Fetched) -> None:
        health = page.origin.health
        if (spell := health.spell) and not spell.is_certain and (sample := health.sample()):
            health.spell = spell._replace(sample=sample)
        elif spell:
            self.conclude(page, was_spell=spell.is_certain)

    def conclude(self, page: Fetched, *, was_spell: bool) -> None:
        """End a spell or the suspicion of one, now that the origin answers well."""
        origin, health = page.origin, page.origin.health
        if not (spell := health.spell):
            return
        if was_spell:
            logger.info("%s answers well again.", origin.name)
            self._mend(origin, spell.signs)
            origin.limit = after_spell(origin.limit, page.options.delay, self.plan.tuning.back_off)
        else:
            health.drop_controls(spell.controls[: spell.failures])
            health.vouch(spell.signs)
            self._trust(origin, before=math.inf)
        health.spell = None
        origin.recover()

    def control_failed(self, page: Fetched, answer: str) -> None:
        origin, health = page.origin, page.origin.health
        if not (spell := health.spell):
            return
        health.spell = spell = spell._replace(failures=spell.failures + 1)
        if spell.is_certain:
            self._mend(origin, spell.signs)
            detail = f"{page.probe}, which was good, now gives {answer}"
            origin.fail(Outage.of(page.leased_at, self.now(), Reason.BAD_SPELL, detail))

    def _trust(self, origin: Origin, before: float) -> None:
        origin.health.clear_doubts(before)
        withheld = self._withheld.get(origin.name, {})
        for id_ in [id_ for id_ in withheld if not origin.health.doubts_entry(id_)]:
            self.trap_learning.learn(withheld.pop(id_), origin)

    def _mend(self, origin: Origin, signs: list[str]) -> None:
        """Queue the URLs that were recorded during a spell again, and learn nothing from them."""
        self._withheld.pop(origin.name, None)
        retries = [doubt.retry for doubt in origin.health.clear_doubts(before=math.inf)]
        retries += [one.retry() for one in self._latest.pop(origin.name, ()) if one.sign in signs]
        for payload in filter(None, retries):
            self.links.offer(Entry.decode(payload))


def _retry(entry: Entry, after: float, history: History | None) -> str | None:
    return entry.retried(after, history).encode() if entry.retries < MOST_RETRIES else None


def _never() -> None:
    return None
