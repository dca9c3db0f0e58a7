"""The pages of a job as they were archived, for the reports that look at their markup."""

from collections.abc import Iterator

from webcrawl.analysis.progress import Progress, tracked
from webcrawl.documents.model import HTML_TYPES
from webcrawl.network.messages import Head
from webcrawl.outcomes import Outcome
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job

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
            yield visit, *response_of(visit, job, catalogue)
