"""The duplicate index in SQLite.

A page is filed under two dozen random tokens, and in a large table each would cost a disk page of
its own. So new rows wait in `fresh`, which is in memory, and a cursor sweeps round the tokens and
moves them to `buckets` a stretch at a time. The table `filings` keeps them safe meanwhile.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from webcrawl.core.database import Database
from webcrawl.policy.duplicates.index import BUCKET_SIZE, Original

_FIRST, _LAST = -(2**63), 2**63 - 1
_AMONG = "IN (SELECT value FROM json_each(?))"
_FRESH = "CREATE TEMP TABLE fresh (token INT, id INT, PRIMARY KEY (token, id)) WITHOUT ROWID"
_BOUND = f"""
    CREATE TEMP TRIGGER bucket_is_full BEFORE INSERT ON fresh
    WHEN (SELECT count(*) FROM fresh WHERE token = NEW.token)
        + (SELECT count(*) FROM buckets WHERE token = NEW.token) >= {BUCKET_SIZE}
    BEGIN SELECT raise(IGNORE); END
"""
_INTO_FRESH = """
    INSERT OR IGNORE INTO fresh SELECT value, filings.id FROM filings, json_each(tokens)
    WHERE seq > ?
"""
_IN_STRETCH = "WHERE token BETWEEN ? AND ?"


class SqliteIndex:
    def __init__(self, db: Database, most_fresh: int = 200_000) -> None:
        self._db = db
        self._most_fresh = most_fresh
        self._fresh = 0  # The table `fresh` has this many rows.
        self._loaded: int | None = None  # This is the last row of `filings` that is in `fresh`.
        self._cursor = _FIRST
        self._swept = 0  # By its end, this sweep will have moved all of `filings` up to this row.

    def file(self, originals: Sequence[Original]) -> None:
        with self._db.transaction():
            self._db.insert("originals", [(o.id, o.encode()) for o in originals])
            filings = [(None, o.id, json.dumps(o.signature.tokens)) for o in originals]
            self._db.insert("filings", filings)
            self._load()
            if self._fresh > self._most_fresh:
                self._sweep(2 * sum(len(o.signature.tokens) for o in originals))

    def find(self, ids: Sequence[int]) -> list[Original]:
        rows = self._db.rows("record", f"originals WHERE id {_AMONG}", json.dumps(ids))
        return [Original.decode(record) for [record] in rows]

    def withdraw(self, originals: Sequence[Original]) -> None:
        ids = json.dumps([original.id for original in originals])
        with self._db.transaction():
            self._load()
            for table in ("originals", "filings"):
                self._db.execute(f"DELETE FROM {table} WHERE id {_AMONG}", ids)
            for original in originals:
                filed = (json.dumps(original.signature.tokens), original.id)
                where = f"WHERE token {_AMONG} AND +id = ?"
                self._db.execute(f"DELETE FROM buckets {where}", *filed)
                self._fresh -= self._db.execute(f"DELETE FROM fresh {where}", *filed).rowcount

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        if self._loaded is None:
            self._load()
        found, wanted = defaultdict(list), "WHERE token IN (SELECT value FROM json_each(?1))"
        for record, hits in self._db.rows(
            "record, json(hits)",
            "(SELECT id, json_group_array(token) AS hits FROM"
            f" (SELECT * FROM buckets {wanted} UNION SELECT * FROM fresh {wanted}) GROUP BY id)"
            " JOIN originals USING (id)",
            json.dumps(list(tokens)),
        ):
            original = Original.decode(record)
            for token in hits:
                found[token].append(original)
        return found

    def _load(self) -> None:
        if self._loaded is None:
            self._db.execute(_FRESH)
            self._db.execute(_BOUND)
        self._fresh += self._db.execute(_INTO_FRESH, self._loaded or 0).rowcount
        self._loaded = self._db.value("SELECT coalesce(max(seq), 0) FROM filings")

    def _sweep(self, rows: int) -> None:
        if self._cursor == _FIRST:
            self._swept = self._loaded or 0
        sql = "SELECT token FROM fresh WHERE token >= ? ORDER BY token LIMIT 1 OFFSET ?"
        end = self._db.value(sql, self._cursor, rows)
        stretch = (self._cursor, _LAST if end is None else end)
        self._db.execute(
            f"INSERT OR IGNORE INTO buckets SELECT * FROM fresh {_IN_STRETCH}", *stretch
        )
        self._fresh -= self._db.execute(f"DELETE FROM fresh {_IN_STRETCH}", *stretch).rowcount
        if stretch[1] == _LAST:
            self._db.execute("DELETE FROM filings WHERE seq <= ?", self._swept)
        self._cursor = _FIRST if stretch[1] == _LAST else stretch[1] + 1
