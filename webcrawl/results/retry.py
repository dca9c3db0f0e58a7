"""Queueing what has failed, so that the next resume fetches it again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from webcrawl.core.errors import UserError, suggestion
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.frontier import controls
from webcrawl.frontier.contract import Store
from webcrawl.options import values
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.log import retry_of
from webcrawl.results.controls import parsed
from webcrawl.results.losses import Loss, losses

_NAMES = {str(name) for name in (*Loss, Outcome.FAILED, Outcome.HTTP_ERROR, *Reason)}
_STATUS = re.compile(r"[1-5](\d\d|xx)")


@dataclass(frozen=True)
class Selection:
    """A URL is selected if it has one of the reasons, one of the statuses, and the pattern."""

    reasons: Sequence[str] = ()
    statuses: Sequence[str] = ()
    pattern: str | None = None

    @classmethod
    def of(
        cls, reasons: Sequence[str], statuses: Sequence[str], pattern: str | None
    ) -> "Selection":
        """Check what the user typed. Each reason or status may be a list with commas."""
        reasons, statuses = _split(reasons), _split(statuses)
        for name in reasons:
            if name not in _NAMES:
                raise UserError(f"There is no reason called {name!r}. {suggestion(name, _NAMES)}")
        for status in statuses:
            if not _STATUS.fullmatch(status):
                raise UserError(f"{status!r} is no HTTP status. Give one such as 403, or 5xx.")
        return cls(reasons, statuses, None if pattern is None else parsed(pattern, values.pattern))

    def has(self, loss: Loss, visit: Row) -> bool:
        status = str(visit["status"])
        if self.reasons:
            is_named = not {loss, visit["outcome"], visit["reason"]}.isdisjoint(self.reasons)
        else:
            is_named = loss is not Loss.EMPTY_SHELLS  # It would be as empty without `render`.
        has_status = (
            not self.statuses or status in self.statuses or f"{status[0]}xx" in self.statuses
        )
        return is_named and has_status and bool(re.search(self.pattern or "", visit["url"]))


def queue_again(catalogue: Catalogue, store: Store, selection: Selection) -> int:
    """Queue the selected losses, and count them. A second call before a resume adds nothing."""
    selected = (visit for loss, visit in losses(catalogue, store) if selection.has(loss, visit))
    entries = (retry_of(catalogue.visit(visit["id"])) for visit in selected)
    payloads = [entry.encode() for entry in entries if entry]
    controls.add_retries(store, payloads)
    return len(payloads)


def _split(given: Sequence[str]) -> list[str]:
    return [word for one in given for word in one.lower().replace(",", " ").split()]
