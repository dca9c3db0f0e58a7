"""The trap rules that a crawl has learnt, applied to each URL when its turn comes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy import Request

from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.middlewares.base import BeforeFetch, Step, Steps
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps import mirrors
from webcrawl.policy.traps.patterns import verdict_on
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import target_of
from webcrawl.worker.flow.decisions import Defer, Refuse
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.plan import Plan
from webcrawl.worker.trap_learning import TrapLearning

_WAITS_FOR_A_TWIN = 8


@dataclass(eq=False)
class TrapMiddleware(BeforeFetch):
    plan: Plan
    trap_learning: TrapLearning
    links: LinkQueue
    lookups: Lookups
    delay_at: Callable[[str], float]

    def before_fetch(self, page: Leased, request: Request) -> Steps:
        entry = page.entry
        if entry.role is not Role.PAGE or (entry.is_seed and (entry.chain or not entry.parent)):
            return None
        if entry.own_history or self.plan.admission.is_no_trap(entry.url):
            return None
        address = Address.of(entry.key)
        if decision := self._as_alias(page, address) or self._by_pattern(page, address):
            return decision
        mirror = page.origin.host.read(mirrors.STATE_KEY + page.origin.name)
        return self._on_mirror(entry, mirrors.Mirror(*mirror)) if mirror else None

    def _as_alias(self, page: Leased, address: Address) -> Step:
        """Refuse an alias, and offer it under its page's name, which the frontier takes once."""
        entry, stand_in = page.entry, None
        if entry.alias_of or entry.chain:  # A site may redirect in order to add a session id.
            return None
        if not (alias := self.trap_learning.aliases.alias(address, page.origin.host)):
            return None
        if not alias.is_known:
            self.links.offer(stand_in := replace(entry, alias_of=alias.stands_for, demotions=0))
        if alias.is_session or entry.demotions:
            return Refuse(Reason.ALIAS, alias.evidence, stand_in)
        return Defer(replace(entry, demotions=1))  # It waits until the spot checks are in.

    def _by_pattern(self, page: Leased, address: Address) -> Step:
        entry = page.entry
        parent = Address.of(canonical_key(entry.parent)) if entry.parent else None
        verdict = verdict_on(address, parent, page.origin.host)
        if verdict and not entry.demotions and not entry.chain:
            return Defer(replace(entry, demotions=1))
        return Refuse(Reason.TRAP, verdict.evidence) if verdict and verdict.stopped else None

    async def _on_mirror(self, entry: Entry, mirror: mirrors.Mirror) -> Step:
        """Refuse a mirror's page only once its twin is stored, and wait a while for that."""
        url = mirror.of + target_of(entry.url)
        twin = Entry.of(url, depth=entry.depth, parent=entry.parent, root=entry.root)
        if twin.key in entry.chain or self.plan.admission.refusal(twin):
            return None
        outcome = await self.lookups.outcome_of(twin.key)
        if outcome in (Outcome.STORED, Outcome.DUPLICATE, Outcome.NOINDEX):
            return Refuse(Reason.MIRROR, mirror.evidence)
        if outcome or entry.demotions >= _WAITS_FOR_A_TWIN:
            return None
        self.links.offer(twin)
        wait = (self.delay_at(entry.host) + 0.1) * 2**entry.demotions
        return Defer(replace(entry, demotions=entry.demotions + 1), wait)
