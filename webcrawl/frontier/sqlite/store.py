"""The embedded store, for one worker. The steps themselves are in steps.sql."""

import json
import math
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from webcrawl.core.database import Database
from webcrawl.frontier.contract import (
    Changes,
    Done,
    Grant,
    HostQueue,
    Lease,
    Move,
    Parked,
    Queued,
    Release,
    Settlement,
    State,
    Tally,
    flattened,
)
from webcrawl.frontier.sqlite.index import SqliteIndex
from webcrawl.frontier.sqlite.schedule import SqliteSchedule

_PAGE = 10_000
_BATCH = 500


class _Source(NamedTuple):
    """The pieces of SQL by which leasing all entries differs from leasing background fetches."""

    supply: str
    hosts: str
    step: str
    next_due: str


_ALL = _Source(
    "queued",
    "ready WHERE ripe = 1 ORDER BY head - weight * queued, due",
    "step_lease",
    "SELECT min(due) FROM ready WHERE ripe = 0"
    " UNION ALL SELECT 0 WHERE EXISTS (SELECT 1 FROM ready WHERE ripe = 1)",
)
_BACKGROUND = _Source(
    "background",
    "ready_for_background WHERE due <= ?1 ORDER BY due",
    "step_lease_background",
    "SELECT min(due) FROM ready_for_background",
)


