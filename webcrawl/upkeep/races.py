"""Settling races: two workers that meet twin pages at one moment each store an original."""

from webcrawl.database import Database
from webcrawl.duplicates.index import Index, Judge, Match, Original
from webcrawl.duplicates.signature import Likeness
from webcrawl.outcomes import Outcome, Reason
from webcrawl.repository.log import batches
from webcrawl.upkeep.refill import with_bands
from webcrawl.urls.canonical import canonical_key

_PAGES = "SELECT signature FROM urls JOIN visits ON visits.id = visit WHERE signature IS NOT NULL"
_ORIGINALS = f"{_PAGES} AND urls.outcome = 'stored' ORDER BY fetched_at"
_ORPHANS = f"""
    {_PAGES} AND urls.outcome = 'duplicate'
    AND urls.duplicate_of NOT IN (SELECT url FROM urls WHERE outcome = 'stored') ORDER BY fetched_at
"""


def settle_races(db: Database, index: Index, likeness: Likeness) -> None:
    """Judge the originals against each other, and then the duplicates that have lost theirs."""
    judge = Judge(index, likeness.threshold)
    with db.transaction():
        for sql in (_ORIGINALS, _ORPHANS):
            for rows in batches(db.execute(sql)):  # sorted, and so read whole before any change
                pages = [with_bands(signature, likeness) for (signature,) in rows]
                verdicts = list(zip(pages, judge.judge(pages), strict=True))
                judge.file([page for page, match in verdicts if not match or match.displaced])
                for page, match in verdicts:
                    _apply(db, page, match)


def _apply(db: Database, page: Original, match: Match | None) -> None:
    key = canonical_key(page.url)
    if match is None or match.displaced:
        sql = "UPDATE urls SET outcome = 'stored', reason = NULL, duplicate_of = NULL"
        db.execute(f"{sql} WHERE key = ? AND outcome = 'duplicate'", key)
    if match:
        copy, original = (match.original, page) if match.displaced else (page, match.original)
        reason = Reason.EXACT_COPY if match.exact else Reason.NEAR_DUPLICATE
        sql = "UPDATE urls SET outcome = ?, reason = ?, duplicate_of = ? WHERE key = ?"
        db.execute(sql, Outcome.DUPLICATE, reason, original.url, canonical_key(copy.url))
