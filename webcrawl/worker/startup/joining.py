"""Starting or joining a crawl in Redis, and what its workers must agree on."""

import logging
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import Store
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.repository import agreement
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.stores import open_redis, redis_client
from webcrawl.worker.intake import inject
from webcrawl.worker.plan import Plan

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

logger = logging.getLogger(__name__)

_FIXED = ("permutations", "shingle_size", "threshold")


def renamed_if_copied(job: Job, manifest: Manifest) -> Manifest:
    """Give a copied job a new worker name, so that it shares no WARC names, leases or pieces."""
    is_shared = manifest.redis_url or "WEBCRAWL_STORAGE" in manifest.in_force
    if not is_shared or manifest.inode == job.path.stat().st_ino:
        return manifest
    with closing(Catalogue(job.catalogue_path)) as catalogue:
        formerly = manifest.formerly | {manifest.worker: catalogue.pages_fetched()}
    return replace(manifest, worker=Manifest().worker, formerly=formerly)


def check_workers(manifest: Manifest, settings: Settings) -> None:
    """Raise UserError if several workers are asked for where they cannot be one job."""
    if (workers := manifest.options.get("workers", 1)) == 1:
        return
    if not manifest.redis_url:
        raise UserError(
            f"workers={workers} needs Redis, through which the processes share the crawl. Start "
            "one, as with `redis-server --appendonly yes`, and begin a new job with "
            "-s REDIS_URL=redis://localhost:6379. A job that began without Redis has one worker."
        )
    if manifest.spider != "site" or manifest.own_spider or manifest.spider_arguments:
        raise UserError(
            f"workers={workers} needs the `site` spider. Run a spider of your own as a fleet, with "
            "a job directory for each process."
        )
    if settings.getdict("FEEDS"):
        raise UserError(
            f"With workers={workers}, each process would write the same feed. Leave it out, and "
            "run `webcrawl export` afterwards."
        )


def join_redis(
    manifest: Manifest, settings: Mapping[str, Any], tuning: Tuning, *, resumed: bool, warns: bool
) -> "RedisStore":
    # These are slow to import, and most crawls do without.
    from scrapy_redis.connection import get_redis_from_settings

    from webcrawl.frontier.redis.feed import Feed
    from webcrawl.frontier.redis.server import risks

    def connect(url: str, **params: Any) -> Any:
        return get_redis_from_settings(Settings({"REDIS_URL": url, "REDIS_PARAMS": params}))

    client = redis_client(settings, connect)
    can_search = tuning.searxng_url and manifest.options.get("topic")
    has_work = manifest.named_urls or manifest.own_spider or tuning.wait_for_urls or can_search
    may_create = not resumed and (has_work or len(Feed(client, manifest.crawl_id)))
    shards = tuning.redis_shards if may_create else None
    store = open_redis(client, manifest, create=shards, by_id_alone=not resumed)
    for risk in risks(client) if warns else ():
        logger.warning("%s", risk)
    return store


def agreed(store: Store, manifest: Manifest) -> tuple[list[str], dict[str, Any], dict[str, Any]]:
    """Return the seeds, options and settings of the workers that came before."""
    if (spider := agreement.SPIDER.read(store)) not in ("", manifest.spider):
        raise UserError(
            f"The crawl {manifest.crawl_id!r} belongs to the spider {spider!r}, not to "
            f"{manifest.spider!r}. Choose another crawl_id."
        )
    seeds = sorted(agreement.SEEDS.read(store))
    return seeds, agreement.OPTIONS.read(store), agreement.SETTINGS.read(store)


def agree(store: Store, plan: Plan) -> Plan:
    before, measure = agreement.SIMILARITY.read(store), Similarity.of(plan.tuning)
    if before and any(before[name] != getattr(measure, name) for name in _FIXED):
        raise UserError(
            f"This crawl finds duplicates with {before['permutations']} permutations, shingles of "
            f"{before['shingle_size']} words and a threshold of {before['threshold']}, and its "
            "index depends on them. Leave those settings out, or start a new job."
        )
    _agree_on_logins(store, plan)
    agreement.share_identity(store, plan.manifest, measure)
    return _announce(store, plan) if plan.manifest.redis_url else plan


def _agree_on_logins(store: Store, plan: Plan) -> None:
    """Keep a worker that was told nothing of the crawl's logins from storing login pages."""
    ours, manifest = plan.logins.hosts_with_forms, plan.manifest
    lacking = min(set(agreement.LOGINS.read(store)).difference(ours), default=None)
    if lacking and not (manifest.sources.crawl_file or plan.logins):
        raise UserError(
            f"The crawl {manifest.crawl_id!r} logs in at {lacking}, and workers share no password. "
            "Give this one the crawl file too, with --config or -a config=..."
        )
    agreement.LOGINS.write(store, ours)


def _announce(store: Store, plan: Plan) -> Plan:
    """Share this worker's seeds, and return the plan with those of the whole fleet.

    Each worker writes and then reads, so of two that start together, one sees the other.
    """
    manifest, before, seeds = plan.manifest, set(plan.fleet_seeds), plan.manifest.seeds
    agreement.share_with_fleet(store, manifest, known=before)
    if len(agreement.JOINED.read(store)) > 1:  # The others do not know the new seeds.
        new = [Entry.of(url) for url in seeds if url not in before]
        inject(store, plan, new, untrusted=set(manifest.found))
        seeds = list(dict.fromkeys([*seeds, *sorted(agreement.SEEDS.read(store))]))
    found = sorted(agreement.FOUND_SEEDS.read(store))
    return replace(plan, manifest=replace(manifest, seeds=seeds, found=found), fleet_seeds=())