class SqliteStore:
    def __init__(self, source: Path | Database) -> None:
        """Open or create the file at a path, or else read through a connection that is given."""
        if isinstance(source, Path):
            source = Database(source)
            source.create(__package__, "schema.sql", "steps.sql")
        self._db = source
        self.index = SqliteIndex(self._db)
        self.schedule = SqliteSchedule(self._db)
        self._last_move = ""

    def add(self, entries: Sequence[Queued]) -> None:
        self._db.insert("step_add", entries)

    def park(self, entries: Sequence[Parked]) -> None:
        self._db.insert("step_park", entries)

    def move(self, moves: Sequence[Move], operation: str) -> None:
        if moves and operation != self._last_move:
            with self._db.transaction():
                self._db.insert("step_move", moves)
            self._last_move = operation

    def lease(self, limit: int, ttl: float, *, background: bool = False) -> Grant:
        now, operation = time.time(), secrets.token_hex(6)
        source = _BACKGROUND if background else _ALL
        self._db.insert("step_expire", [(now, now)])
        columns = f"name, min({source.supply}, slots - turns), pages, leased"
        due = self._db.rows(columns, f"(SELECT * FROM {source.hosts} LIMIT ?2)", now, limit)
        shares, pages, open_leases = [], {}, {}
        for host, free, settled, leased in due:
            pages[host], open_leases[host] = settled, leased
            if share := min(free, limit):
                shares.append((host, share, operation, now + ttl))
                limit -= share
        self._db.insert(source.step, shares)
        leases, states = [], {}
        for token, host, payload, priority, known in self._leased_by(operation) if shares else ():
            leases.append(Lease(token, host, payload, pages[host], open_leases[host], priority))
            open_leases[host] += 1
            states[host] = known
        return Grant(leases, states, self._next_in(now, source))

    def lease_unqueued(self, wanted: Sequence[tuple[str, str]], ttl: float) -> Grant:
        now, operation = time.time(), secrets.token_hex(6)
        self._db.insert(
            "step_lease_unqueued", [(now, *one, operation, now + ttl) for one in wanted]
        )
        rows = self._leased_by(operation)
        leases = [Lease(token, host, payload, 0, 0) for token, host, payload, *_ in rows]
        return Grant(leases, {row[1]: row[-1] for row in rows}, None)

    def _leased_by(self, operation: str) -> list[tuple[str, str, str, float | None, State]]:
        rows = self._db.rows(
            "priority, seq, token, host, payload, iif(id IS NULL, NULL, priority),"
            " json((SELECT json_group_object(name, value) FROM host_state"
            " WHERE host = leases.host))",
            "leases WHERE operation = ?",
            operation,
        )
        return [tuple(row[2:]) for row in sorted(rows)]

    def _next_in(self, now: float, source: _Source) -> float | None:
        dues = f"SELECT min(due) AS due FROM deferred UNION ALL {source.next_due}"
        due = self._db.value(f"SELECT min(due) FROM ({dues})")
        return None if due is None else max(due - now, 0.0)

    def renew(self, leases: Sequence[Lease], ttl: float) -> None:
        sql = "UPDATE leases SET deadline = ? WHERE token IN (SELECT value FROM json_each(?))"
        self._db.execute(sql, time.time() + ttl, json.dumps([lease.token for lease in leases]))

    def release(self, releases: Sequence[Release]) -> None:
        now = time.time()
        self._db.insert("step_release", [(now, *release) for release in releases])

    def settle(self, settlements: Sequence[Settlement]) -> None:
        now = time.time()
        self._db.insert("step_settle", [(now, *settlement) for settlement in settlements])

    def set_host_state(self, changes: Changes) -> None:
        self._db.insert("step_set_host_state", flattened(changes))

    def set_crawl_state(self, changes: Changes) -> None:
        self._db.insert("step_set_crawl_state", flattened(changes))

    def tally(self) -> Tally:
        held = "(SELECT coalesce(sum(queued), 0) FROM hosts WHERE hold != '')"
        leased = "(SELECT count(*) FROM leases)"
        columns = f"queued, {held}, {leased}, hosts, pages, size, moves, background"
        return Tally(*self._db.rows(columns, "tally")[0])

    def together(self) -> AbstractContextManager[None]:
        return self._db.transaction()

    def reopen(self, pace: float) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE hosts SET pace = max(pace, ?) WHERE turns > 0", pace)
            self._db.insert("step_expire", [(time.time(), math.inf)])

    def clear_holds(self, max_wait: float) -> None:
        sql = "UPDATE hosts SET hold = '' WHERE hold != '' AND due <= ?"
        self._db.execute(sql, time.time() + max_wait)

    def set_pace(self, host: str, pace: float) -> None:
        sql = "UPDATE hosts SET due = due - pace + ?1, pace = ?1, ripe = 0 WHERE name = ?2"
        self._db.execute(sql, pace, host)

    def readmit(self, entries: Sequence[Queued]) -> None:
        self._db.insert("step_readmit", entries)

    def requeue(self, place: Callable[[str], Queued]) -> None:
        for page in self._pages("seq", "payload", "(SELECT * FROM queue WHERE id IS NULL)", _PAGE):
            with self._db.transaction():
                self._db.insert("step_requeue", [(seq, *place(payload)) for seq, payload in page])

    def movable(self) -> Iterator[list[Queued]]:
        for page in self._pages("id", "host, priority, payload, 1", "queue", _BATCH):
            yield list(map(Queued._make, page))

    def set_host_weight(self, weight: float) -> None:
        with self._db.transaction():
            for table in ("tally", "hosts"):
                self._db.execute(f"UPDATE {table} SET weight = ?1 WHERE weight != ?1", weight)

    def restore(self, entries: Sequence[Done]) -> None:
        self._db.insert("step_restore", entries)

    def unknown(self, entries: Sequence[Done]) -> set[int]:
        source = "json_each(?) WHERE value NOT IN seen AND value NOT IN (SELECT id FROM parked)"
        rows = self._db.rows("value", source, json.dumps([entry.id for entry in entries]))
        return {id_ for [id_] in rows}

    def now(self) -> float:
        return time.time()

    def parked(self) -> Iterator[Parked]:
        for page in self._pages("id", "host, reason, payload, rank", "parked", _PAGE):
            yield from map(Parked._make, page)

    def refusals(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT * FROM refusals WHERE urls > 0"))

    def pending(self, host: str | None = None) -> Iterator[str]:
        where, arguments = ("WHERE host = ?1", [host]) if host else ("", [])
        tables = ("leases", "queue", "deferred")
        sql = " UNION ALL ".join(f"SELECT payload FROM {table} {where}" for table in tables)
        return (payload for (payload,) in self._db.execute(sql, *arguments))

    def host(self, name: str) -> HostQueue | None:
        return next(self._hosts("WHERE name = ?", name), None)

    def hosts(self) -> Iterator[HostQueue]:
        return self._hosts("")

    def held(self) -> list[HostQueue]:
        return list(self._hosts("WHERE hold != ''"))

    def _hosts(self, where: str, *arguments: str) -> Iterator[HostQueue]:
        sql = f"SELECT name, queued, pages, max(due - ?, 0), hold, pace FROM hosts {where}"
        return map(HostQueue._make, self._db.execute(sql, time.time(), *arguments))

    def host_state(self, host: str) -> State:
        return dict(self._db.execute("SELECT name, value FROM host_state WHERE host = ?", host))

    def crawl_state(self, section: str) -> State:
        sql = "SELECT name, value FROM crawl_state WHERE section = ?"
        return dict(self._db.execute(sql, section))

    def _pages(self, key: str, columns: str, table: str, size: int) -> Iterator[list[list[Any]]]:
        """Yield rows that start with `key`, in its order. The caller may write between pages."""
        after, source = -math.inf, f"(SELECT * FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT ?)"
        while page := self._db.rows(f"{key}, {columns}", source, after, size):
            yield page
            after = page[-1][0]

    def close(self) -> None:
        self._db.close()
