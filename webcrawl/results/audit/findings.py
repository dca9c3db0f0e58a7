"""The findings of one audit, and their grouping into rows, so that each fault is shown once."""

from collections.abc import Iterable, Iterator

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.repository.catalogue import Row
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.known import path_at

# The same fault in this many pages is taken for their template's.
_TEMPLATE = 5
_OF_SEVERAL_PAGES = (Check.REPEATED_TITLE, Check.REPEATED_DESCRIPTION)
_ROWS = """
    CREATE TABLE rows AS
    SELECT kind, url, detail, count(DISTINCT page) AS pages, 0 AS shared FROM findings
        WHERE page != '' GROUP BY kind, url, detail
    UNION ALL SELECT kind, min(url), detail, count(*), 1 FROM own
        WHERE is_shared GROUP BY kind, detail
    UNION ALL SELECT kind, url, detail, 0, 0 FROM own WHERE NOT is_shared
"""
_OWN = """
    CREATE TABLE own AS SELECT *, count(*) OVER (PARTITION BY kind, detail)
        >= iif(kind IN (?, ?), 2, ?) AS is_shared
    FROM (SELECT DISTINCT kind, detail, url FROM findings WHERE page = '')
"""
_SOURCES = """
    SELECT DISTINCT page, text FROM findings WHERE (kind, url, detail) = (?, ?, ?) AND page != ''
    ORDER BY page, text
"""
_SHARING = "SELECT url, '' FROM own WHERE (kind, detail) = (?, ?) ORDER BY url"


class Findings:
    """`origin` is the site's, if it has only one."""

    def __init__(self, db: Database, found: Iterable[Finding], origin: str | None) -> None:
        self._db, self._origin = db, origin
        db.execute("CREATE TABLE findings (kind, url, detail, page, text)")
        for batch in batches(found):
            db.insert("findings", batch)
        db.execute("CREATE INDEX by_url ON findings (kind, url) WHERE page != ''")
        db.execute(_OWN, *_OF_SEVERAL_PAGES, _TEMPLATE)
        db.execute("CREATE INDEX by_detail ON own (kind, detail)")
        db.execute(_ROWS)
        counts = dict(db.execute("SELECT kind, count(*) FROM rows GROUP BY kind"))
        self.counts = {check: counts[check] for check in Check if check in counts}

    def rows(self) -> Iterator[Row]:
        for check in self.counts:
            yield from self.rows_of(check)

    def rows_of(self, check: Check) -> Iterator[Row]:
        """Yield a check's rows, those with the most pages first."""
        sql = "SELECT url, detail, pages, shared FROM rows WHERE kind = ?"
        for url, detail, count, shared in self._db.execute(f"{sql} ORDER BY 3 DESC, 1, 2", check):
            asked = (_SHARING, check, detail) if shared else (_SOURCES, check, url, detail)
            pages = self._db.execute(*asked) if count else ()
            yield {
                "check": check.value,
                "severity": check.severity.value,
                "url": url,
                "detail": detail,
                "pages": [{"url": page, "text": text} for page, text in pages],
                "shared": bool(shared),
                "path": path_at(self._origin, url),
            }
