"""The pages of a job as they were archived, for the reports that look at their markup."""

import json
from collections.abc import Iterator

from webcrawl.core.outcomes import Outcome
from webcrawl.core.progress import Progress, tracked
from webcrawl.documents.model import HTML_TYPES, Link, Listing
from webcrawl.fetch.messages import Head
from webcrawl.repository.bodies import as_read
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.repository.log import links

_PRESENT = "FROM visits CROSS JOIN urls WHERE urls.key = visits.key AND visit = visits.id"
_KEPT = """
    SELECT visits.* FROM visits CROSS JOIN urls ON urls.key = visits.key AND visit = visits.id
    WHERE urls.role = 'page' AND urls.outcome IN ('stored', 'duplicate') ORDER BY visits.id
"""


def archived_html(
    job: Job, catalogue: Catalogue, progress: Progress
) -> Iterator[tuple[Row, Head, bytes]]:
    """Each one's latest visit, head and content, duplicates included."""
    outcomes = catalogue.outcomes()
    total = sum(outcomes.get(outcome, 0) for outcome in (Outcome.STORED, Outcome.DUPLICATE))
    for visit in tracked(catalogue.select(_KEPT), progress, "reading pages", total):
        if visit["warc_file"] and visit["content_type"] in HTML_TYPES:
            yield visit, *as_read(visit, job, catalogue)


def present_links(catalogue: Catalogue) -> Iterator[tuple[str, Link]]:
    """Those of each page's latest version, each with the page's URL."""
    for url, column in catalogue.tuples(
        f"SELECT urls.url, links {_PRESENT} AND urls.role = 'page'"
    ):
        yield from ((url, link) for link in links(column))


def present_listings(catalogue: Catalogue) -> Iterator[tuple[str, Listing]]:
    for url, column in catalogue.tuples(
        f"SELECT urls.url, listings {_PRESENT} AND listings NOT NULL"
    ):
        yield from ((url, Listing(*fields)) for fields in json.loads(column))
