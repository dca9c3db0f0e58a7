"""What an operator has told a crawl. Each instruction is a note of a host that cannot exist."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from webcrawl.frontier.contract import Notes, Store
from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import without_www

NOTES = "(controls)"

_PAUSED = "paused"
_HOST, _PATTERN, _DELAY, _SEED = "host ", "pattern ", "delay ", "seed "
_UNBLOCKED = "unblocked "  # until a worker has queued what that block had refused
_NAMED, _FOUND = "named", "found"


@dataclass(frozen=True)
class Controls:
    paused: bool = False
    hosts: tuple[str, ...] = ()  # that are blocked, with their subdomains
    patterns: tuple[str, ...] = ()
    delays: dict[str, float] = field(default_factory=dict)
    seeds: dict[str, bool] = field(
        default_factory=dict
    )  # still to be queued: whether it is trusted
    unblocked: tuple[str, ...] = ()

    @classmethod
    def of(cls, store: Store) -> Self:
        notes = store.notes(NOTES)
        return cls(
            _PAUSED in notes,
            tuple(_named(_HOST, notes)),
            tuple(_named(_PATTERN, notes)),
            {host: float(delay) for host, delay in _named(_DELAY, notes).items()},
            {url: how == _NAMED for url, how in _named(_SEED, notes).items()},
            tuple(_named(_UNBLOCKED, notes)),
        )

    def block_on(self, url: str) -> str | None:
        """The host or the pattern by which it is blocked."""
        host = f".{host_of(url)}" if self.hosts else ""
        by_host = next((name for name in self.hosts if host.endswith(f".{name}")), None)
        return by_host or next((one for one in self.patterns if re.search(one, url)), None)

    def delay_at(self, host: str) -> float | None:
        return self.delays.get(without_www(host))


def pause(store: Store, paused: bool) -> None:
    _note(store, {_PAUSED: "1" * paused})


def block(store: Store, what: str, *, is_pattern: bool, blocked: bool) -> None:
    name = _PATTERN + what if is_pattern else _HOST + without_www(what)
    _note(store, {name: "1" * blocked, _UNBLOCKED + name: "" if blocked else "1"})


def set_delay(store: Store, host: str, seconds: float | None) -> None:
    _note(store, {_DELAY + without_www(host): "" if seconds is None else str(seconds)})


def add_seeds(store: Store, urls: Iterable[str], *, trusted: bool) -> None:
    """One that a search engine gave is not `trusted` with a private address."""
    _note(store, {_SEED + url: _NAMED if trusted else _FOUND for url in urls})


def note_done(store: Store, *, seeds: Iterable[str] = (), unblocked: Iterable[str] = ()) -> None:
    names = [*(_SEED + url for url in seeds), *(_UNBLOCKED + name for name in unblocked)]
    _note(store, dict.fromkeys(names, ""))


def _note(store: Store, notes: Notes) -> None:
    with store.together():
        store.annotate({NOTES: notes})


def _named(kind: str, notes: Notes) -> Notes:
    return {name.removeprefix(kind): notes[name] for name in sorted(notes) if name.startswith(kind)}
