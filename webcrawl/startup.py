"""From arguments and settings to a worker on its job.

Later sources win: the defaults, the job's manifest, what the fleet has agreed, and what was
given now. Nothing is written until all of it has been checked.
"""

import json
import logging
import secrets
import sqlite3
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from scrapy.settings import Settings

from webcrawl.config import (
    apply_settings,
    check_authorities,
    given_settings,
    logins_of,
    options_in,
    tuning_of,
)
from webcrawl.errors import UserError
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.frontier.sqlite import SqliteStore
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.logins import parse_credentials
from webcrawl.options.tuning import CREDENTIALS, FLEET_SETTINGS
from webcrawl.repository.job import FORMAT, Job, Manifest, unused_path
from webcrawl.repository.secrets import split_secrets, with_secrets
from webcrawl.repository.stores import open_redis
from webcrawl.urls.resolve import host_of
from webcrawl.urls.seeds import Seeds, read_seeds
from webcrawl.worker.plan import Plan
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_SEED = "seed "


def start_worker(arguments: Mapping[str, Any], settings: Settings) -> Worker:
    options = parse_options({name: value for name, value in arguments.items() if name != "seeds"})
    options = options_in(settings) | options
    given = given_settings(settings)
    found = _seeds(arguments.get("seeds"))
    seeds = found.urls
    if found.credentials:
        given[CREDENTIALS] = found.credentials | parse_credentials(given.get(CREDENTIALS) or {})
    job = _job(settings, seeds, options)
    with ExitStack() as on_error:
        on_error.callback(job.unlock)
        if resumed := job.exists():
            job.lock()
        stored = job.manifest() if resumed else Manifest(options={"crawl_id": _made_up_id()})
        if resumed:
            _check_same_crawl(job, stored, options, given)
        chosen = with_secrets(stored, given)
        manifest = _merged(stored, seeds, options, chosen)

        store = None
        if manifest.redis_url:
            store = _redis(manifest, chosen, tuning_of(settings).redis_shards, resumed)
            on_error.callback(store.close)
            fleet_seeds, fleet_options, fleet_settings = _agreed(store)
            chosen = chosen | fleet_settings | given
            manifest = _merged(manifest, fleet_seeds, fleet_options | options, chosen)
        if not manifest.seeds:
            raise UserError(_no_seeds(job, named=bool(settings["JOBDIR"])))

        apply_settings(settings, chosen | {"JOBDIR": str(job.path)})
        tuning = tuning_of(settings)
        check_authorities(tuning.ca_file)
        plan = Plan(
            manifest,
            Options(**parse_options(manifest.options)),
            tuning,
            settings.getint("CONCURRENT_REQUESTS"),
            settings.getint("URLLENGTH_LIMIT"),
            logins_of(chosen, tuning, manifest.seeds),
            resumed,
        )
        worker = _open(job, plan, store)
        on_error.pop_all()
        return worker


def _open(job: Job, plan: Plan, store: Store | None) -> Worker:
    try:
        job.lock()
        store = store or SqliteStore(job.frontier_path)
        _agree(store, plan)
        job.save(plan.manifest)
        worker = Worker(job, plan, store)
        worker.prepare()
    except (OSError, sqlite3.DatabaseError, StoreUnavailableError) as error:
        raise UserError(f"The job {job.path} could not be opened: {error}.") from None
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


def _job(settings: Settings, seeds: list[str], options: Mapping[str, Any]) -> Job:
    if settings["JOBDIR"]:
        return Job(Path(settings["JOBDIR"]).expanduser())
    stem = options.get("crawl_id") or (host_of(seeds[0]).strip("[]") if seeds else "crawl")
    return Job(unused_path(Path("jobs"), stem.replace(":", "_")))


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
    job: Job, stored: Manifest, options: Mapping[str, Any], given: Mapping[str, Any]
) -> None:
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


def _no_seeds(job: Job, *, named: bool) -> str:
    nothing_to_resume = f"There is no job to resume at {job.path}, and no seeds were given. "
    return (nothing_to_resume if named else "No seeds were given. ") + (
        "Name a URL or a file of URLs, as in `scrapy crawl site -a seeds=https://example.org` "
        "or `webcrawl crawl https://example.org`."
    )


def _redis(manifest: Manifest, settings: Mapping[str, Any], shards: int, resumed: bool) -> Store:
    from scrapy_redis.connection import get_redis_from_settings  # slow to import

    def connect(url: str, **params: Any) -> Any:
        return get_redis_from_settings(Settings({"REDIS_URL": url, "REDIS_PARAMS": params}))

    create = shards if manifest.seeds and not resumed else None
    return open_redis(manifest, settings, create=create, connect=connect)


def _agreed(store: Store) -> tuple[list[str], dict[str, Any], dict[str, Any]]:
    """The seeds, options and settings of the workers that came before."""
    shared = store.shared()
    seeds = sorted(name.removeprefix(_SEED) for name in shared if name.startswith(_SEED))
    return seeds, json.loads(shared.get("options", "{}")), json.loads(shared.get("settings", "{}"))


def _agree(store: Store, plan: Plan) -> None:
    likeness = asdict(plan.tuning.likeness)
    before = json.loads(store.shared().get("likeness", "null")) or likeness
    if any(
        before[name] != likeness[name] for name in ("permutations", "shingle_size", "threshold")
    ):
        raise UserError(
            f"This crawl finds duplicates with {before['permutations']} permutations, shingles of "
            f"{before['shingle_size']} words and a threshold of {before['threshold']}, and its "
            "index depends on them. Leave those settings out, or start a new job."
        )
    facts = {"format": str(FORMAT), "likeness": json.dumps(likeness)}
    if plan.manifest.redis_url:
        settings = {n: v for n, v in plan.manifest.settings.items() if n in FLEET_SETTINGS}
        facts |= {"options": json.dumps(plan.manifest.options), "settings": json.dumps(settings)}
        facts |= {_SEED + url: "1" for url in plan.manifest.seeds}
    store.share(facts)
