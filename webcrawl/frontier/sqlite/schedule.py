"""The revisit schedule in SQLite."""

import json
import math
from collections.abc import Iterator, Sequence

from webcrawl.core.database import Database
from webcrawl.frontier.contract import BACKGROUND
from webcrawl.frontier.schedule import Scheduled

_BATCH = 1000
_COLUMNS = "id, host, due, payload"


class SqliteSchedule:
    def __init__(self, db: Database) -> None:
        self._db = db

    def requeue_due(self, until: float, limit: int) -> int:
        due = "FROM schedule WHERE due <= ? ORDER BY due, id LIMIT ?"
        queue = f"INSERT INTO queue (host, priority, payload) SELECT host, ?, payload {due}"
        delete = f"DELETE FROM schedule WHERE id IN (SELECT id {due})"
        with self._db.transaction():
            self._db.execute(queue, BACKGROUND, until, limit)
            return self._db.execute(delete, until, limit).rowcount

    def find(self, wanted: Sequence[tuple[int, str]]) -> list[Scheduled]:
        source = "schedule WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._db.rows(_COLUMNS, source, json.dumps([id_ for id_, _ in wanted]))
        return list(map(Scheduled._make, rows))

    def amend(self, changes: Sequence[tuple[Scheduled, str]]) -> None:
        with self._db.transaction():
            self._db.insert("step_amend", [(*new, was) for new, was in changes])

    def batches(self) -> Iterator[list[Scheduled]]:
        after, source = -math.inf, "(SELECT * FROM schedule WHERE id > ? ORDER BY id LIMIT ?)"
        while page := self._db.rows(_COLUMNS, source, after, _BATCH):
            yield list(map(Scheduled._make, page))
            after = page[-1][0]

    def next_due(self) -> float | None:
        due: float | None = self._db.value("SELECT min(due) FROM schedule")
        return due
