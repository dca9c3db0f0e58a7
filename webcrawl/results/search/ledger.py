"""What the catalogue's news mean for the index: which entries are stale, and each one's anchors."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.progress import Progress, rounds, tracked
from webcrawl.documents.model import Link
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.log import links
from webcrawl.urls.canonical import canonical_key, fingerprint

_MOST_ANCHORS = 60
_RERANK_SHARE = 0.1
_NEWS = """
    SELECT urls.key, urls.outcome, urls.duplicate_of, location, visit FROM (
        SELECT key FROM visits WHERE id > ? AND outcome != 'confirmed'
        UNION SELECT key FROM rejudged WHERE id > ?
    ) JOIN urls USING (key) JOIN visits ON visits.id = visit
"""
_SPREAD = """
    WITH RECURSIVE reached (key) AS (
        SELECT key FROM stale UNION SELECT target FROM aliases JOIN reached USING (key)
    ) INSERT INTO stale SELECT key FROM reached
"""
_ANCHORS = f"""
    WITH RECURSIVE names (key) AS (
        VALUES (?) UNION SELECT aliases.key FROM aliases JOIN names ON target = names.key
    ) SELECT text, url FROM names JOIN anchors USING (key)
    GROUP BY text ORDER BY sum(links) DESC LIMIT {_MOST_ANCHORS}
"""


class Ledger:
    def __init__(self, path: Path) -> None:
        self._db = Database(path)
        self._db.create(__package__, "ledger.sql", "ledger_triggers.sql")

    @property
    def language(self) -> str | None:
        language: str | None = self._db.value("SELECT language FROM progress")
        return language

    def is_behind(self, catalogue: Catalogue) -> bool:
        return self._taken() != _marks(catalogue) or bool(self._db.value("SELECT 1 FROM stale"))

    def is_ahead(self, catalogue: Catalogue) -> bool:
        """As after the catalogue has been put back from an older copy."""
        return self._taken()[0] > _marks(catalogue)[0]

    def take_in(self, catalogue: Catalogue, language: str, progress: Progress) -> None:
        with catalogue.snapshot(), self._db.transaction():
            taken, marks, count = self._taken(), _marks(catalogue), 0
            news = catalogue.select(_NEWS, *taken)
            for batch in batches(
                tracked(news, progress, "reading links", marks[0] - taken[0]), 2000
            ):
                self._db.insert("point", [(row["key"], _target(row)) for row in batch])
                self._count_links(batch, catalogue)
                count += len(batch)
            self._db.execute(_SPREAD)
            sql = (
                "UPDATE progress SET visit = ?, rejudged = ?, language = ?, unranked = unranked + ?"
            )
            self._db.execute(sql, *marks, language, count)

    def rerank_if_due(self, catalogue: Catalogue, progress: Progress) -> None:
        unranked = self._db.value("SELECT unranked FROM progress")
        if unranked <= _RERANK_SHARE * catalogue.pages_fetched():
            return
        from webcrawl.policy.ranks import pagerank
        from webcrawl.results.link_graph import link_graph  # SciPy is slow to import

        graph = link_graph(catalogue, progress)
        ranks = pagerank(graph.links, step=rounds(progress, "PageRank")) * len(graph.names)
        with self._db.transaction():
            self._db.execute("DELETE FROM ranks")
            for batch in batches(zip(map(canonical_key, graph.names), ranks.tolist(), strict=True)):
                self._db.insert("ranks", batch)
            self._db.execute("UPDATE progress SET unranked = 0")

    def stale(self) -> tuple[Iterator[str], int]:
        keys = (key for (key,) in self._db.execute("SELECT key FROM stale"))
        return keys, self._db.value("SELECT count(*) FROM stale")

    def note_indexed(self) -> None:
        self._db.execute("DELETE FROM stale")

    def anchors(self, key: str) -> list[tuple[str, str]]:
        """The commonest texts, each with a URL that it was linked by."""
        return self._db.execute(_ANCHORS, key).fetchall()

    def linking_visits(self, key: str, most: int) -> list[int]:
        sql = "SELECT visit FROM links WHERE target = ? LIMIT ?"
        return [visit for (visit,) in self._db.execute(sql, fingerprint(key), most)]

    def ranks(self, keys: Sequence[str]) -> dict[str, float]:
        sql = "SELECT * FROM ranks WHERE key IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(sql, json.dumps(keys)))

    def close(self) -> None:
        self._db.close()

    def _taken(self) -> tuple[int, int]:
        visit, rejudged = self._db.execute("SELECT visit, rejudged FROM progress").fetchone()
        return visit, rejudged

    def _count_links(self, pages: Iterable[Row], catalogue: Catalogue) -> None:
        """Those of each page's present version, in the place of those of the last."""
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


def _marks(catalogue: Catalogue) -> tuple[int, int]:
    [(rejudged,)] = catalogue.tuples("SELECT coalesce(max(id), 0) FROM rejudged")
    return catalogue.last_visit(), rejudged


def _target(state: Row) -> str | None:
    url = state["duplicate_of"] or state["location"]
    return url and canonical_key(url)


def _links_of(visit: int | None, catalogue: Catalogue) -> list[Link]:
    sql = "SELECT key, links, nofollow FROM visits WHERE id = ? AND role = 'page'"
    return [
        link._replace(nofollow=True) if says_nofollow else link
        for key, column, says_nofollow in catalogue.tuples(sql, visit)
        for link in links(column)
        if link.key != key
    ]
