"""The files that a job was given: its crawl file, its seed files, and files that hold a setting.

Every start reads them again, and passes on what they hold as if it had been typed. A value that was
typed on the command line wins, at later starts too, until the crawl file is named again.
"""

import difflib
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.options import sites, values
from webcrawl.options.arguments import OPTIONS, parse_options
from webcrawl.options.crawl_file import CrawlFile, read_crawl_file
from webcrawl.options.hosts import parse_hosts
from webcrawl.options.tuning import CONFIG, HOSTS, SCOPES, checked
from webcrawl.repository.job import Job, Manifest, Sources
from webcrawl.urls.seeds import Seeds, read_seeds, stamp_of
from webcrawl.worker.startup.config import guard_protocols, settings_for_followers, was_given
from webcrawl.worker.startup.near_misses import check_near_misses

logger = logging.getLogger(__name__)

_HELD_IN_FILES = (HOSTS, "WEBCRAWL_CONVERTERS")
_SETTINGS_WITHOUT_DEFAULTS = ("REDIS_URL", "REDIS_PARAMS", "HTTPAUTH_USER", "HTTPAUTH_PASS")
_SENT_IN_THE_CLEAR = {"DEFAULT_REQUEST_HEADERS", "USER_AGENT"}
_MISSPELT = 0.92  # A setting whose name is this close to a known one is taken for a mistake.


@dataclass(frozen=True)
class Input:
    """What the command line and the files give, apart from settings."""

    seeds: Seeds
    options_in_file: dict[str, Any]
    typed_options: dict[str, Any]
    credentials: dict[str, Any]  # These come from the crawl file's sites.
    sources: Sources
    schemes: list[str]  # These have handlers, besides HTTP's.
    for_followers: dict[str, Any]  # These are the settings from before any file was read.


def read_input(spider: Spider, settings: Settings) -> Input:
    """Read the job's files, and put their settings in force."""
    check_near_misses(spider, settings)
    arguments = _arguments(spider)
    typed_seeds, named = arguments.pop("seeds", None), arguments.pop("config", settings[CONFIG])
    typed = parse_options(arguments)
    chosen = settings_for_followers(settings)
    typed_names = {*typed, *(str(name) for name in settings if was_given(settings, str(name)))}
    typed_names.discard("refresh")  # It holds for one start.
    path = values.file_path(named) if named else None
    file = _read(path, spider) if path else None
    if file and file.job and "JOBDIR" not in typed_names:
        settings.set("JOBDIR", file.job, priority="cmdline")
    stored = _stored(settings)
    sources = replace(stored.sources, crawl_file=path, overruled=[]) if path else stored.sources
    if sources.crawl_file:
        sources = replace(sources, overruled=sorted({*sources.overruled, *typed_names}))
        file = file or _read_again(sources, spider)

    options: dict[str, Any] = {}
    if file:
        options, sources = _apply(file, sources, spider, settings)
    if file or not sources.crawl_file:
        sources = _apply_mappings(sources, stored, settings)
    if file:
        deny = (stored.options | options | typed).get("deny")
        sources = _apply_sites(file, sources, deny, settings)
    file, schemes = file or CrawlFile(), guard_protocols(settings)  # A seed may have one of those.
    seeds, sources = _seeds(typed_seeds, file, sources)
    credentials = sites.credentials_by_origin(file.sites)
    sources = replace(sources, has_logins=bool(credentials))
    return Input(seeds, options, typed, credentials, sources, schemes, chosen)


def _arguments(spider: Spider) -> dict[str, Any]:
    """Return the -a arguments that are the crawl's. Those of a user's own spider are not."""
    if (arguments := getattr(spider, "crawl_arguments", None)) is None:
        return {"crawl_id": spider.crawl_id} if hasattr(spider, "crawl_id") else {}
    return dict(arguments)


def _stored(settings: Settings) -> Manifest:
    job = Job(Path(settings["JOBDIR"]).expanduser()) if settings["JOBDIR"] else None
    return job.manifest() if job and job.exists() else Manifest()


def _read(path: str, spider: Spider) -> CrawlFile:
    classes = [kind for kind in type(spider).__mro__ if not kind.__module__.startswith("scrapy")]
    declared = {name: value for kind in classes for name, value in vars(kind).items()}
    theirs = [n for n, v in declared.items() if not (n[0] == "_" or hasattr(v, "__get__"))]
    file = read_crawl_file(Path(path), set(theirs) - {"name", *OPTIONS})
    for remark in sites.remarks_on(file.sites):
        logger.warning("%s: %s", path, remark)
    return file


def _read_again(sources: Sources, spider: Spider) -> CrawlFile | None:
    if Path(path := str(sources.crawl_file)).exists():
        return _read(path, spider)
    if sources.has_logins or sources.from_environment or "HTTPAUTH_PASS" in sources.keys:
        raise UserError(
            f"This job's crawl file, {path}, is gone, and held secrets that the job does not keep. "
            "Name its new place with --config, or with -a config=..."
        )
    logger.warning("The crawl file %s is gone, so the job goes on as it was last read.", path)
    return None


