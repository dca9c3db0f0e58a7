"""How every SQLite file in a job is opened and written."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from webcrawl.core.formats import FORMAT, check_format

_ROWS_PER_STATEMENT = 64


class Database:
    """One connection, for one thread at a time.

    sqlite3 gives up the GIL for every row that it writes or returns, and beside a busy reactor
    each return of the GIL costs more than the row did. So `insert` and `rows` move many rows in
    one step, and work that is done per row lives in triggers.
    """

    def __init__(self, path: Path, *, durable: bool = False, parameters: str = "") -> None:
        """Open the file, or create it. `parameters` is the query of an SQLite URI."""
        self.path = path
        self._db = sqlite3.connect(
            f"{path.absolute().as_uri()}?{parameters}",
            uri=True,
            timeout=30,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.execute("PRAGMA cache_size = -16384")
        self.execute("PRAGMA wal_autocheckpoint = 4000")
        self.execute("PRAGMA temp_store = MEMORY")

    @property
    def format(self) -> int:
        """Return the format that the file states. Format 1 left its `user_version` at 0."""
        return check_format(self.value("PRAGMA user_version") or 1, str(self.path))

    @property
    def is_empty(self) -> bool:
        """Return whether the file has no tables, as after a kill during a job's first start."""
        return not self.value("SELECT count(*) FROM sqlite_master")

    def create(self, package: str, schema: str, program: str | None = None) -> None:
        """Make the tables in `schema` if the file is empty, and then run `program`.

        Both name SQL files in `package`. The program holds the triggers and views. They are
        temporary, so a job always runs those of the release that opens it.
        """
        if self.is_empty:
            self.execute("PRAGMA journal_mode = WAL")
            self._run(f"PRAGMA user_version = {FORMAT}; {(files(package) / schema).read_text()}")
        if program:
            assert self.format == FORMAT, "a file is migrated before it is opened for writing"
            self._run((files(package) / program).read_text())

    def _run(self, script: str) -> None:
        self._db.executescript(f"BEGIN IMMEDIATE; {script} COMMIT;")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all of a block or none of it. Inside another transaction, it is a part of that."""
        if self._db.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def execute(self, sql: str, *arguments: Any) -> sqlite3.Cursor:
        return self._db.execute(sql, arguments)

    def value(self, sql: str, *arguments: Any) -> Any:
        """Return the first column of the first row, or None."""
        row = self.execute(sql, *arguments).fetchone()
        return row[0] if row else None

    def rows(self, columns: str, source: str, *arguments: Any) -> list[list[Any]]:
        """Return the rows of `SELECT columns FROM source`. The columns must hold no blobs."""
        sql = f"SELECT json_group_array(json_array({columns})) FROM {source}"
        found: list[list[Any]] = json.loads(self.value(sql, *arguments))
        return found

    def insert(self, target: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            chunk = rows[start : start + _ROWS_PER_STATEMENT]
            marks = ",".join([f"({','.join('?' * len(chunk[0]))})"] * len(chunk))
            values = [value for row in chunk for value in row]
            self._db.execute(f"INSERT {on_conflict} INTO {target} VALUES {marks}", values)

    def insert_named(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert rows that all name the same columns, in the same order."""
        if rows:
            self.insert(f"{table} ({', '.join(rows[0])})", [list(row.values()) for row in rows])

    def close(self) -> None:
        self._db.close()


@contextmanager
def scratch_database() -> Iterator[Database]:
    """Yield a temporary database, for what is too large to sort or look up in memory."""
    with TemporaryDirectory() as folder, closing(Database(Path(folder, "scratch"))) as db:
        for pragma in ("synchronous = OFF", "journal_mode = MEMORY", "temp_store = FILE"):
            db.execute(f"PRAGMA {pragma}")
        yield db
