"""Which Scrapy settings belong to a job, and how they pass between Scrapy and its manifest."""

import logging
import ssl
from collections.abc import Container, Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, Settings

from webcrawl.core.errors import UserError
from webcrawl.fetch.descriptors import Allowance, allowance_for
from webcrawl.fetch.logins import Logins, parse_credentials
from webcrawl.options import values
from webcrawl.options.arguments import parse_options
from webcrawl.options.choice import load_plugin
from webcrawl.options.tuning import (
    CREDENTIALS,
    FLEET_SETTINGS,
    OPTIONS,
    PREFIX,
    SETTINGS,
    Tuning,
    checked,
    with_one_aim,
)
from webcrawl.repository.secrets import redis_params
from webcrawl.urls.resolve import allow_schemes, host_of

logger = logging.getLogger(__name__)

# These settings of Scrapy's shape a crawl, so they are checked, and kept for a resume.
_SCRAPY_SETTINGS: dict[str, values.Parser] = {
    "CONCURRENT_REQUESTS": values.whole_number(1),
    "COOKIES_ENABLED": values.flag,
    "DOWNLOAD_MAXSIZE": values.size,
    "DOWNLOAD_TIMEOUT": values.seconds,
    "DOWNLOAD_VERIFY_CERTIFICATES": values.flag,
    "REDIRECT_MAX_TIMES": values.whole_number(0),
    "RETRY_ENABLED": values.flag,
    "RETRY_TIMES": values.whole_number(0),
    "URLLENGTH_LIMIT": values.whole_number(0),
    "USER_AGENT": values.header_text,
}
_PACING = {
    "DOWNLOAD_DELAY": ("delay", 0),
    "CONCURRENT_REQUESTS_PER_DOMAIN": ("host_concurrency", 10_000),
}
PLUGINS = ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
_NOT_GUARDED = ("http", "https", "data", "file")
_S3_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_REGION_NAME")
_LOGIN_SETTINGS = (CREDENTIALS, "HTTPAUTH_USER", "HTTPAUTH_PASS", "HTTPAUTH_DOMAIN")


def given_settings(settings: Settings) -> dict[str, Any]:
    """Check and return the settings that were given at this start, and not by the project.

    The Redis settings count as given wherever they were set, since a job must never lose its store.
    """
    tuning = tuning_of(settings)
    names = [name for name in SETTINGS if was_given(settings, name)]
    given = {name: getattr(tuning, SETTINGS[name].name) for name in names}
    for name, parse in _SCRAPY_SETTINGS.items():
        value = checked(name, settings[name], parse)
        if was_given(settings, name):
            given[name] = value
    given = with_one_aim(given)
    given |= {name: settings[name] for name in _LOGIN_SETTINGS if settings.get(name)}
    if isinstance(credentials := given.get(CREDENTIALS), str) and "{" not in credentials:
        given[CREDENTIALS] = values.file_path(credentials)
    if "@" in str(settings["AWS_ENDPOINT_URL"]):
        raise UserError(
            "AWS_ENDPOINT_URL cannot hold a login. Give the keys in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY."
        )
    given |= {name: settings[name] for name in _S3_SETTINGS if was_given(settings, name)}
    if settings.get("REDIS_URL"):
        given["REDIS_URL"] = str(settings["REDIS_URL"])
    if settings.get("REDIS_PARAMS"):
        given["REDIS_PARAMS"] = redis_params(settings["REDIS_PARAMS"], "The setting REDIS_PARAMS")
    return given


def settings_for_followers(settings: Settings) -> dict[str, tuple[Any, int]]:
    """Return the value, as JSON has it, and the priority of each setting that the user chose."""
    priorities = {str(name): settings.getpriority(name) or 0 for name in settings}
    chosen = (name for name in priorities if priorities[name] >= SETTINGS_PRIORITIES["project"])
    return {name: (_as_json(settings[name]), priorities[name]) for name in chosen}


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_as_json(name): _as_json(one) for name, one in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_as_json, value))
    if hasattr(value, "__qualname__"):  # Scrapy takes a class or a function by its path too.
        return f"{value.__module__}.{value.__qualname__}"
    return value if isinstance(value, str | int | float | None) else str(value)


def options_in(settings: Settings) -> dict[str, Any]:
    """Return the options that are given through settings and not as arguments."""
    depth = checked("DEPTH_LIMIT", settings["DEPTH_LIMIT"], values.whole_number(0))
    named = checked(OPTIONS, settings.get(OPTIONS) or {}, values.mapping)
    return ({"max_depth": depth} if depth else {}) | parse_options(named)


