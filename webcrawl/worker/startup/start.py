"""The start of a worker on its job, from arguments and settings.

Later sources win: the defaults, the job's manifest, what the fleet has agreed, and what was given
now. Nothing is written until all of it has been checked.
"""

import logging
import os
import re
import secrets
import sqlite3
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, Settings

from webcrawl.core.errors import UserError
from webcrawl.core.files import unused_path
from webcrawl.fetch.logins import parse_credentials
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.options.arguments import Options, Refresh, parse_options
from webcrawl.options.choice import load_plugin
from webcrawl.options.hosts import idle_render_options
from webcrawl.options.tuning import CREDENTIALS
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import FollowedJob, Job, Manifest
from webcrawl.repository.secrets import split_secrets, with_secrets
from webcrawl.repository.stores import migrated
from webcrawl.urls.resolve import host_of
from webcrawl.worker.browser.launch import MOST_UNDER_WAY, check_browser
from webcrawl.worker.followers import FOLLOWER
from webcrawl.worker.ordering.examples import check_topic
from webcrawl.worker.plan import Plan
from webcrawl.worker.recovery.repair import repair_if_outdated
from webcrawl.worker.startup import config
from webcrawl.worker.startup.differences import check_differences
from webcrawl.worker.startup.focusing import check_order, with_found_seeds
from webcrawl.worker.startup.joining import (
    agree,
    agreed,
    check_workers,
    join_redis,
    renamed_if_copied,
)
from webcrawl.worker.startup.sources import Input
from webcrawl.worker.startup.storage import with_storage
from webcrawl.worker.worker import Worker

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore


logger = logging.getLogger(__name__)


def start_worker(
    spider: Spider, settings: Settings, read: Input, *, filters_urls: bool, stores_pages: bool
) -> Worker:
    given = _given(spider, settings, read)
    check_differences(settings, own_spider=given.own_spider)
    refresh = given.options.pop("refresh", None)
    job, follower = _job(settings, given), settings.getint(FOLLOWER)
    with ExitStack() as on_error:
        on_error.callback(job.unlock)
        try:
            plan, store = _plan(job, given, read.credentials, settings, on_error)
            plan = replace(plan, filters_urls=filters_urls, stores_pages=stores_pages)
            plan = replace(plan, for_followers=_for_followers(read, given))
            if follower and store:
                worker = _follow(job, replace(plan, follower=follower), store)
            else:
                worker = _open(job, replace(plan, refresh=refresh), store)
        except StoreUnavailableError as error:
            raise UserError(
                f"Redis is not answering: {error}. Try again when it is back."
            ) from None
        except (OSError, sqlite3.DatabaseError) as error:
            advice = " Run `webcrawl verify` on it." if isinstance(error, sqlite3.Error) else ""
            raise UserError(f"The job {job.path} could not be opened: {error}.{advice}") from None
        on_error.pop_all()
        return worker


def _for_followers(read: Input, given: Manifest) -> dict[str, Any]:
    """Return the settings for followers, with the logins that were written in seeds."""
    logins = given.settings.get(CREDENTIALS)
    more = {CREDENTIALS: (logins, SETTINGS_PRIORITIES["cmdline"])} if logins else {}
    return read.for_followers | more


def _given(spider: Spider, settings: Settings, read: Input) -> Manifest:
    """Return what was given at this start. Its settings may hold secrets, so it is never saved."""
    own_spider = not hasattr(spider, "crawl_arguments")
    options = config.adapt_to_own_spider(settings) if own_spider else {}
    options |= read.options_in_file | config.options_in(settings) | read.typed_options
    given = config.given_settings(settings)
    if own_spider and options.get("refresh") not in (None, Refresh.OFF):
        raise UserError("refresh needs the `site` spider, or a subclass of it.")
    if "order" in options and not settings["WEBCRAWL_ORDER"]:  # It replaces the stored order.
        given["WEBCRAWL_ORDER"] = None
    found = read.seeds
    if found.credentials:
        given[CREDENTIALS] = found.credentials | parse_credentials(given.get(CREDENTIALS) or {})
    check_topic(options.get("topic", ""), options.get("examples", ()))
    return Manifest(
        spider=spider.name,
        spider_arguments=getattr(spider, "own_arguments", []),
        own_spider=own_spider,
        schemes=read.schemes,
        follows_links=not own_spider and getattr(spider, "follows_links", False),
        seeds=found.urls,
        options=options,
        settings=given,
        sources=read.sources,
    )


