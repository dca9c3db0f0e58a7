"""What the views of each kind have given at a host, and whether more are worth asking for."""

from enum import Enum, auto
from typing import NamedTuple

from webcrawl.policy.traps.evidence import MAX_RULES, HostState

STATE_KEY = "view "
_TRIES_PER_USE = 10  # Each view that was of use earns its kind this many more tries.
_ALWAYS = 10**9


class Worth(Enum):
    CONTENT = auto()  # It is a page of its own.
    LEADS = auto()  # It links to pages that were not known.
    UNCLEAR = auto()
    WASTE = auto()


class Tally(NamedTuple):
    wasted: int = 0
    useful: int = 0
    example: str = ""  # This is a wasted view, and what was wrong with it.

    def tries_left(self, first_tries: int) -> int:
        return first_tries + _TRIES_PER_USE * self.useful - self.wasted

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
        state.write(min(names, key=lambda name: sum(state.read(name)[:2])), None)
    if worth is Worth.WASTE:
        tally = tally._replace(wasted=tally.wasted + 1, example=example)
    else:
        useful = _ALWAYS if clears and worth is Worth.CONTENT else tally.useful + 1
        tally = tally._replace(useful=useful)
    state.write(STATE_KEY + kind, tally)
