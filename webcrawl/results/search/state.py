"""What the search index keeps in SQLite: anchor texts, ranks, and which entries are stale."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.progress import Progress, rounds, tracked
from webcrawl.documents.model import Link
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.links import unpack_links
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.session_ids import key_alone

_MOST_ANCHORS = 60
_RERANK_SHARE = 0.1
_CHANGED = """
    SELECT urls.key, urls.outcome, urls.duplicate_of, location, visit FROM (
        SELECT key FROM visits WHERE id > ? AND outcome != 'confirmed'
        UNION SELECT key FROM rejudged WHERE id > ?
    ) JOIN urls USING (key) JOIN visits ON visits.id = visit
"""
_MARK_ALIAS_TARGETS = """
    WITH RECURSIVE reached (key) AS (
        SELECT key FROM stale UNION SELECT target FROM aliases JOIN reached USING (key)
    ) INSERT INTO stale SELECT key FROM reached
"""
_ADVANCE = "UPDATE progress SET visit = ?, rejudged = ?, language = ?, unranked = unranked + ?"
_ANCHORS = f"""
    WITH RECURSIVE names (key) AS (
        VALUES (?) UNION SELECT aliases.key FROM aliases JOIN names ON target = names.key
    ) SELECT text, url FROM names JOIN anchors USING (key)
    GROUP BY text ORDER BY sum(links) DESC LIMIT {_MOST_ANCHORS}
"""


class IndexState:
    """The tables of state.sql. Writes go through the views of state_triggers.sql."""

    def __init__(self, folder: Path, *, is_new: bool) -> None:
        """Open the state. That of another version has the same tables, and is only read."""
        names = ("state.sqlite", "ledger.sqlite")  # The second is format 1's.
        path = next((folder / n for n in names if (folder / n).exists()), folder / names[0])
        self._db = Database(path, parameters="" if is_new else "mode=rw")
        if is_new:
            self._db.create(__package__, "state.sql")

    @property
    def language(self) -> str | None:
        language: str | None = self._db.value("SELECT language FROM progress")
        return language

    def is_behind(self, catalogue: Catalogue) -> bool:
        has_stale_entries = bool(self._db.value("SELECT 1 FROM stale"))
        return has_stale_entries or self._ids_read() != _latest_ids(catalogue)

    def is_ahead(self, catalogue: Catalogue) -> bool:
        """Return whether the catalogue lacks visits that were read, as an older copy would."""
        return self._ids_read()[0] > _latest_ids(catalogue)[0]

    def read_changes(self, catalogue: Catalogue, language: str, progress: Progress) -> None:
        """Update the anchors for the pages that have changed, and mark their entries as stale."""
        # Only the writer loads the triggers, since that waits for any other writer.
        self._db.create(__package__, "state.sql", "state_triggers.sql")
        with catalogue.snapshot(), self._db.transaction():
            read, latest, count = self._ids_read(), _latest_ids(catalogue), 0
            pages = catalogue.select(_CHANGED, *read)
            pages = tracked(pages, progress, "reading links", latest[0] - read[0])
            for batch in batches(pages, 2000):
                self._db.insert("set_alias", [(row["key"], _target(row)) for row in batch])
                self._count_links(batch, catalogue)
                count += len(batch)
            self._db.execute(_MARK_ALIAS_TARGETS)
            self._db.execute(_ADVANCE, *latest, language, count)

    def rerank_if_due(self, catalogue: Catalogue, progress: Progress) -> None:
        unranked = self._db.value("SELECT unranked FROM progress")
        if unranked <= _RERANK_SHARE * catalogue.pages_fetched():
            return
        from webcrawl.policy.ranks import pagerank
        from webcrawl.results.link_graph import link_graph  # SciPy is slow to import.

        graph = link_graph(catalogue, progress)
        ranks = pagerank(graph.links, step=rounds(progress, "PageRank")) * len(graph.names)
        with self._db.transaction():
            self._db.execute("DELETE FROM ranks")
            for batch in batches(zip(map(key_alone, graph.names), ranks.tolist(), strict=True)):
                self._db.insert("ranks", batch)
            self._db.execute("UPDATE progress SET unranked = 0")

    def stale(self) -> tuple[Iterator[str], int]:
        """Return the keys that must be indexed again, and their number."""
        keys = (key for (key,) in self._db.execute("SELECT key FROM stale"))
        return keys, self._db.value("SELECT count(*) FROM stale")

    def note_indexed(self) -> None:
        self._db.execute("DELETE FROM stale")

    def anchors(self, key: str) -> list[tuple[str, str]]:
        """Return the commonest texts of the links to a page, each with one such link's URL."""
        return self._db.execute(_ANCHORS, key).fetchall()

    def linking_visits(self, key: str, most: int) -> list[int]:
        sql = "SELECT visit FROM links WHERE target = ? LIMIT ?"
        return [visit for (visit,) in self._db.execute(sql, fingerprint(key), most)]

    def ranks(self, keys: Sequence[str]) -> dict[str, float]:
        sql = "SELECT * FROM ranks WHERE key IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(sql, json.dumps(keys)))

    def close(self) -> None:
        self._db.close()

    def _ids_read(self) -> tuple[int, int]:
        visit, rejudged = self._db.execute("SELECT visit, rejudged FROM progress").fetchone()
        return visit, rejudged

    def _count_links(self, pages: Iterable[Row], catalogue: Catalogue) -> None:
        """Count the links of each page's present version, and stop counting those of the last."""
        anchors: Counter[tuple[str, str, str]] = Counter()
        targets = set()
        for page in pages:
            old = self._db.value("SELECT visit FROM sources WHERE key = ?", page["key"])
            for visit, sign in ((old, -1), (page["visit"], 1)) if old != page["visit"] else ():
                found = _links_of(visit, catalogue)
                targets |= {(fingerprint(link.key), visit, sign > 0) for link in found}
                for link in {link for link in found if link.text and not link.nofollow}:
                    anchors[link.key, link.text, link.url] += sign
            self._db.insert("sources", [(page["key"], page["visit"])])
        self._db.insert("count_anchor", sorted((*link, n) for link, n in anchors.items() if n))
        self._db.insert("count_link", sorted(targets))


def _latest_ids(catalogue: Catalogue) -> tuple[int, int]:
    [(rejudged,)] = catalogue.tuples("SELECT coalesce(max(id), 0) FROM rejudged")
    return catalogue.last_visit(), rejudged


def _target(state: Row) -> str | None:
    url = state["duplicate_of"] or state["location"]
    return url and key_alone(url)


def _links_of(visit: int | None, catalogue: Catalogue) -> list[Link]:
    sql = "SELECT key, links, nofollow FROM visits WHERE id = ? AND role = 'page'"
    return [
        link._replace(nofollow=True) if says_nofollow else link
        for key, column, says_nofollow in catalogue.tuples(sql, visit)
        for link in unpack_links(column, key)
        if link.key != key
    ]