def _plan(
    job: Job, given: Manifest, logins: Mapping[str, Any], settings: Settings, on_error: ExitStack
) -> tuple[Plan, "RedisStore | None"]:
    if resumed := job.exists():
        job.lock()
        stored = job.manifest()
        _check_same_crawl(job, stored, given)
        job.check_whole(stored)
        if settings[FOLLOWER]:  # The leader has weighed all sources of options.
            given = replace(given, options=stored.options)
        else:
            repair_if_outdated(job, given.settings)
        stored = renamed_if_copied(job, stored)
    else:
        stored = replace(given, options={"crawl_id": f"crawl-{secrets.token_hex(4)}"}, settings={})
        stored = replace(stored, crawl_token=secrets.token_hex(8))
    # The crawl file gives its secrets itself, unless they have been taken out of it.
    in_file = {name for name in given.sources.given_by_file if not name.startswith("REDIS_")}
    stored = replace(stored, secrets=[name for name in stored.secrets if name not in in_file])
    chosen = with_secrets(stored, given.settings)
    # A seed that the user names is theirs, though a search engine found it first.
    found = [url for url in stored.found if url not in given.seeds]
    follows_links = stored.follows_links and given.follows_links
    stored = replace(stored, found=found, follows_links=follows_links, schemes=given.schemes)
    stored = replace(stored, sources=given.sources)
    manifest, store = _merged(stored, given.seeds, given.options, chosen), None
    check_workers(manifest, settings)
    fleet_seeds: list[str] = []
    if manifest.redis_url:
        store = join_redis(
            manifest,
            chosen,
            config.tuning_of(settings),
            resumed=resumed,
            warns=not settings[FOLLOWER],
        )
        on_error.callback(store.close)
        manifest = replace(manifest, crawl_token=store.shards.token)
        fleet_seeds, fleet_options, fleet_settings = agreed(store, manifest)
        chosen = chosen | fleet_settings | given.settings
        manifest = _merged(manifest, fleet_seeds, fleet_options | given.options, chosen)
    config.apply_settings(settings, chosen | {"JOBDIR": str(job.path)})
    tuning = config.tuning_of(settings)
    config.check_authorities("WEBCRAWL_CA_FILE", tuning.ca_file)
    config.check_authorities("CURL_CA_BUNDLE", os.environ.get("CURL_CA_BUNDLE"))
    tuning.check_intervals()
    for media_type, path in tuning.converters.items():
        load_plugin(path, f"WEBCRAWL_CONVERTERS for {media_type}")
    in_force = config.settings_in_force(settings, given.sources.from_environment)
    plan = Plan(
        replace(manifest, in_force=in_force, started_at=time.time()),
        Options(**parse_options(manifest.options)),
        tuning,
        *config.connections_of(settings),
        settings.getint("URLLENGTH_LIMIT"),
        config.logins_of(chosen, logins, tuning, manifest.seeds),
        resumed,
        size_limit=settings.getint("DOWNLOAD_MAXSIZE") or Plan.size_limit,
        has_own_code=config.has_own_code(settings) or manifest.spider != "site",
        fleet_seeds=fleet_seeds,
        body_limit=settings.getint("DOWNLOAD_MAXSIZE") or Plan.body_limit,
    )
    if plan.logins.forms and not settings.getbool("COOKIES_ENABLED"):
        raise UserError("A login through a form needs cookies. Leave COOKIES_ENABLED on.")
    for name in idle_render_options(plan.hosts):
        logger.warning("%s does nothing without render=auto or render=always.", name)
    if plan.renders:
        check_browser(tuning)
        plan = replace(plan, capacity=min(plan.capacity, MOST_UNDER_WAY))
    if plan.renders or plan.has_own_code:
        config.lift_engine_limits(settings)
    plan = _without_idle_routes(plan)
    check_order(plan, store)
    plan = with_found_seeds(plan, settings)
    if not (plan.manifest.seeds or manifest.own_spider or resumed or store):
        raise UserError(_no_seeds(job, plan, named=bool(settings["JOBDIR"])))
    return with_storage(plan, settings, store, claims=not settings[FOLLOWER]), store


