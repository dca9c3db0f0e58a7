"""Reading the catalogue, which is safe while a crawl writes to it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from webcrawl.core.database import Database
from webcrawl.core.outcomes import PAGE_OUTCOMES, Reason
from webcrawl.core.times import iso_time
from webcrawl.repository.packing import unpack_markdown, unpack_text
from webcrawl.repository.page import FIELDS, METADATA, REREAD_AT
from webcrawl.repository.reading import open_to_read
from webcrawl.repository.visit import WANTS_LOGIN
from webcrawl.urls.canonical import keys_of
from webcrawl.urls.redirects import follow
from webcrawl.urls.routes import has_route, without_route

Row = dict[str, Any]

# This is the ending of a merge that was cut short, or that cannot tell what is queued.
PARTIAL = "partial"

_NO_FLAWS = (Reason.ROBOTS_TXT, Reason.NOINDEX, Reason.NOFOLLOW, Reason.NOARCHIVE)
_IN_URLS = ("url", "outcome", "reason", "depth", "parent", "duplicate_of")
_OF_VISIT = ", ".join(
    f"json_extract(metadata, '$.{name}') AS {name}" if name in METADATA else name
    for name in FIELDS
    if name not in _IN_URLS
)
_STATE = f"""
    SELECT urls.*, {_OF_VISIT}, location, warc_file, warc_offset, warc_length
    FROM urls LEFT JOIN visits ON visits.id = urls.visit
"""
_STATE_AT = """
    CREATE TEMP TABLE urls AS
    SELECT key, url, role, outcome, reason, detail, depth, parent, duplicate_of, id AS visit,
        max((role != 'asset' AND (outcome != 'refused' OR revisit)) || decisive || fetched_at)
            AS standing
    FROM visits WHERE fetched_at <= ? AND outcome != 'confirmed' AND role != 'check' GROUP BY key
"""
_SLOTS = {13: "+1 hour", 16: "+1 minute", 19: "+1 second"}
_TIMELINE = """
    SELECT min(slot) || ?3 AS since, strftime('%Y-%m-%dT%H:%M:%S', max(slot) || ?3, ?4) AS until,
        sum(pages) AS pages, sum(bytes) AS bytes
    FROM (SELECT *, ntile(?1) OVER (ORDER BY slot) AS step FROM timeline WHERE width = ?2)
    GROUP BY step
