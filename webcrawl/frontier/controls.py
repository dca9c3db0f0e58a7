"""The controls that an operator has set, which are a section of the crawl's state."""

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from webcrawl.frontier.contract import State, Store, under
from webcrawl.frontier.state import Table
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import host_of, without_www

SECTION = "controls"
_CONTROLS = Table(SECTION, str, str)

_PAUSED, _RESUMED_AT = "paused", "resumed at"
_IDLE = "idle "  # This prefix names the seconds for which each worker has waited out pauses.
_HOST, _PATTERN, _DELAY = "host ", "pattern ", "delay "
# These prefixes name batches of seeds, from a user and from a search engine. A batch has one URL on
# each line.
NAMED_SEEDS, _FOUND = "seeds named ", "seeds found "
_RETRIES = "retries "  # This prefix names a batch of entries that are to be fetched again.
# A name with this prefix stays until a worker has queued the URLs that an unblock has freed.
_UNBLOCKED = "unblocked "
_USUAL = "usual"  # This marks a delay that was reset, so that workers cut the host's wait short.
_BATCH = 1000


@dataclass(frozen=True)
class Controls:
    paused: bool = False
    hosts: tuple[str, ...] = ()  # These hosts are blocked, with their subdomains and www forms.
    patterns: tuple[str, ...] = ()
    delays: dict[str, float] = field(default_factory=dict)
    reset_delays: tuple[str, ...] = ()
    batches: dict[str, str] = field(default_factory=dict)  # These hold seeds that wait, by name.
    unblocked: tuple[str, ...] = ()
    retries: dict[str, str] = field(default_factory=dict)
    resumed_at: float = 0.0
    idle_seconds: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Store) -> Self:
        state = _CONTROLS.read(store)
        delays = under(_DELAY, state)
        return cls(
            _PAUSED in state,
            tuple(under(_HOST, state)),
            tuple(under(_PATTERN, state)),
            {host: float(delay) for host, delay in delays.items() if delay != _USUAL},
            tuple(host for host, delay in delays.items() if delay == _USUAL),
            {name: urls for name, urls in state.items() if name.startswith((NAMED_SEEDS, _FOUND))},
            tuple(sorted(name for name in state if name.startswith(_UNBLOCKED))),
            {name: entries for name, entries in state.items() if name.startswith(_RETRIES)},
            float(state.get(_RESUMED_AT, 0)),
            {worker: float(seconds) for worker, seconds in under(_IDLE, state).items()},
        )

    @property
    def waiting_seeds(self) -> int:
        return sum(urls.count("\n") + 1 for urls in self.batches.values())

    @property
    def waiting_retries(self) -> int:
        return len({line for entries in self.retries.values() for line in entries.split("\n")})

    def block_on(self, url: str) -> str | None:
        """Return the blocked host or the pattern that matches a URL, if there is one."""
        by_host = self.block_at(host_of(url)) if self.hosts else None
        return by_host or next((one for one in self.patterns if re.search(one, url)), None)

    def block_at(self, host: str) -> str | None:
        return next((n for n in self.hosts if f".www.{host}".endswith(f".{n}")), None)

    def delay_at(self, host: str) -> float | None:
        return self.delays.get(without_www(host))


def pause(store: Store, paused: bool) -> None:
    _CONTROLS.write(
        store, {_PAUSED: "1"} if paused else {_PAUSED: "", _RESUMED_AT: str(time.time())}
    )


def note_idle(store: Store, worker: str, seconds: float) -> None:
    _CONTROLS.write(store, {_IDLE + worker: f"{seconds:.3f}"})


def standing(store: Store) -> State:
    """Return the pause, the blocks and the delays, which hold until the operator changes them."""
    kinds = (_PAUSED, _HOST, _PATTERN, _DELAY)
    return {name: value for name, value in _CONTROLS.read(store).items() if name.startswith(kinds)}


def block(store: Store, what: str, *, is_pattern: bool, blocked: bool) -> None:
    name, unblock = (_PATTERN if is_pattern else _HOST) + what, _UNBLOCKED + secrets.token_hex(4)
    _CONTROLS.write(store, {name: "1"} if blocked else {name: "", unblock: "1"})


def set_delay(store: Store, host: str, seconds: float | None) -> None:
    value = _USUAL if seconds is None else str(seconds)
    _CONTROLS.write(store, {_DELAY + without_www(host): value})


def add_seeds(store: Store, urls: Sequence[str], *, trusted: bool) -> None:
    _add_batches(store, NAMED_SEEDS if trusted else _FOUND, urls)


def add_retries(store: Store, payloads: Sequence[str]) -> None:
    _add_batches(store, _RETRIES, payloads)


def _add_batches(store: Store, prefix: str, lines: Sequence[str]) -> None:
    texts = ("\n".join(lines[start : start + _BATCH]) for start in range(0, len(lines), _BATCH))
    with store.together():
        _CONTROLS.write(store, {f"{prefix}{fingerprint(text):x}": text for text in texts})


def mark_done(store: Store, *names: str) -> None:
    """Delete batches that have been queued, or unblocks that have been acted on."""
    _CONTROLS.write(store, dict.fromkeys(names))