def adapt_to_own_spider(settings: Settings) -> dict[str, Any]:
    """Return the options for a user's own spider: any scope, and Scrapy's pacing settings."""
    options: dict[str, Any] = {"scope": "web", "views": True}
    for name, (option, off) in _PACING.items():
        if (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]:
            options[option] = settings[name]
        settings.set(name, off, priority="cmdline")
    settings.setdict({"WEBCRAWL_NOT_TRAPS": ".", "WEBCRAWL_NOT_ACTIONS": "."}, priority="addon")
    return parse_options(options)


def has_own_code(settings: Settings) -> bool:
    return any(settings.getdict(name) for name in PLUGINS)


def lift_engine_limits(settings: Settings) -> None:
    """Keep Scrapy asking for requests, since a page that it holds may be waiting for one.

    The dispatcher has read CONCURRENT_REQUESTS, and bounds the pages itself.
    """
    limits = {"CONCURRENT_REQUESTS": 10**6, "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 2**62}
    settings.setdict(limits, priority="cmdline")


def guard_protocols(settings: Settings) -> list[str]:
    """Put the project's handlers for other schemes behind the address guard, and name those."""
    given = checked("DOWNLOAD_HANDLERS", settings["DOWNLOAD_HANDLERS"], values.mapping)
    theirs = {name: path for name, path in given.items() if path and name not in _NOT_GUARDED}
    for scheme, path in theirs.items():
        load_plugin(values.class_path(path), f"DOWNLOAD_HANDLERS for {scheme}")
    guarded = dict.fromkeys(theirs, "webcrawl.worker.glue.protocols.GuardedHandler")
    settings.setdict({"GUARDED_DOWNLOAD_HANDLERS": theirs}, priority="cmdline")
    settings["DOWNLOAD_HANDLERS"].update(guarded, priority="cmdline")
    allow_schemes(theirs)
    return sorted(theirs)


def settings_in_force(settings: Settings, hidden: Container[str]) -> dict[str, Any]:
    """Return the settings by which commands judge a job's URLs and pages without its project."""
    ours, usual = vars(tuning_of(settings)), vars(Tuning())
    fields = {name: SETTINGS[name].name for name in sorted(FLEET_SETTINGS & SETTINGS.keys())}
    changed = {name: ours[field] for name, field in fields.items() if ours[field] != usual[field]}
    # A number is no secret, and a merge needs those by which duplicates were found.
    changed = {n: v for n, v in changed.items() if n not in hidden or isinstance(v, int | float)}
    return changed | {"URLLENGTH_LIMIT": settings.getint("URLLENGTH_LIMIT")}


def apply_settings(settings: Settings, chosen: Mapping[str, Any]) -> None:
    """Apply the chosen settings, with blank passwords because Scrapy logs its settings."""
    settings.setdict({**chosen, **dict.fromkeys(_LOGIN_SETTINGS, "")}, priority="cmdline")


def logins_of(
    chosen: Mapping[str, Any], of_sites: Mapping[str, Any], tuning: Tuning, seeds: list[str]
) -> Logins:
    credentials = dict(of_sites)
    for place, given in parse_credentials(chosen.get(CREDENTIALS) or {}).items():
        is_table = isinstance(given, Mapping)  # `Logins` names the mistake if it is none.
        credentials[place] = {**of_sites.get(place, {}), **given} if is_table else given
    user, password = chosen.get("HTTPAUTH_USER", ""), chosen.get("HTTPAUTH_PASS", "")
    if user or password:
        hosts = set(map(host_of, seeds))
        host = chosen.get("HTTPAUTH_DOMAIN") or (hosts.pop() if len(hosts) == 1 else None)
        if host is None:
            raise UserError(
                "The seeds have several hosts. Name HTTPAUTH_USER's in HTTPAUTH_DOMAIN."
            )
        credentials[host] = {**credentials.get(host, {}), "user": user, "password": password}
    return Logins(credentials, tuning.cookies_file, seeds)


def connections_of(settings: Settings) -> Allowance:
    allowance = allowance_for(wanted := settings.getint("CONCURRENT_REQUESTS"))
    if allowance.active < wanted:
        logger.warning(
            "The limit on open files allows %d requests at once, and not %d. For more, raise it "
            "(`ulimit -Hn`).",
            allowance.active,
            wanted,
        )
    return allowance


def check_authorities(name: str, path: str | None) -> None:
    try:
        if path:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(f"{name}={path} cannot be used: {cause}.") from None


def tuning_of(settings: Settings) -> Tuning:
    return Tuning.from_settings({n: settings[n] for n in settings if str(n).startswith(PREFIX)})


def was_given(settings: Settings, name: str) -> bool:
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