def _without_idle_routes(plan: Plan) -> Plan:
    """Take the routes off the seeds that are not rendered, where they are mere fragments."""
    given = plan.manifest.seeds
    idle = next(
        (seed for seed in given if "#" in seed and plan.hosts.as_crawled(seed) != seed), None
    )
    if idle is None:
        return plan
    logger.warning("The route in the seed %s counts only with render=auto, and is left off.", idle)
    seeds = list(dict.fromkeys(map(plan.hosts.as_crawled, given)))
    return replace(plan, manifest=replace(plan.manifest, seeds=seeds))


def _open(job: Job, plan: Plan, redis: "RedisStore | None") -> Worker:
    job.lock()
    store = migrated(job, redis, plan.manifest.worker)
    open_catalogue(job.catalogue_path).close()
    plan = agree(store, plan)
    worker = Worker(job, plan, store)
    # The manifest is saved last, so that a job which has one has its other files too.
    job.save(replace(plan.manifest, inode=job.path.stat().st_ino))
    worker.prepare()
    return worker


def _follow(job: Job, plan: Plan, redis: "RedisStore") -> Worker:
    worker = Worker(job, plan, migrated(job, redis, plan.process_name))
    worker.prepare_to_follow()
    return worker


def _job(settings: Settings, given: Manifest) -> Job:
    if settings["JOBDIR"]:
        kind = FollowedJob if settings[FOLLOWER] else Job
        return kind(Path(settings["JOBDIR"]).expanduser())
    site = host_of(given.seeds[0]).strip("[]") if given.seeds else given.spider
    stem = re.sub(r"[^\w.-]", "_", given.options.get("crawl_id") or site)
    return Job(unused_path(Path("jobs"), stem))


def _merged(
    manifest: Manifest, seeds: list[str], options: Mapping[str, Any], settings: Mapping[str, Any]
) -> Manifest:
    kept, secret_names = split_secrets(settings, manifest.sources.from_environment)
    crawl_id = options.get("crawl_id") or manifest.crawl_id
    return replace(
        manifest,
        seeds=list(dict.fromkeys([*manifest.seeds, *seeds]) if seeds else manifest.seeds),
        options={**manifest.options, **options, "crawl_id": crawl_id},
        settings=kept,
        secrets=secret_names,
    )


def _check_same_crawl(job: Job, stored: Manifest, given: Manifest) -> None:
    if stored.spider != given.spider:
        raise UserError(
            f"The job {job.path} belongs to the spider {stored.spider!r}, not to {given.spider!r}. "
            "Choose another directory."
        )
    if name := min(set(stored.spider_arguments) - set(given.spider_arguments), default=None):
        raise UserError(f"The job {job.path} was started with -a {name}=... Give that again.")
    if scheme := min(set(stored.schemes) - set(given.schemes), default=None):
        raise UserError(f"The job {job.path} needs a handler for {scheme} in DOWNLOAD_HANDLERS.")
    if given.redis_url and not stored.redis_url:
        raise UserError(
            f"The job {job.path} keeps its frontier in SQLite, and cannot move to Redis. "
            "Resume it without REDIS_URL, or choose another directory."
        )
    if (crawl_id := given.options.get("crawl_id")) not in (None, stored.crawl_id):
        raise UserError(
            f"The job {job.path} belongs to the crawl {stored.crawl_id!r}, not to "
            f"{crawl_id!r}. Leave out crawl_id, or choose another directory."
        )


def _no_seeds(job: Job, plan: Plan, *, named: bool) -> str:
    if plan.options.is_focused:
        return (
            "A crawl with a topic needs somewhere to start. Give seeds, or a topic in words and a "
            "SearXNG instance to find seeds for it: -s WEBCRAWL_SEARXNG_URL=http://localhost:8888"
        )
    nothing_to_resume = f"There is no job to resume at {job.path}, and no seeds were given. "
    return (nothing_to_resume if named else "No seeds were given. ") + (
        "Name a URL or a file of URLs, as in `scrapy crawl site -a seeds=https://example.org` "
        "or `webcrawl crawl https://example.org`."
    )
