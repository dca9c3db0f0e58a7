"""The steps that bring a job directory to format 2, and the views that stand in for them."""

import math
from collections.abc import Callable

from webcrawl.core.database import Database
from webcrawl.frontier.sqlite.index import SqliteIndex
from webcrawl.repository.migrations.to_2.duplicates import file_again
from webcrawl.repository.migrations.to_2.state import RULES, SHARED, Rule


def drop_triggers_and_views(db: Database) -> None:
    """Drop the stored triggers and views, apart from the view that users query."""
    stored = "sqlite_master WHERE type IN ('trigger', 'view') AND name != 'links'"
    for kind, name in db.rows("type, name", stored):
        db.execute(f'DROP {kind} IF EXISTS "{name}"')


def add_metadata(db: Database) -> None:
    """Add the columns for metadata, Markdown and time, and the indexes that find warnings."""
    db.execute("ALTER TABLE visits ADD COLUMN metadata TEXT")
    db.execute("ALTER TABLE visits ADD COLUMN markdown BLOB")
    db.execute("ALTER TABLE visits ADD COLUMN seconds REAL")
    db.execute(
        "CREATE INDEX urls_imperfect ON urls (visit) WHERE visit NOT NULL AND (detail ="
        " 'the page is empty until scripts build it' OR (outcome = 'stored' AND reason NOT NULL))"
    )
    db.execute(
        "CREATE INDEX urls_refused ON urls (reason) WHERE outcome = 'refused'"
        " AND reason NOT IN ('out_of_scope', 'max_depth', 'view', 'action')"
    )


def add_storage(db: Database) -> None:
    for table in (
        "series (name TEXT PRIMARY KEY, serial INTEGER, mark TEXT, published_at REAL, ending TEXT)",
        "publication (sent TEXT NOT NULL, planned TEXT)",
        "unpublished (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, entry INTEGER)",
    ):
        db.execute(f"CREATE TABLE {table}")


def move_crawl_state(db: Database) -> None:
    db.execute(
        "CREATE TABLE crawl_state (section TEXT, name TEXT, value TEXT,"
        " PRIMARY KEY (section, name)) WITHOUT ROWID"
    )
    db.execute(f"INSERT INTO crawl_state {_CRAWL_STATE}")
    db.execute("DELETE FROM notes WHERE host GLOB '(*)'")
    db.execute("DROP TABLE shared")


def rename_frontier(db: Database) -> None:
    for statement in (
        "ALTER TABLE notes RENAME TO host_state",
        "UPDATE host_state SET name = 'probe' || substr(name, 8) WHERE name GLOB 'witness *'",
        "ALTER TABLE shelf RENAME TO schedule",
        "DROP INDEX shelf_due",
        "CREATE INDEX schedule_due ON schedule (due)",
        "ALTER TABLE tally RENAME chores TO background",
        "DROP INDEX hosts_chores",
        "ALTER TABLE hosts RENAME chores TO background",
        "CREATE INDEX hosts_background ON hosts (due)"
        " WHERE background > 0 AND turns < slots AND hold IN ('', 'max_pages_per_host')",
    ):
        db.execute(statement)


def shorten_sketches(db: Database) -> None:
    measure = db.value(
        "SELECT value FROM crawl_state WHERE (section, name) = ('crawl', 'similarity')"
    )
    for table in ("buckets", "filings"):
        db.execute(f"DELETE FROM {table}")
    index, after = SqliteIndex(db), -math.inf
    batch = "(SELECT * FROM originals WHERE id > ? ORDER BY id LIMIT 5000)"
    while rows := db.rows("id, record", batch, after):
        file_again(index, (record for _, record in rows), measure)
        after = rows[-1][0]


def _selection(rule: Rule) -> str:
    """Return the query for the rows that a rule moves, as rows of `crawl_state`."""
    earlier = [r for r in RULES[: RULES.index(rule)] if r.source == rule.source]
    tests = [f"name GLOB '{rule.pattern}'", *(f"name NOT GLOB '{r.pattern}'" for r in earlier)]
    source = "shared WHERE" if rule.source == SHARED else f"notes WHERE host = '{rule.source}' AND"
    is_prefix = rule.pattern.endswith("*")
    name = f"substr(name, {len(rule.pattern)})" if is_prefix else f"'{rule.name or rule.pattern}'"
    condition = " AND ".join([*tests, "value != ''"])
    return f"SELECT '{rule.section}', {name}, value FROM {source} {condition}"


_CRAWL_STATE = " UNION ALL ".join(map(_selection, RULES))

# The steps of a file run in this order, in one transaction.
STEPS: dict[str, list[Callable[[Database], None]]] = {
    "catalogue.sqlite": [drop_triggers_and_views, add_metadata, add_storage],
    "frontier.sqlite": [
        drop_triggers_and_views,
        move_crawl_state,
        rename_frontier,
        shorten_sketches,
    ],
}

# A temporary view hides a stored table of the same name.
VIEWS: dict[str, list[str]] = {
    "catalogue.sqlite": [
        "CREATE TEMP VIEW visits AS SELECT *, NULL AS metadata, NULL AS markdown,"
        " NULL AS seconds FROM main.visits"
    ],
    "frontier.sqlite": [
        f"CREATE TEMP VIEW crawl_state (section, name, value) AS {_CRAWL_STATE}",
        "CREATE TEMP VIEW host_state AS SELECT * FROM notes",
        "CREATE TEMP VIEW schedule AS SELECT * FROM shelf",
        "CREATE TEMP VIEW tally AS SELECT *, chores AS background FROM main.tally",
    ],
}
