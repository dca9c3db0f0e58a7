"""Questions about several job directories of one crawl."""

import json
from collections.abc import Sequence
from dataclasses import replace

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import Store
from webcrawl.frontier.roster import Member, running
from webcrawl.repository.job import Job, Manifest


def common_manifest(jobs: Sequence[Job]) -> Manifest:
    """Return the manifest of the job that was started last, with the seeds of all the jobs."""
    manifests = {job: job.manifest() for job in jobs}
    first = manifests[jobs[0]]
    by_worker: dict[str, Job] = {}
    for job, manifest in manifests.items():
        if (manifest.crawl_id, manifest.spider) != (first.crawl_id, first.spider):
            raise UserError(
                f"{job.path} belongs to the crawl {manifest.crawl_id!r}, and {jobs[0].path} to "
                f"{first.crawl_id!r}. Name the directories of one crawl's workers."
            )
        if (twin := by_worker.setdefault(manifest.worker, job)) is not job:
            raise UserError(f"{job.path} is a copy of {twin.path}. Name only one of them.")
    seeds = [seed for manifest in manifests.values() for seed in manifest.seeds]
    latest = max(manifests.values(), key=lambda manifest: manifest.started_at)
    found = {url for manifest in manifests.values() for url in manifest.found}
    return replace(latest, seeds=list(dict.fromkeys(seeds)), found=sorted(found))


def check_catalogues(jobs: Sequence[Job]) -> None:
    for job in jobs:
        if not job.catalogue_path.exists():
            raise UserError(f"{job.catalogue_path} is missing. Run `webcrawl rebuild` on its job.")


def known_workers(jobs: Sequence[Job]) -> list[Member]:
    """Return the latest record that these jobs hold of each worker, the most recent last."""
    paths = [job.roster_path for job in jobs if job.roster_path.exists()]
    records = [Member(*record) for path in paths for record in json.loads(path.read_bytes())]
    latest = {member.name: member for member in sorted(records, key=lambda m: m.heard_at)}
    return sorted(latest.values(), key=lambda member: member.heard_at)


def last_ending(jobs: Sequence[Job], own: str | None) -> str | None:
    """Return how the worker that was heard last had ended. A job without a fleet has its `own`."""
    return workers[-1].ending if (workers := known_workers(jobs)) else own


def at_work(store: Store, jobs: Sequence[Job]) -> list[str]:
    """Return where workers are running. The jobs that are given are judged by their locks."""
    here = {job.place for job in jobs}
    elsewhere = [member.place for member in running(store) if member.place not in here]
    return elsewhere + [str(job.path) for job in jobs if job.is_running()]


def check_at_rest(store: Store, jobs: Sequence[Job]) -> None:
    for place in at_work(store, jobs):
        raise UserError(f"The worker in {place} is running, or just was. Stop it first.")


def not_among(jobs: Sequence[Job], members: Sequence[Member]) -> list[Member]:
    manifests = [job.manifest() for job in jobs]
    return [m for m in members if not any(one.holds_work_of(m.name, m.pages) for one in manifests)]
