"""What the views of each kind have given at a host, and whether more are worth asking for."""

from enum import Enum
from typing import NamedTuple

from webcrawl.policy.traps.evidence import MAX_RULES, HostState

STATE_KEY = "view "
_ALWAYS = 10**9


class Worth(Enum):
    """What a fetched URL was worth. The value is the number of tries that its kind gains."""

    MANY_LEADS = 10  # It links to several pages that were not known.
    CONTENT = 4  # It is a page of its own.
    LEADS = 3
    NEW_ROWS = 1  # It is a sorted or filtered list with some new text.
    UNCLEAR = 0
    LITTLE = -0.5
    WASTE = -1


class Tally(NamedTuple):
    wasted: int = 0
    balance: float = 0  # This is the sum of what its views were worth.
    example: str = ""  # This is a wasted view, and what was wrong with it.

    def tries_left(self, first_tries: int) -> float:
        return first_tries + self.balance

    @property
    def evidence(self) -> str:
        tried = f"{self.wasted} of that kind gave nothing new here, such as {self.example}"
        return f", and {tried}" if self.wasted else ""


def tally_of(kind: str, state: HostState) -> Tally:
    return Tally(*state.read(STATE_KEY + kind) or ())


def has_tallies(state: HostState) -> bool:
    return bool(state.names(STATE_KEY))


def count(kind: str, worth: Worth, example: str, state: HostState, *, clears: bool = False) -> None:
    """Add a view to its kind's tally. With `clears`, a page of content frees the kind for good."""
    tally = tally_of(kind, state)
    if worth is Worth.UNCLEAR:
        return
    if tally == Tally() and len(names := state.names(STATE_KEY)) >= MAX_RULES:
        state.write(min(names, key=lambda name: abs(state.read(name)[1])), None)
    if worth.value < 0:
        tally = tally._replace(wasted=tally.wasted + 1, example=example)
    gain = _ALWAYS if clears and worth is Worth.CONTENT else worth.value
    state.write(STATE_KEY + kind, tally._replace(balance=tally.balance + gain))