def _apply(
    file: CrawlFile, sources: Sources, spider: Spider, settings: Settings
) -> tuple[dict[str, Any], Sources]:
    """Put the file's settings in force, and return its options.

    A key that has been taken out of the file goes back to its default.
    """
    options, given = dict(file.options), dict(file.settings)
    if own := [host for site in file.sites if site.is_own for host in site.hosts]:
        options["own"] = (*options.get("own", ()), *own)
    for name in sources.keys:
        if name in OPTIONS:
            options.setdefault(name, OPTIONS[name].default)
        elif not name.startswith("REDIS_"):  # A job never leaves its store.
            given.setdefault(name, settings[name])
    for name in given.keys() - sources.overruled - {"JOBDIR"}:
        _check_spelling(name, settings, sources)
        settings.set(name, given[name], priority="cmdline")
    for name in file.spider_arguments.keys() - vars(spider).keys():
        setattr(spider, name, file.spider_arguments[name])
    hidden = sorted(file.from_environment.difference(sources.overruled))
    for name in _SENT_IN_THE_CLEAR.intersection(hidden):
        logger.warning("%s is archived with requests. A secret belongs in a site's headers.", name)
    sources = replace(
        sources, keys=sorted({*options, *given} - {"refresh"}), from_environment=hidden
    )
    return {n: v for n, v in options.items() if n not in sources.overruled}, sources


def _check_spelling(name: str, settings: Settings, sources: Sources) -> None:
    """Refuse a near miss of a known setting. Any other name may be one of the project's own."""
    known = [*map(str, settings), *_SETTINGS_WITHOUT_DEFAULTS]
    if name not in known and not name.startswith("WEBCRAWL_"):
        guess = name.upper().replace("-", "_")
        ours = [guess] if guess.startswith("WEBCRAWL_") else []
        for close in difflib.get_close_matches(guess, known + ours, 1, _MISSPELT):
            raise UserError(
                f"The crawl file {sources.crawl_file} cannot be used. There is no setting called "
                f"{name}. Did you mean {close}?"
            )


def _apply_mappings(sources: Sources, stored: Manifest, settings: Settings) -> Sources:
    """Give again the settings that are held in files.

    With a crawl file, the job's WEBCRAWL_HOSTS includes the sites, so the rest is noted apart.
    """
    kept = dict(sources.mappings)
    if sources.crawl_file and not stored.sources.crawl_file:
        kept.setdefault(HOSTS, stored.settings.get(HOSTS))
    for name in _HELD_IN_FILES:
        if was_given(settings, name):
            value = settings[name] if name not in sources.from_environment else None
            kept.pop(name, None)
            if value and values.is_path(value):
                kept[name] = values.file_path(value)
            elif name == HOSTS and sources.crawl_file:
                kept[name] = value and checked(name, value, parse_hosts)
        elif values.is_path(path := kept.get(name)) and not Path(str(path)).exists():
            logger.warning("%s is gone, so %s stays as it was last read.", path, name)
        elif kept.get(name):
            settings.set(name, kept[name], priority="cmdline")
    return replace(sources, mappings=kept)


def _apply_sites(
    file: CrawlFile, sources: Sources, deny: str | None, settings: Settings
) -> Sources:
    """Put the sites' options in force, beneath those of WEBCRAWL_HOSTS.

    A job never loses a seed, so a site that has been taken out of the file keeps its options.
    """
    hosts: dict[str, dict[str, Any]] = {host: {} for site in file.sites for host in site.hosts}
    hosts = sources.site_options | hosts | sites.options_by_host(file.sites)
    scopes = sources.site_scopes | {u: site.scope for site in file.sites for u in site.seeds.urls}
    typed = set(sources.overruled) - {"deny"}  # What either denies stays denied.
    by_host = {
        host: {n: v for n, v in own.items() if n not in typed} for host, own in hosts.items()
    }
    for own in by_host.values():
        if deny and own.get("deny"):
            own["deny"] = values.pattern([deny, own["deny"]])
    for host, options in checked(HOSTS, settings[HOSTS] or {}, parse_hosts).items():
        by_host[host] = by_host.get(host, {}) | options
    if hosts or settings[HOSTS] or sources.mappings.get(HOSTS) is not None:
        settings.set(HOSTS, {host: own for host, own in by_host.items() if own}, priority="cmdline")
    if scopes and not was_given(settings, SCOPES):
        chosen = {url: kind for url, kind in scopes.items() if kind and "scope" not in typed}
        settings.set(SCOPES, chosen, priority="cmdline")
    return replace(sources, site_options=hosts, site_scopes=scopes)


def _seeds(typed: Any, file: CrawlFile, sources: Sources) -> tuple[Seeds, Sources]:
    """Return the seeds that were typed, the crawl file's, and those of files that have changed."""
    lines = [*(typed if isinstance(typed, list | tuple) else [str(typed or "")]), *file.seeds]
    seeds = read_seeds("\n".join(lines))
    for site in file.sites:
        seeds.extend(site.seeds)
    for path, stamp in sources.seed_files.items():
        if path not in seeds.files and stamp_of(Path(path)) not in (None, stamp):
            seeds.extend(read_seeds(path))
    for problem in seeds.problems:
        logger.warning("%s", problem)
    return seeds, replace(sources, seed_files=sources.seed_files | seeds.files)
