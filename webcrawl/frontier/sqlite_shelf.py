"""The shelf in SQLite."""

import json
import math
from collections.abc import Iterator, Sequence

from webcrawl.database import Database
from webcrawl.frontier.shelf import Shelved

_BATCH = 1000
_COLUMNS = "id, host, due, payload"


class SqliteShelf:
    def __init__(self, db: Database) -> None:
        self._db = db

    def recall(self, until: float, limit: int) -> int:
        source = "(SELECT id FROM shelf WHERE due <= ? ORDER BY due LIMIT ?)"
        with self._db.transaction():
            self._db.insert("step_recall", ids := self._db.rows("id", source, until, limit))
        return len(ids)

    def find(self, wanted: Sequence[tuple[int, str]]) -> list[Shelved]:
        source = "shelf WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._db.rows(_COLUMNS, source, json.dumps([id_ for id_, _ in wanted]))
        return list(map(Shelved._make, rows))

    def amend(self, changes: Sequence[tuple[Shelved, str]]) -> None:
        with self._db.transaction():
            self._db.insert("step_amend", [(*new, was) for new, was in changes])

    def batches(self) -> Iterator[list[Shelved]]:
        after, source = -math.inf, "(SELECT * FROM shelf WHERE id > ? ORDER BY id LIMIT ?)"
        while page := self._db.rows(_COLUMNS, source, after, _BATCH):
            yield list(map(Shelved._make, page))
            after = page[-1][0]

    def next_due(self) -> float | None:
        due: float | None = self._db.value("SELECT min(due) FROM shelf")
        return due
