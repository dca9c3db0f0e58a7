"""The warnings for an archive that holds more or less than its catalogue says."""

from collections.abc import Iterator

from webcrawl.repository.catalogue import PARTIAL, Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.mismatches import is_outdated, lost_bodies
from webcrawl.results.warnings.model import CrawlWarning, Remedy


def of_archive(job: Job, catalogue: Catalogue) -> Iterator[CrawlWarning]:
    if catalogue.progress()[1] != PARTIAL and is_outdated(job, catalogue):
        count = max(job.committed_visits() - catalogue.last_visit(), 1)
        cause, advice = "the catalogue is older than the archive", "let a resume read the rest back"
        yield CrawlWarning("outdated_catalogue", count, str(job.warc_dir), cause, advice, Remedy())
    if (upstream := job.upstream()) and (places := upstream.lacking):
        cause = f"the storage lacks pages that the worker in {places[0]} has fetched"
        advice = "resume that worker. If its directory is lost, stop the others"
        remedy = Remedy(first=("rebuild", "--force"))
        yield CrawlWarning("lost_pieces", len(places), upstream.location, cause, advice, remedy)
    if lost := lost_bodies(job, catalogue):
        cause = "a WARC file is missing or cut short"
        advice = "restore the file, or else store its pages again"
        remedy = Remedy(options={"refresh": "all"})
        yield CrawlWarning("lost_bodies", len(lost), min(lost.values()), cause, advice, remedy)