"""


def open_catalogue(path: Path) -> Database:
    db = Database(path, durable=True)
    db.create(__package__, "catalogue.sql", "catalogue_triggers.sql")
    return db


def _with_plain_text(row: Row) -> Row:
    row["text"] = unpack_text(row["text"])
    return row


class Catalogue:
    def __init__(self, path: Path) -> None:
        self._db = open_to_read(path)

    def state(self, key: str) -> Row | None:
        return next(self.select(f"{_STATE} WHERE urls.key = ?", key), None)

    def key_of(self, url: str) -> str:
        """Return the key under which a URL is recorded, or else would be."""
        if has_route(url) and not any(map(self.state, keys_of(url))) and not self._has_routes(url):
            url = without_route(url)  # Its page was not rendered, so the route is a mere fragment.
        *exact, key = keys_of(url)
        return next((one for one in exact if self.state(one) or not self.state(key)), key)

    def _has_routes(self, url: str) -> bool:
        sql = "SELECT 1 FROM urls WHERE key > ?1 || '#' AND key < ?1 || '$' LIMIT 1"
        return bool(self._db.value(sql, keys_of(without_route(url))[-1]))

    def end_of_redirects(self, key: str) -> Row | None:
        """Return the state of the last known URL in the chain of redirects from `key`."""

        def next_key(key: str) -> str | None:
            state = self.state(key)
            target = state and state["location"] and self.key_of(state["location"])
            return target if target and self.state(target) else None

        return self.state(follow(key, next_key).end)

    def withheld(self) -> Iterator[Row]:
        """Yield the pages whose body was not kept because they said noindex or noarchive."""
        where = "WHERE urls.reason IN ('noindex', 'noarchive') AND warc_file IS NULL"
        return self.select(f"{_STATE} {where}")

    def turned_away(self) -> Iterator[Row]:
        """Yield the pages whose answer may have been for want of a login, and the seeds."""
        signs = "urls.detail = ? OR status IN (302, 303, 307, 403) OR urls.depth = 0"
        where = f"WHERE urls.role = 'page' AND ({signs})"
        return self.select(f"{_STATE} {where}", WANTS_LOGIN)

    def pages(self, outcome: str | None = None, *, assets: bool = False) -> Iterator[Row]:
        """Yield the present state of each page, in the order of their keys."""
        where = "WHERE urls.role IN ('page', ?2) AND (?1 IS NULL OR urls.outcome = ?1)"
        return self.select(f"{_STATE} {where}", outcome, "asset" if assets else None)

    def visits(self, key: str, most: int = -1) -> list[Row]:
        """Return the latest visits of a URL, oldest first."""
        latest = "SELECT id FROM visits WHERE key = ? ORDER BY fetched_at DESC LIMIT ?"
        sql = f"SELECT * FROM visits WHERE id IN ({latest}) ORDER BY fetched_at"
        return list(self.select(sql, key, most))

    def visit(self, id_: int) -> Row:
        return next(self.select("SELECT * FROM visits WHERE id = ?", id_))

    def as_state(self, visit: int) -> Row:
        """Return a visit's export fields, as a URL's state has them."""
        sql = f"SELECT id AS visit, {', '.join(_IN_URLS)}, {_OF_VISIT} FROM visits WHERE id = ?"
        return next(self.select(sql, visit))

    def markdown(self, visit: int) -> str | None:
        """Return a visit's Markdown, unless it is of plain text or was stored without any."""
        row = next(self.select("SELECT text, markdown FROM visits WHERE id = ?", visit), None)
        return unpack_markdown(row["markdown"], row["text"]) if row else None

    def reread_since(self, time: str) -> set[int]:
        """Return the visits whose text, Markdown or metadata `reread` has changed since a time."""
        sql = f"SELECT id FROM visits WHERE json_extract(metadata, '$.{REREAD_AT}') > ?"
        return {id_ for (id_,) in self._db.execute(sql, time)}

    def end_of_run(self, run: int) -> str | None:
        """Return the time of the last visit of a run or of an earlier one."""
        latest: str | None = self._db.value(
            "SELECT max(fetched_at) FROM visits WHERE run <= ?", run
        )
        return latest

    def count_duplicates(self, url: str) -> int:
        return int(self._db.value("SELECT count(*) FROM urls WHERE duplicate_of = ?", url))

    def duplicates_of(self, url: str, most: int = -1) -> list[str]:
        sql = "SELECT url FROM urls WHERE duplicate_of = ? LIMIT ?"
        return [duplicate for (duplicate,) in self._db.execute(sql, url, most)]

    def listings(self, key: str) -> list[Row]:
        return list(self.select("SELECT * FROM listings WHERE key = ?", key))

    def unread_sitemaps(self) -> tuple[int, str | None]:
        """Return how many sitemaps failed, and one of them. A guessed /sitemap.xml is left out."""
        sql = "SELECT count(*), min(url) FROM urls WHERE role = 'sitemap'"
        unread = "outcome IN ('failed', 'http_error') AND url NOT LIKE '%/sitemap.xml'"
        return tuple(self._db.execute(f"{sql} AND {unread}").fetchone())

    def flaws(self) -> dict[str, int]:
        """Return how many stored pages were not fetched or read whole, by reason."""
        flawed = "urls WHERE outcome = 'stored' AND role = 'page' AND reason NOT NULL"
        counts = self._db.execute(f"SELECT reason, count(*) FROM {flawed} GROUP BY reason")
        return {reason: count for reason, count in counts if reason not in _NO_FLAWS}

    def outcomes(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT * FROM outcomes WHERE urls > 0"))

    def harvest(self) -> tuple[int, int]:
        """Return how many pages were scored for a topic, and how many of those were on it."""
        return tuple(self._db.execute("SELECT * FROM harvest").fetchone())

    def last_visit(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) FROM visits"))

    def latest_run(self) -> tuple[int, str | None, str | None]:
        """Return the latest run's number, mode and start. A first crawl may have only a number."""
        row = self._db.execute("SELECT * FROM runs ORDER BY number DESC").fetchone()
        return tuple(row) if row else (1, None, None)

    def findings(self, run: int) -> dict[str, int]:
        return dict(self._db.execute("SELECT change, visits FROM findings WHERE run = ?", run))

    def timeline(self, most: int = 200) -> list[Row]:
        """Return the pages and bytes of each step in time, from the finest slots that are few."""
        count = "SELECT count(*) FROM (SELECT 1 FROM timeline WHERE width = ? LIMIT 3000)"
        width = next((w for w in (19, 16) if self._db.value(count, w) < 3000), 13)
        padding = "0000-00-00T00:00:00"[width:]
        return list(self.select(_TIMELINE, most, width, padding, _SLOTS[width]))

    def recent_rate(self, since: float, now: float) -> float:
        """Return the requests a second in the last half minute, or else over the last five."""
        latest = "SELECT fetched_at FROM visits ORDER BY id DESC LIMIT 2000"
        sql = f"SELECT * FROM ({latest}) WHERE fetched_at >= ? ORDER BY 1 DESC"
        times = [time for (time,) in self._db.execute(sql, iso_time(since))]
        start = iso_time(now - 30)
        if not (times := times[: max(sum(time >= start for time in times), 5)]):
            return 0.0
        return len(times) / max(now - datetime.fromisoformat(times[-1]).timestamp(), 1.0)

    def response_times(self) -> dict[str, float]:
        """Return the mean seconds of the last ten responses of each host that was asked of late."""
        latest = "SELECT id, host, seconds FROM visits ORDER BY id DESC LIMIT 2000"
        age = "row_number() OVER (PARTITION BY host ORDER BY id DESC) AS age"
        aged = f"SELECT *, {age} FROM ({latest})"
        sql = f"SELECT host, avg(seconds) FROM ({aged}) WHERE age <= 10 AND seconds GROUP BY host"
        return dict(self._db.execute(sql))

    def pages_fetched(self) -> int:
        outcomes = self.outcomes()
        return sum(outcomes.get(outcome, 0) for outcome in PAGE_OUTCOMES)

    def pages_visited(self) -> int:
        """Return the number of visits that may have counted as pages, with any repeats."""
        sql = "SELECT count(*) FROM visits WHERE role != 'robots' AND outcome != 'redirect'"
        return int(self._db.value(sql))

    def items(self) -> Iterator[Row]:
        for (items,) in self._db.execute("SELECT items FROM yields"):
            yield from json.loads(items)

    def select(self, sql: str, *arguments: Any) -> Iterator[Row]:
        """Yield the rows of a query by the names of their columns. A `text` comes unpacked."""
        cursor = self._db.execute(sql, *arguments)
        names = [column[0] for column in cursor.description]
        rows = (dict(zip(names, row, strict=True)) for row in cursor)
        return map(_with_plain_text, rows) if "text" in names else rows

    def tuples(self, sql: str, *arguments: Any) -> Iterator[Any]:
        return self._db.execute(sql, *arguments)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let the queries in the block see the same state, whatever a crawl writes meanwhile."""
        self._db.execute("BEGIN")
        try:
            yield
        finally:
            self._db.execute("ROLLBACK")

    def rewind_to(self, at: str) -> Database:
        """Give each URL the state that it had at a time, until the snapshot ends.

        A temporary table hides `urls`, so the caller may write to that.
        """
        self._db.execute(_STATE_AT, at)
        for index in ("key", "duplicate_of"):
            self._db.execute(f"CREATE INDEX temp.by_{index} ON urls ({index})")
        return self._db

    def has_content(self) -> bool:
        """Return whether any page was fetched with success."""
        sql = "SELECT 1 FROM visits WHERE role = 'page' AND status BETWEEN 200 AND 299 LIMIT 1"
        return bool(self._db.value(sql))

    def linked_hosts(self) -> Iterator[tuple[str, int]]:
        """Yield the hosts that other hosts' pages link to, the most linked first."""
        return self._db.execute("SELECT * FROM linked_hosts ORDER BY links DESC, host")

    def first_reason_at(self, host: str) -> str | None:
        """Return the recorded reason for one of a host's URLs, by an index lookup."""
        for prefix in (f"{scheme}://{host}{end}" for scheme in ("https", "http") for end in "/:"):
            sql = "SELECT coalesce(reason, '') FROM urls WHERE key >= ?1 AND key < ?1 || char(127)"
            if (reason := self._db.value(sql, prefix)) is not None:
                return str(reason)
        return None

    def progress(self) -> tuple[float, str | None]:
        """Return the seconds spent crawling, and how the latest start ended, if it did."""
        return tuple(self._db.execute("SELECT * FROM progress").fetchone())

    def warc_lengths(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT * FROM warc_files"))

    def archive_size(self) -> int:
        return int(self._db.value("SELECT total(length) FROM warc_files"))

    def close(self) -> None:
        self._db.close()
