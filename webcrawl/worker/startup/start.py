"""From arguments and settings to a worker on its job.

Later sources win: the defaults, the job's manifest, what the fleet has agreed, and what was
given now. Nothing is written until all of it has been checked.
"""

import logging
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
from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.fetch.logins import parse_credentials
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.options.arguments import Options, Refresh, parse_options
from webcrawl.options.choice import load_plugin
from webcrawl.options.tuning import CREDENTIALS
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job, Manifest, unused_path
from webcrawl.repository.secrets import split_secrets, with_secrets
from webcrawl.repository.stores import migrated
from webcrawl.urls.resolve import host_of
from webcrawl.urls.seeds import Seeds, read_seeds
from webcrawl.worker.browser.launch import MOST_UNDER_WAY, prepare_browser
from webcrawl.worker.ordering.examples import check_topic
from webcrawl.worker.plan import Plan
from webcrawl.worker.startup.config import (
    adapt_to_own_spider,
    apply_settings,
    check_authorities,
    connections_of,
    given_settings,
    guard_protocols,
    logins_of,
    options_in,
    settings_in_force,
    tuning_of,
)
from webcrawl.worker.startup.focusing import check_order, with_found_seeds
from webcrawl.worker.startup.joining import agree, agreed, join_redis, renamed_if_copied
from webcrawl.worker.worker import Worker

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

logger = logging.getLogger(__name__)


def start_worker(
    spider: Spider, settings: Settings, *, filters_urls: bool, stores_pages: bool
) -> Worker:
    arguments: Mapping[str, Any] | None = getattr(spider, "crawl_arguments", None)
    kind = Manifest(
        spider=spider.name,
        spider_arguments=getattr(spider, "own_arguments", []),
        own_spider=arguments is None,
        schemes=guard_protocols(settings),
        follows_links=arguments is not None and getattr(spider, "follows_links", False),
    )
    options = adapt_to_own_spider(settings) if arguments is None else {}
    if arguments is None:  # its -a arguments are its own
        arguments = {"crawl_id": spider.crawl_id} if hasattr(spider, "crawl_id") else {}
    options |= options_in(settings)
    options |= parse_options({name: value for name, value in arguments.items() if name != "seeds"})
    given, refresh = given_settings(settings), options.pop("refresh", None)
    if kind.own_spider and refresh not in (None, Refresh.OFF):
        raise UserError("refresh needs the `site` spider, or a subclass of it.")
    if "order" in options and not settings["WEBCRAWL_ORDER"]:  # it replaces the one that is kept
        given["WEBCRAWL_ORDER"] = None
    found = _seeds(arguments.get("seeds"))
    if found.credentials:
        given[CREDENTIALS] = found.credentials | parse_credentials(given.get(CREDENTIALS) or {})
    check_topic(options.get("topic", ""), options.get("examples", ()))
    job = _job(settings, found.urls, options, kind)
    with ExitStack() as on_error:
        on_error.callback(job.unlock)
        try:
            plan, store = _plan(job, kind, found.urls, options, given, settings, on_error)
            plan = replace(plan, filters_urls=filters_urls, stores_pages=stores_pages)
            worker = _open(job, replace(plan, refresh=refresh), store)
        except (OSError, sqlite3.DatabaseError, StoreUnavailableError) as error:
            advice = " Run `webcrawl verify` on it." if isinstance(error, sqlite3.Error) else ""
            raise UserError(f"The job {job.path} could not be opened: {error}.{advice}") from None
        on_error.pop_all()
        return worker


