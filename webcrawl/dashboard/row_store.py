"""All rows of a finished report, in an SQLite file, so that a filter and a sort cover them all."""

import json
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from webcrawl.core.database import Database
from webcrawl.repository.catalogue import Row
from webcrawl.results.reports.wording import in_words
from webcrawl.results.tables import shown
from webcrawl.urls.canonical import fingerprint

LONGEST_LIST = 8  # A row's brief form has this many members of each list.

# A list sorts by its length, and a range such as "8 to 15" by its start. Empty cells come last.
_ORDER = """
    json_extract(brief, ?3) IS NULL,
    CASE WHEN json_type(brief, ?3) = 'array' THEN json_extract(lengths, ?3)
        WHEN json_extract(brief, ?3) GLOB '[0-9]* to [0-9]*' THEN json_extract(brief, ?3) + 0
        ELSE json_extract(brief, ?3) END COLLATE NOCASE
"""
# The long columns are last, so that a page of rows never reads them. `whole` is often NULL.
_COLUMNS = "id INTEGER, grouping TEXT, lengths TEXT, brief TEXT, words TEXT, whole TEXT"
_WHOLE = "coalesce(whole, brief)"


class Brief(NamedTuple):
    """A row with its lists cut short."""

    id: str
    row: Row
    lengths: dict[str, int]  # These are the whole lengths of its lists.

    @classmethod
    def of(cls, row: Row) -> Self:
        lists = {name: value for name, value in row.items() if isinstance(value, list)}
        # A row keeps its id when its report is made again, although its lists change.
        id_ = fingerprint(str([value for name, value in row.items() if name not in lists]))
        starts = {name: value[:LONGEST_LIST] for name, value in lists.items()}
        return cls(str(id_), row | starts, {name: len(value) for name, value in lists.items()})


class View(NamedTuple):
    """The rows that a page shows or a download has."""

    group: str | None = None
    text: str = ""
    sort: str = ""  # This names a column, after a minus for the largest first.


def write_rows(path: Path, rows: Iterable[Row], grouped_by: str) -> None:
    with closing(Database(path)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        with db.transaction():
            db.execute(f"CREATE TABLE rows ({_COLUMNS})")
            for row in rows:
                id_, brief, lengths = Brief.of(row)
                whole = None if brief == row else json.dumps(row)
                forms = json.dumps(lengths), json.dumps(brief), _words_of(row), whole
                db.insert("rows", [(id_, row.get(grouped_by), *forms)])
            db.execute("CREATE INDEX by_group ON rows (grouping)")
            db.execute(
                "CREATE TABLE groups AS SELECT grouping, count(*) FROM rows"
                " GROUP BY grouping ORDER BY min(rowid)"
            )


class RowStore:
    def __init__(self, path: Path) -> None:
        self._db = Database(path, parameters="mode=ro&immutable=1")
        self._db.execute("PRAGMA temp_store = FILE")
        self.groups: dict[str | None, int] = dict(self._db.execute("SELECT * FROM groups"))

    def count(self, view: View) -> int:
        if not view.text:
            return self.groups.get(view.group, 0) if view.group else sum(self.groups.values())
        return int(self._db.value(f"SELECT count(*) {_source(view)}", *_arguments(view)[:2]))

    def rows(self, view: View, most: int = -1) -> Iterator[Row]:
        return (json.loads(row) for (row,) in self._select(_WHOLE, view, 0, most))

    def briefs(self, view: View, skip: int, most: int) -> list[Brief]:
        found = self._select("id, brief, lengths", view, skip, most)
        return [Brief(str(id_), *map(json.loads, rest)) for id_, *rest in found]

    def _select(self, columns: str, view: View, skip: int, most: int) -> Iterator[Any]:
        order = f"{_ORDER} {'DESC' if view.sort[0] == '-' else ''}, rowid" if view.sort else "rowid"
        sql = f"SELECT {columns} {_source(view)} ORDER BY {order} LIMIT ?4 OFFSET ?5"
        return self._db.execute(sql, *_arguments(view), most, skip)

    def row(self, id_: int) -> Row | None:
        found = self._db.value(f"SELECT {_WHOLE} FROM rows WHERE id = ?", id_)
        return json.loads(found) if found else None

    def naming(self, url: str, most: int) -> Iterator[Row]:
        """Yield the rows in which a value is this very URL."""
        sql = f"SELECT {_WHOLE} FROM rows WHERE instr({_WHOLE}, ?) LIMIT ?"
        return (json.loads(row) for (row,) in self._db.execute(sql, json.dumps(url), most))

    def close(self) -> None:
        self._db.close()


def _source(view: View) -> str:
    group = "grouping = ?1" if view.group else "?1 IS NULL"
    text = "instr(words, ?2)" if view.text else "?2 = ''"
    return f"FROM rows WHERE {group} AND {text}"


def _arguments(view: View) -> tuple[str | None, str, str]:
    column = view.sort.lstrip("-")
    return view.group or None, _plain(view.text), f"$.{column if column.isidentifier() else '_'}"


def _words_of(row: Row) -> str:
    """Return what a filter searches: each value as it is stored, and as it is shown."""
    values = (form for name, value in row.items() for form in (value, in_words(name, value)))
    return _plain("\n".join(dict.fromkeys(text for value in values for text in _texts(value))))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _texts(one)
    elif value is not None:
        yield value if isinstance(value, str) else shown(value)
        yield from [str(value)] if type(value) is int else ()


def _plain(text: str) -> str:
    text = unquote(text.encode(errors="replace").decode()).replace("\0", "")
    return unicodedata.normalize("NFKC", text).casefold()
