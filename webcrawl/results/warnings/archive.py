"""The warning for pages whose WARC file is lost."""

from collections.abc import Iterator

from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.mismatches import lost_bodies
from webcrawl.results.warnings.model import CrawlWarning, Remedy


def of_archive(job: Job, catalogue: Catalogue) -> Iterator[CrawlWarning]:
    if lost := lost_bodies(job, catalogue):
        cause = "a WARC file is missing or cut short"
        advice = "restore the file, or else store its pages again"
        remedy = Remedy(options={"refresh": "all"})
        yield CrawlWarning("lost_bodies", len(lost), min(lost.values()), cause, advice, remedy)
