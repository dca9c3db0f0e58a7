"""Whether a failure is the URL's or its server's, and when to give up on either.

A URL has a few tries. A server has a span of time, during which its URLs keep their tries, so that
an outage loses no page and one broken page does not stall its site.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self

from webcrawl.core.outcomes import Reason

OUTAGE_KEY = "outage "  # This prefix and an origin are the key of an Outage in the host's state.

_TRIES_TO_REACH = 3
_SECONDS_TO_REACH = 15.0
_EXTRA_RETRIES_WHEN_BUSY = 3


class Trouble(Enum):
    UNREACHABLE = auto()  # The request was never sent, so the server alone is to blame.
    BUSY = auto()  # The server asks us to slow down.
    SILENT = auto()  # No answer came, and either the server or the URL may be to blame.
    BROKEN = auto()  # The server works, but this URL does not.


_UNREACHED = (Reason.DNS_ERROR, Reason.CONNECT_ERROR, Reason.TLS_ERROR)
# By 520 to 530, Cloudflare says that it got no answer.
_UNANSWERED: tuple[int | Reason, ...] = (
    Reason.TIMEOUT,
    Reason.DISCONNECTED,
    Reason.PROXY_ERROR,
    408,
    502,
    504,
    *range(520, 531),
)
_TROUBLES: dict[int | Reason, Trouble] = {
    **dict.fromkeys(_UNREACHED, Trouble.UNREACHABLE),
    **dict.fromkeys((429, 503), Trouble.BUSY),
    **dict.fromkeys(_UNANSWERED, Trouble.SILENT),
    500: Trouble.BROKEN,
}


def trouble_with(cause: int | Reason) -> Trouble | None:
    """Return the kind of a status or an error, or None if another try would end the same way."""
    return _TROUBLES.get(cause)


class Outage(NamedTuple):
    """An unbroken run of failures at one origin."""

    since: float
    last: float
    strikes: int
    reached: bool  # whether the origin has ever taken a connection
    reason: str
    detail: str

    @classmethod
    def of(cls, sent_at: float, now: float, reason: Reason, detail: str) -> Self:
        """Return the outage that consists of one failed request."""
        return cls(sent_at, now, 1, reason not in _UNREACHED, reason, detail)


@dataclass(frozen=True)
class Patience:
    retries: int  # the retries that a URL gets
    seconds: float  # the time for which an origin may keep failing

    def retries_for(self, trouble: Trouble) -> int:
        extra = _EXTRA_RETRIES_WHEN_BUSY if trouble is Trouble.BUSY and self.retries else 0
        return self.retries + extra

    def ends(self, outage: Outage) -> bool:
        """Return whether it is time to set the origin aside."""
        lasted = outage.last - outage.since
        if lasted >= self.seconds or outage.reason == Reason.PRIVATE_ADDRESS:
            return True
        has_tried = outage.strikes >= _TRIES_TO_REACH or lasted >= _SECONDS_TO_REACH
        return has_tried and not outage.reached


def extend(outage: Outage | None, failure: Outage, attempts: int) -> Outage:
    """Add a failure by a URL that had failed `attempts` times before.

    A URL that fails again says less about the server than a new one does. If each repeat counted as
    a strike, a few broken pages would drive the back-off to its ceiling. A request that was already
    under way at the last failure does not count either.
    """
    if outage is None:
        return failure._replace(strikes=attempts + 1)
    is_news = not attempts and failure.since >= outage.last
    return failure._replace(
        since=outage.since,
        strikes=max(outage.strikes + is_news, attempts + 1),
        reached=outage.reached or failure.reached,
    )