def _plan(
    job: Job,
    kind: Manifest,
    seeds: list[str],
    options: dict[str, Any],
    given: dict[str, Any],
    settings: Settings,
    on_error: ExitStack,
) -> tuple[Plan, "RedisStore | None"]:
    if resumed := job.exists():
        job.lock()
        stored = replace(
            job.manifest(), follows_links=kind.follows_links and job.manifest().follows_links
        )
        _check_same_crawl(job, stored, kind, options, given)
        job.check_whole()
        stored = renamed_if_copied(job, stored)
    else:
        stored = replace(kind, options={"crawl_id": _made_up_id()})
    chosen = with_secrets(stored, given)
    # A seed that the user names is theirs, though a search engine found it first.
    stored = replace(stored, found=[url for url in stored.found if url not in seeds])
    manifest, store = _merged(stored, seeds, options, chosen), None
    if manifest.redis_url:
        store = join_redis(manifest, chosen, tuning_of(settings), resumed=resumed)
        on_error.callback(store.close)
        fleet_seeds, fleet_options, fleet_settings = agreed(store, manifest)
        chosen = chosen | fleet_settings | given
        manifest = _merged(manifest, fleet_seeds, fleet_options | options, chosen)
    apply_settings(settings, chosen | {"JOBDIR": str(job.path)})
    tuning = tuning_of(settings)
    check_authorities(tuning.ca_file)
    tuning.check_intervals()
    for media_type, path in tuning.converters.items():
        load_plugin(path, f"WEBCRAWL_CONVERTERS for {media_type}")
    plan = Plan(
        replace(
            manifest,
            schemes=kind.schemes,
            in_force=settings_in_force(settings),
            started_at=time.time(),
        ),
        Options(**parse_options(manifest.options)),
        tuning,
        *connections_of(settings),
        settings.getint("URLLENGTH_LIMIT"),
        logins_of(chosen, tuning, manifest.seeds),
        resumed,
        size_limit=settings.getint("DOWNLOAD_MAXSIZE") or Plan.size_limit,
    )
    if plan.options.render != "never":
        prepare_browser(settings, tuning)
        plan = replace(plan, capacity=min(plan.capacity, MOST_UNDER_WAY))
    check_order(plan, store)
    plan = with_found_seeds(plan, settings)
    if not (plan.manifest.seeds or manifest.own_spider or resumed or store):
        raise UserError(_no_seeds(job, plan, named=bool(settings["JOBDIR"])))
    return plan, store


def _open(job: Job, plan: Plan, redis: "RedisStore | None") -> Worker:
    job.lock()
    store = migrated(job, redis, plan.manifest.worker)
    open_catalogue(job.catalogue_path).close()
    plan = agree(store, plan)
    worker = Worker(job, plan, store)
    # Last, so that a job which has a manifest has its other files too.
    job.save(replace(plan.manifest, inode=job.path.stat().st_ino))
    worker.prepare()
    return worker


def _seeds(argument: Any) -> Seeds:
    if isinstance(argument, list | tuple):
        argument = "\n".join(argument)
    if not argument:
        return Seeds()
    seeds = read_seeds(str(argument))
    for problem in seeds.problems:
        logger.warning("%s", problem)
    return seeds


def _job(settings: Settings, seeds: list[str], options: Mapping[str, Any], kind: Manifest) -> Job:
    if settings["JOBDIR"]:
        return Job(Path(settings["JOBDIR"]).expanduser())
    stem = options.get("crawl_id") or (host_of(seeds[0]).strip("[]") if seeds else kind.spider)
    return Job(unused_path(Path("jobs"), re.sub(r"[^\w.-]", "_", stem)))


def _made_up_id() -> str:
    return f"crawl-{secrets.token_hex(4)}"


def _merged(
    manifest: Manifest, seeds: list[str], options: Mapping[str, Any], settings: Mapping[str, Any]
) -> Manifest:
    kept, secret_names = split_secrets(settings)
    crawl_id = options.get("crawl_id") or manifest.crawl_id
    return replace(
        manifest,
        seeds=list(dict.fromkeys([*manifest.seeds, *seeds])),
        options={**manifest.options, **options, "crawl_id": crawl_id},
        settings=kept,
        secrets=secret_names,
    )


def _check_same_crawl(
    job: Job, stored: Manifest, kind: Manifest, options: Mapping[str, Any], given: Mapping[str, Any]
) -> None:
    if stored.spider != kind.spider:
        raise UserError(
            f"The job {job.path} belongs to the spider {stored.spider!r}, not to {kind.spider!r}. "
            "Choose another directory."
        )
    for name in set(stored.spider_arguments) - set(kind.spider_arguments):
        raise UserError(f"The job {job.path} was started with -a {name}=... Give that again.")
    for scheme in set(stored.schemes) - set(kind.schemes):
        raise UserError(f"The job {job.path} needs a handler for {scheme} in DOWNLOAD_HANDLERS.")
    if "REDIS_URL" in given and not stored.redis_url:
        raise UserError(
            f"The job {job.path} keeps its frontier in SQLite, and cannot move to Redis. "
            "Resume it without REDIS_URL, or choose another directory."
        )
    if options.get("crawl_id") not in (None, stored.crawl_id):
        raise UserError(
            f"The job {job.path} belongs to the crawl {stored.crawl_id!r}, not to "
            f"{options['crawl_id']!r}. Leave out crawl_id, or choose another directory."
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
