"""The learnt trap rules, applied to each URL when its turn comes."""

from dataclasses import replace

from scrapy import Request

from webcrawl.addon import Component
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.middlewares.base import leased, refusal
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps import mirrors
from webcrawl.policy.traps.patterns import verdict_on
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import target_of
from webcrawl.worker.ticket import Ticket

_WAITS_FOR_A_TWIN = 8


class TrapMiddleware(Component):
    @leased
    async def process_request(self, ticket: Ticket, request: Request) -> Request | None:
        entry = ticket.entry
        if entry.role is not Role.PAGE or (entry.is_seed and (entry.chain or not entry.parent)):
            return None
        if entry.own_history or self.worker.plan.admission.is_no_trap(entry.url):
            return None
        page = Address.of(entry.key)
        self._check_alias(ticket, page)
        if ticket.is_open:
            self._check_pattern(ticket, page)
        if ticket.is_open:
            await self._check_mirror(ticket)
        return None if ticket.is_open else request

    def _check_alias(self, ticket: Ticket, page: Address) -> None:
        """Refuse an alias, and offer it under its page's name, which the frontier takes once."""
        entry = ticket.entry
        if entry.alias_of or entry.chain:  # a site may redirect to add its session's id
            return
        if alias := self.worker.learning.aliases.alias(page, ticket.origin.host):
            if not alias.is_known:
                ticket.offers.append(replace(entry, alias_of=alias.stands_for, demotions=0))
                self.worker.offer(ticket.offers[0])
            if alias.is_session or entry.demotions:
                raise refusal(ticket, Reason.ALIAS, alias.evidence)
            ticket.defer(replace(entry, demotions=1), 0)  # until the spot checks are in

    def _check_pattern(self, ticket: Ticket, page: Address) -> None:
        entry = ticket.entry
        parent = Address.of(canonical_key(entry.parent)) if entry.parent else None
        verdict = verdict_on(page, parent, ticket.origin.host)
        if verdict and not entry.demotions and not entry.chain:
            ticket.defer(replace(entry, demotions=1), 0)
        elif verdict and verdict.stopped:
            raise refusal(ticket, Reason.TRAP, verdict.evidence)

    async def _check_mirror(self, ticket: Ticket) -> None:
        """A mirror's page is refused only once its twin is safe, so it waits a while for that."""
        entry, note = ticket.entry, ticket.origin.host.read(mirrors.NOTE + ticket.origin.name)
        if not note:
            return
        mirror = mirrors.Mirror(*note)
        twin = Entry.of(
            mirror.of + target_of(entry.url),
            depth=entry.depth,
            parent=entry.parent,
            root=entry.root,
        )
        if twin.key in entry.chain or self.worker.plan.admission.refusal(twin):
            return
        outcome = await self.worker.outcome_of(twin.key)
        if outcome in (Outcome.STORED, Outcome.DUPLICATE, Outcome.NOINDEX):
            raise refusal(ticket, Reason.MIRROR, mirror.evidence)
        if outcome is None and entry.demotions < _WAITS_FOR_A_TWIN:
            self.worker.offer(twin)
            wait = (ticket.delay + 0.1) * 2**entry.demotions
            ticket.defer(replace(entry, demotions=entry.demotions + 1), wait)
