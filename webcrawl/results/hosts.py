"""What holds each host up, and what the crawl has learnt about it."""

import json
from collections.abc import Iterator

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import HostQueue, Notes, Store, under
from webcrawl.frontier.controls import Controls
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.politeness.failures import OUTAGE_NOTE, Outage
from webcrawl.policy.politeness.pacing import MAX_RESPONSE_TIME_WAIT
from webcrawl.policy.politeness.robots import ROBOTS_NOTE
from webcrawl.policy.traps import aliases, mirrors, patterns
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Manifest

_SLACK = 0.5  # seconds


class Hosts:
    def __init__(self, manifest: Manifest, catalogue: Catalogue, store: Store) -> None:
        options = Options(**parse_options(manifest.options))
        self._options = HostOptions(options, Tuning.from_settings(manifest.in_force).hosts)
        self._controls = Controls.of(store)
        self._catalogue = catalogue
        self._store = store

    def summary(self, state: HostQueue, notes: Notes | None = None) -> Row:
        notes = self._store.notes(state.name) if notes is None else notes
        delay, cause = self._delay(state, notes)
        sql = "SELECT requests, errors, bytes FROM traffic WHERE host = ?"
        traffic = next(self._catalogue.select(sql, state.name), None)
        outages = (Outage(*json.loads(note)) for note in under(OUTAGE_NOTE, notes).values())
        return {
            "host": state.name,
            "queued": state.queued,
            "pages": state.pages,
            **(traffic or dict.fromkeys(("requests", "errors", "bytes"), 0)),
            "delay": delay,
            "cause": cause,
            "state": self._state(state, notes),
            "trouble": next((outage.detail for outage in outages), None),
            "forbids": sum(one["rules"].count("Disallow: /") for one in _robots(notes)),
            "traps": len(list(_traps(notes))),
        }

    def detail(self, name: str) -> Row | None:
        if (state := self._store.host(name)) is None:
            return None
        notes = self._store.notes(name)
        errors = self._catalogue.select(
            "SELECT url, fetched_at, status, reason, detail FROM visits WHERE host = ? AND ("
            "outcome = 'failed' OR (outcome = 'http_error' AND role NOT IN ('robots', 'sitemap')))"
            " ORDER BY id DESC LIMIT 20",
            name,
        )
        learnt = {
            "blocked_as": self._controls.block_at(name),
            "robots": list(_robots(notes)),
            "rules": list(_traps(notes)),
        }
        return self.summary(state, notes) | learnt | {"latest_errors": list(errors)}

    def _delay(self, state: HostQueue, notes: Notes) -> tuple[float, str]:
        """The longest of the waits that apply, and whose that is."""
        chosen = self._controls.delay_at(state.name)
        asked = max((one["crawl_delay"] for one in _robots(notes)), default=0.0)
        waits = [
            (self._options[state.name].delay, "the crawl's delay")
            if chosen is None
            else (chosen, "set by the controls"),
            (0.0 if self._options.is_own(state.name) else asked, "robots.txt's Crawl-delay"),
        ]
        if (
            chosen is None and state.pace <= MAX_RESPONSE_TIME_WAIT
        ):  # or else the pace may be that of an earlier setting
            waits.append((state.pace, "slow responses"))
        if state.due_in > max(state.pace, *(wait for wait, _ in waits)) + _SLACK:
            cause = "backing off after failures" if under(OUTAGE_NOTE, notes) else "Retry-After"
            waits.append((state.due_in, cause))
        return max(waits, key=lambda wait: wait[0])

    def _state(self, state: HostQueue, notes: Notes) -> str:
        if self._controls.block_at(state.name):
            return Reason.BLOCKED.value
        busy = "failing" if under(OUTAGE_NOTE, notes) else "queued" if state.queued else "idle"
        return state.hold or busy


def _robots(notes: Notes) -> Iterator[Row]:
    for origin, note in under(ROBOTS_NOTE, notes).items():
        read_at, rules, delay = json.loads(note)
        yield {"origin": origin, "read_at": read_at, "rules": rules, "crawl_delay": delay}


def _traps(notes: Notes) -> Iterator[Row]:
    values = {name: json.loads(note) for name, note in notes.items()}
    for kind, rules in (("trap", patterns.rules_in), ("alias", aliases.rules_in)):
        yield from ({"kind": kind, "evidence": evidence} for evidence in rules(values))
    for note in under(mirrors.NOTE, notes).values():
        yield {"kind": "mirror", "evidence": mirrors.Mirror(*json.loads(note)).evidence}
