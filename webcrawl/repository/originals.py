"""Classifying pages as originals or duplicates again, from the catalogue.

This is needed when an original changes or goes, and when two workers fetch copies of a page at the
same moment and each stores an original.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.duplicates.index import DuplicateClassifier, Index, Original, Verdict
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.urls.canonical import keys_of

_PAGES = "urls JOIN visits ON visits.id = visit WHERE signature IS NOT NULL"
_COPIES = f"SELECT signature, urls.duplicate_of FROM {_PAGES} AND urls.outcome = 'duplicate'"
_AMONG = "IN (SELECT value FROM json_each(?))"


@contextmanager
def scratch_index() -> Iterator[Index]:
    with TemporaryDirectory() as folder, closing(SqliteStore(Path(folder, "index"))) as store:
        yield store.index


def reclassify_all(db: Database, index: Index, measure: Similarity) -> None:
    """Classify the originals against each other, and then the duplicates that have lost theirs.

    The index must be empty. Each query is sorted, and so read whole before any change.
    """
    classifier = DuplicateClassifier(index, measure)

    def run(records: Iterable[str]) -> None:
        for batch in batches(records):
            record_verdicts(db, reclassify(classifier, batch, measure))

    originals = f"SELECT signature FROM {_PAGES} AND urls.outcome = 'stored' ORDER BY fetched_at"
    run(record for (record,) in db.execute(originals))
    copies = db.execute(f"{_COPIES} ORDER BY fetched_at")
    run(record for record, of in copies if not _still_matches(db, record, of, measure))


def merge_copies(db: Database, index: Index, measure: Similarity, after: int) -> int:
    """Merge the copies that processes with one catalogue have each stored at the same moment.

    The originals among the visits after the given one are compared. Return the last visit.
    """
    last: int = db.value("SELECT coalesce(max(id), 0) FROM visits")
    latest = "visits CROSS JOIN urls ON urls.key = visits.key AND visit = id WHERE id > ?"
    sql = f"SELECT signature FROM {latest} AND urls.outcome = 'stored' AND signature NOT NULL"
    with scratch_index() as scratch:
        among_these, among_all = (DuplicateClassifier(i, measure) for i in (scratch, index))
        verdicts: list[Verdict] = []
        for batch in batches((record for (record,) in db.execute(sql, after)), 500):
            verdicts += [one for one in reclassify(among_these, batch, measure) if one.match]
    copies = [match.original if match.displaced else page for page, match in verdicts if match]
    with db.transaction():
        record_verdicts(db, verdicts)
        # One process may also have filed or named an original that another was just displacing.
        sql = f"SELECT signature, urls.duplicate_of FROM {latest} AND urls.outcome = 'duplicate'"
        rows = db.execute(f"{sql} AND signature NOT NULL", after).fetchall()
        filed = index.find([Original.decode(record).id for record, _ in rows])
        index.withdraw([copy.with_bands(measure) for copy in filed])
        urls = {*(copy.url for copy in copies), *(original for _, original in rows)}
        lost = orphans(db, sorted(urls), [], measure)
        record_verdicts(db, reclassify(among_all, lost, measure))
    return last


def orphans(
    db: Database, originals: Sequence[str], copies: Sequence[str], measure: Similarity
) -> list[str]:
    """Return the signatures of the duplicates that have lost their original.

    The candidates are the duplicates of the URLs in `originals`, and the pages with the keys in
    `copies`. One whose original another worker holds is left to the merge.
    """
    rows = [
        row
        for column, values in (("duplicate_of", originals), ("key", copies))
        for row in db.execute(f"{_COPIES} AND urls.{column} {_AMONG}", json.dumps(values))
    ]
    lost = (record for record, of in rows if _still_matches(db, record, of, measure) is False)
    return list(dict.fromkeys(lost))


def reclassify(
    classifier: DuplicateClassifier, records: Sequence[str], measure: Similarity
) -> list[Verdict]:
    """Return a verdict on each page, and add those that turn out to be originals to the index."""
    pages = [Original.decode(record).with_bands(measure) for record in records]
    verdicts = list(map(Verdict, pages, classifier.classify(pages)))
    classifier.file([page for page, match in verdicts if not match or match.displaced])
    return verdicts


def record_verdicts(db: Database, verdicts: Iterable[Verdict]) -> None:
    for page, match in verdicts:
        if match is None or match.displaced:
            sql = "UPDATE urls SET outcome = 'stored', reason = NULL, duplicate_of = NULL"
            db.execute(f"{sql} WHERE key = ? AND outcome = 'duplicate'", page.key)
        if match:
            copy, original = (match.original, page) if match.displaced else (page, match.original)
            reason = Reason.EXACT_COPY if match.exact else Reason.NEAR_DUPLICATE
            sql = "UPDATE urls SET outcome = ?, reason = ?, duplicate_of = ? WHERE key = ?"
            db.execute(sql, Outcome.DUPLICATE, reason, original.url, copy.key)
        if match and match.displaced:
            sql = "UPDATE urls SET duplicate_of = ?, reason = iif(?, reason, 'near_duplicate')"
            db.execute(f"{sql} WHERE duplicate_of = ?", page.url, match.exact, match.original.url)


def _still_matches(db: Database, copy: str, original: str, measure: Similarity) -> bool | None:
    """Return whether a copy still matches its original, or None if that has no visit here."""
    sql = "SELECT urls.outcome, signature FROM urls JOIN visits ON id = visit WHERE urls.key = ?"
    rows = (db.execute(sql, key).fetchone() for key in keys_of(original))
    if not (row := next(filter(None, rows), None)):
        return None
    if row[0] != Outcome.STORED or row[1] is None:
        return False
    one, other = (Original.decode(record).signature for record in (copy, row[1]))
    return one.similarity(other) >= measure.threshold and not one.differs_from(other)
