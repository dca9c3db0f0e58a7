"""Several directories of one crawl."""

from collections.abc import Sequence
from dataclasses import replace

from webcrawl.errors import UserError
from webcrawl.repository.job import Job, Manifest


def common_manifest(jobs: Sequence[Job]) -> Manifest:
    """That of the job which was started last, with the seeds of all."""
    manifests = {job: job.manifest() for job in jobs}
    first = manifests[jobs[0]]
    for job, manifest in manifests.items():
        if (manifest.crawl_id, manifest.spider) != (first.crawl_id, first.spider):
            raise UserError(
                f"{job.path} belongs to the crawl {manifest.crawl_id!r}, and {jobs[0].path} to "
                f"{first.crawl_id!r}. Name the directories of one crawl's workers."
            )
        if not job.catalogue_path.exists():
            raise UserError(f"{job.catalogue_path} is missing. Restore it, or leave that job out.")
    seeds = [seed for manifest in manifests.values() for seed in manifest.seeds]
    latest = manifests[max(jobs, key=Job.started_at)]
    return replace(latest, seeds=list(dict.fromkeys(seeds)))
