"""The present pages, links and sitemap entries of a job, for the reports that read them all."""

import json
from collections.abc import Iterator

from webcrawl.core import media_types
from webcrawl.core.outcomes import Outcome
from webcrawl.core.progress import tracked
from webcrawl.documents.model import HTML_TYPES, Link, Listing
from webcrawl.fetch.messages import Head
from webcrawl.repository.bodies import as_read
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.links import unpack_links
from webcrawl.results.query import Query

# CROSS JOIN makes SQLite read the visits in the order in which they lie on the disk.
PRESENT = "FROM visits CROSS JOIN urls WHERE urls.key = visits.key AND visit = visits.id"
_PAGES = f"{PRESENT} AND urls.role = 'page'"
_KEPT = f"SELECT visits.* {_PAGES} AND urls.outcome IN ('stored', 'duplicate') ORDER BY visits.id"


def archived_html(query: Query) -> Iterator[tuple[Row, Head, bytes]]:
    """Yield the latest visit, the head and the content of each HTML page, duplicates included."""
    outcomes = query.catalogue.outcomes()
    total = sum(outcomes.get(outcome, 0) for outcome in (Outcome.STORED, Outcome.DUPLICATE))
    for visit in tracked(query.catalogue.select(_KEPT), query.meter, "reading pages", total):
        if visit["warc_file"] and visit["content_type"] in HTML_TYPES:
            yield visit, *as_read(visit, query.job, query.catalogue)


def present_links(catalogue: Catalogue) -> Iterator[tuple[str, Link]]:
    """Yield the links of the latest version of each page, each with the URL of that page."""
    for url, key, column in catalogue.tuples(f"SELECT urls.url, urls.key, links {_PAGES}"):
        yield from ((url, link) for link in unpack_links(column, key))


def present_listings(catalogue: Catalogue) -> Iterator[tuple[str, Listing]]:
    """Yield the entries of the latest version of each sitemap and feed, each with its URL."""
    sql = f"SELECT urls.url, listings {PRESENT} AND listings NOT NULL"
    for url, column in catalogue.tuples(sql):
        yield from ((url, Listing(*fields)) for fields in json.loads(column))


def archived_styles(catalogue: Catalogue) -> Iterator[Row]:
    sql = f"SELECT visits.* {PRESENT} AND content_type = ? AND warc_file NOT NULL AND status = 200"
    return catalogue.select(sql, media_types.CSS)
