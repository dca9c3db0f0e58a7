"""The ways in which a lease can end. The first component that decides has the last word."""

from dataclasses import dataclass

from webcrawl.core.outcomes import Reason
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History
from webcrawl.repository.visit import Visit


@dataclass(frozen=True)
class Keep:
    """Write the visit to the repository."""

    visit: Visit


@dataclass(frozen=True)
class Fail:
    """Record that the URL could not be fetched."""

    reason: Reason
    detail: str


@dataclass(frozen=True)
class Refuse:
    """Park the URL until the options that `reason` rests on change, or until its next revisit.

    `stand_in` is the entry that was queued for the same page in the place of this one.
    """

    reason: Reason
    detail: str | None = None
    stand_in: Entry | None = None


@dataclass(frozen=True)
class SetAside:
    """Park the URL until the next start or revisit, because its origin keeps failing.

    It counts as still queued if the origin has ever answered, and otherwise as failed.
    """

    reason: Reason
    detail: str
    was_reached: bool


@dataclass(frozen=True)
class PutBack:
    """Return the URL to the front of its queue. The fields are those of the host's `Release`."""

    wait: float = 0.0
    slots: int = 0
    pace: float = 0.0
    hold: str = ""


@dataclass(frozen=True)
class Defer:
    """Queue `entry` in the URL's place, at the back of its queue and after a wait."""

    entry: Entry
    wait: float = 0.0


@dataclass(frozen=True)
class Postpone:
    """Return a revisit to the schedule until it is due."""

    history: History


@dataclass(frozen=True)
class Skip:
    """Count the URL as done, and record nothing."""


Decision = Keep | Fail | Refuse | SetAside | PutBack | Defer | Postpone | Skip
