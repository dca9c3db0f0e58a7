"""The conversion of an order's scores to the frontier's priorities, where the lowest is first."""

import math
import traceback
from collections.abc import Sequence
from dataclasses import replace

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import RESOURCES, Reason, Role
from webcrawl.frontier.contract import BACKGROUND, How, Move, Parked, Queued
from webcrawl.orders import Backlinks, BreadthFirst, Lead, Order, PageRank, weight_of
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.view import Certainty

LAST = 2**50  # This is the priority of the lowest score.
SEED_SCORE = 1.0

_ROBOTS = -BACKGROUND
_REDIRECT = -(2**52)
_SEED = -(2**51)
_VIEW = 2**51
_DEMOTION = 2**52
_BOOST_STEP = 2**20


class Ordering:
    def __init__(
        self,
        order: Order | None = None,
        *,
        demotes: bool = False,
        few_seeds: bool = False,
        views_last: bool = False,
    ) -> None:
        """Set up an order. With `few_seeds`, their links are movable, for a sitemap to rank."""
        self.order = order or BreadthFirst()
        self.demotes = demotes
        self.moves = self.order.moves or demotes
        self.host_weight = self.order.host_weight
        # If this is true, a host's next URL is not chosen until its last page's links are queued.
        self.links_overtake = self.order.links_overtake or demotes
        # If this is true, the scores are computed anew from all links as the crawl grows.
        self.keeps_links = isinstance(self.order, PageRank) or type(self.order) is Backlinks
        self._starts_lead = self.order.moves or bool(self.host_weight)
        self._goes_by_depth = type(self.order) is BreadthFirst  # Most links then need no `Lead`.
        self._few_seeds = few_seeds
        self._views_last = views_last

    def queued(self, entry: Entry) -> Queued:
        band = self._band(entry)
        is_seeds_link = self._few_seeds and entry.depth == 1 and not entry.listings
        movable = band is None and (self.moves or (is_seeds_link and not entry.request))
        return Queued(entry.id, entry.host, self.priority(entry), entry.encode(), movable)

    def priority(self, entry: Entry) -> float:
        if (band := self._band(entry)) is not None:
            return band
        if entry.score is not None:
            return _boosted(entry) - entry.score
        if self.order.adds_up:
            return _boosted(entry)
        if self._goes_by_depth and not (entry.nesting or entry.boost):
            return float(entry.depth)
        named_by_robots = 1.0 if entry.nesting == 1 else None
        lead = Lead(entry.url, entry.depth, page=entry.parent, sitemap_priority=named_by_robots)
        if entry.features:
            lead = lead._replace(promise=Classifier().promise(entry.features))
        return _boosted(entry) - self.score(lead)

    def _band(self, entry: Entry) -> float | None:
        """Return the fixed priority of an entry that no order ranks, or None for any other.

        A redirect is followed at once, as a browser would follow it.
        """
        if entry.role is Role.ROBOTS:
            return _ROBOTS
        # The deepest go first, so a suspected trap that has an end soon shows it.
        if entry.demotions:
            return _DEMOTION - entry.depth
        if entry.role in RESOURCES:  # As background fetches, these go on after max_pages.
            return BACKGROUND
        if entry.chain:
            return _REDIRECT
        if entry.history:
            return BACKGROUND
        if entry.example or (self._starts_lead and is_start(entry)):
            return _SEED + entry.depth + _boosted(entry) - bool(entry.example)
        views = views_in(entry.key) if self._views_last and entry.role is Role.PAGE else ()
        if (
            views
            and entry.depth
            and not (entry.listings and views[0].certainty is Certainty.LIKELY)
        ):
            # The less sure ones go first, since they may be pages.
            return _VIEW + entry.depth - views[0].certainty.value * _BOOST_STEP
        return None

    def leased(self, entry: Entry, priority: float | None) -> Entry:
        """Return the entry with the score that it had reached when it was leased."""
        if self.order.adds_up and entry.score is None and is_start(entry):
            return replace(entry, score=SEED_SCORE)
        if priority is None or (entry.score is None and not self.moves):
            return entry
        return replace(entry, score=_boosted(entry) - priority)

    def score_links(
        self, page: Entry, links: Sequence[Found], *, suspect: bool = False, host_pages: int = 1
    ) -> tuple[list[Found], list[Move]]:
        """Return a page's links as they are queued if new, and the moves for all of them."""
        if self.order.adds_up:  # Each link is queued with no score, so that its move counts once.
            gains = (
                () if suspect else zip(links, self._scores(page, links, host_pages), strict=True)
            )
            return list(links), [_move(found.entry, How.BY, gain) for found, gain in gains]
        scores = [-LAST] * len(links) if suspect else self._scores(page, links, host_pages)
        scored, moves, how = [], [], How.UP_TO if self.moves else How.TO
        for found, score in zip(links, scores, strict=True):
            if self.moves or found.sitemap_priority not in (None, 0.5):
                moves.append(_move(found.entry, how, score))
                found = found._replace(entry=replace(found.entry, score=score))
            scored.append(found)
        return scored, moves

    def _scores(self, page: Entry, links: Sequence[Found], host_pages: int) -> Sequence[float]:
        total = sum(weight_of(found.sitemap_priority) for found in links)
        leads = (
            Lead(
                url=found.entry.url,
                depth=found.entry.depth,
                text=found.text,
                page=page.url,
                page_score=page.score or 0.0,
                share=weight_of(found.sitemap_priority) / total,
                sitemap_priority=found.sitemap_priority,
                promise=found.promise,
                host_pages=host_pages,
            )
            for found in links
        )
        return list(map(self.score, leads))

    def move_for_redirect(self, source: Entry, target: Entry) -> Move:
        """Return the move that passes a redirect's score to a target that is already queued."""
        how = How.BY if self.order.adds_up else How.UP_TO
        return Move(target.id, target.host, how, -(source.score or 0))

    def score(self, lead: Lead) -> float:
        try:
            score = float(self.order.score(lead))
            if math.isnan(score):
                raise ValueError("its score is not a number")
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise UserError(
                f"The order {type(self.order).__name__} failed on {lead.url}: {error!r}, in "
                f"{place.filename}, line {place.lineno}. Nothing is lost: mend it, and try again."
            ) from error
        return max(min(score, LAST), -LAST)


def is_start(entry: Entry) -> bool:
    """Return whether an entry is a seed, or a sitemap that robots.txt names."""
    return entry.depth == 0 or (entry.nesting == 1 and entry.role is Role.SITEMAP)


def _move(entry: Entry, how: How, score: float) -> Move:
    return Move(entry.id, entry.host, how, -score, entry.remark if entry.features else "")


def _boosted(entry: Entry) -> int:
    return entry.boost and -max(-_BOOST_STEP, min(entry.boost, _BOOST_STEP)) * _BOOST_STEP


def parked(entry: Entry, reason: Reason) -> Parked:
    rank = entry.depth + entry.detours * 2**20 + (bool(entry.nofollow) + bool(entry.cue)) * 2**30
    return Parked(entry.id, entry.host, reason, entry.encode(), rank)
