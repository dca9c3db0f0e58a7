"""The state of each host: its queue, its delay, its robots.txt and its learnt traps."""

import json
import math
from collections.abc import Iterator

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import HostQueue, State, under
from webcrawl.frontier.controls import Controls
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.politeness.failures import OUTAGE_KEY, Outage
from webcrawl.policy.politeness.pacing import MAX_RESPONSE_TIME_WAIT
from webcrawl.policy.politeness.robots import ROBOTS_KEY
from webcrawl.policy.traps import aliases, mirrors, patterns
from webcrawl.repository.catalogue import Row
from webcrawl.results.query import Query

_SLOW = 0.2  # A response that takes fewer seconds is not named as what sets the pace.
_SLACK = 0.5  # A host may be due this many seconds later than its delay explains.


class Hosts:
    """The rows that describe a job's hosts."""

    def __init__(self, query: Query) -> None:
        self._catalogue, self._store, manifest = query.catalogue, query.store, query.job.manifest()
        options = Options(**parse_options(manifest.options))
        self._options = HostOptions(options, Tuning.from_settings(manifest.in_force).hosts)
        self._controls = Controls.of(self._store)
        self._response_times = self._catalogue.response_times()

    def summary(self, queue: HostQueue, state: State | None = None) -> Row:
        state = self._store.host_state(queue.name) if state is None else state
        delay, cause = self._delay(queue, state)
        options, answer = self._options[queue.name], self._response_times.get(queue.name)
        interval = delay + (answer or 0.0) / (1 if delay else options.host_concurrency)
        if interval > 2 * delay and interval > _SLOW:
            cause = "slow responses"
        room = (options.max_pages_per_host or math.inf) - queue.pages
        sql = "SELECT requests, errors, bytes FROM traffic WHERE host = ?"
        traffic = next(self._catalogue.select(sql, queue.name), None)
        outages = (Outage(*json.loads(text)) for text in under(OUTAGE_KEY, state).values())
        return {
            "host": queue.name,
            "queued": queue.queued,
            "pages": queue.pages,
            **(traffic or dict.fromkeys(("requests", "errors", "bytes"), 0)),
            "delay": delay,
            "response_time": answer,
            "interval": interval,
            "fetchable": max(min(queue.queued, room), 0),
            "cause": cause,
            "state": self._state(queue, state),
            "trouble": next((outage.detail for outage in outages), None),
            "forbids": sum(one["rules"].count("Disallow: /") for one in _robots(state)),
            "traps": len(list(_traps(state))),
        }

    def detail(self, name: str) -> Row | None:
        if (queue := self._store.host(name)) is None:
            return None
        state = self._store.host_state(name)
        errors = self._catalogue.select(
            "SELECT url, fetched_at, status, reason, detail FROM visits WHERE host = ? AND ("
            "outcome = 'failed' OR (outcome = 'http_error' AND role NOT IN ('robots', 'sitemap')))"
            " ORDER BY id DESC LIMIT 20",
            name,
        )
        learnt = {
            "blocked_as": self._controls.block_at(name),
            "robots": list(_robots(state)),
            "rules": list(_traps(state)),
        }
        return self.summary(queue, state) | learnt | {"latest_errors": list(errors)}

    def _delay(self, queue: HostQueue, state: State) -> tuple[float, str]:
        """Return the longest of the waits that apply to a host, and its cause."""
        chosen = self._controls.delay_at(queue.name)
        asked = max((one["crawl_delay"] for one in _robots(state)), default=0.0)
        usual = (self._options[queue.name].delay, "the crawl's delay")
        waits = [usual if chosen is None else (chosen, "set by the controls")]
        if not self._options.is_own(queue.name):
            waits.append((asked, "robots.txt's Crawl-delay"))
        # A longer pace, or one under a chosen delay, may be left over from an earlier setting.
        if chosen is None and queue.pace <= MAX_RESPONSE_TIME_WAIT:
            waits.append((queue.pace, "slow responses"))
        if queue.due_in > max(queue.pace, *(wait for wait, _ in waits)) + _SLACK:
            cause = "backing off after failures" if under(OUTAGE_KEY, state) else "Retry-After"
            waits.append((queue.due_in, cause))
        return max(waits, key=lambda wait: wait[0])

    def _state(self, queue: HostQueue, state: State) -> str:
        if self._controls.block_at(queue.name):
            return Reason.BLOCKED.value
        busy = "failing" if under(OUTAGE_KEY, state) else "queued" if queue.queued else "idle"
        return queue.hold or busy


def _robots(state: State) -> Iterator[Row]:
    for origin, text in under(ROBOTS_KEY, state).items():
        read_at, rules, delay = json.loads(text)
        yield {"origin": origin, "read_at": read_at, "rules": rules, "crawl_delay": delay}


def _traps(state: State) -> Iterator[Row]:
    values = {name: json.loads(text) for name, text in state.items()}
    for kind, rules in (("trap", patterns.rules_in), ("alias", aliases.rules_in)):
        yield from ({"kind": kind, "evidence": evidence} for evidence in rules(values))
    for text in under(mirrors.STATE_KEY, state).values():
        yield {"kind": "mirror", "evidence": mirrors.Mirror(*json.loads(text)).evidence}
