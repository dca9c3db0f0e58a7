"""Scrapy's settings and meta keys that do not work with the add-on, and what to use instead."""

import logging
from collections.abc import Mapping
from functools import cache

from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings

from webcrawl.core.errors import UserError

logger = logging.getLogger(__name__)

_OWN = "To exempt a host of yours from robots.txt, name it in `own`."
_BY_HOST = "Requests are paced by host: see WEBCRAWL_HOSTS."
_ORDER = "The frontier goes by Request.priority, and then by `order`."
_EXPLAIN = "`webcrawl explain` tells what became of a URL."


def _table(advice: Mapping[str, str]) -> dict[str, str]:
    return {name: text for names, text in advice.items() for name in names.split()}


IDLE_SETTINGS = _table(
    {
        "ROBOTSTXT_OBEY": _OWN,
        "ROBOTSTXT_PARSER ROBOTSTXT_USER_AGENT": "robots.txt is read by RFC 9309, for webcrawl.",
        "CONCURRENT_REQUESTS_PER_IP": "Use WEBCRAWL_IP_CONCURRENCY.",
        "DOWNLOAD_DELAY_JITTER RANDOMIZE_DOWNLOAD_DELAY": "A wait is never shorter than the delay.",
        """SCHEDULER_DISK_QUEUE SCHEDULER_MEMORY_QUEUE SCHEDULER_PRIORITY_QUEUE
        SCHEDULER_START_DISK_QUEUE SCHEDULER_START_MEMORY_QUEUE""": _ORDER,
        "RETRY_PRIORITY_ADJUST REDIRECT_PRIORITY_ADJUST": "A request keeps its priority.",
        "RETRY_EXCEPTIONS": "Network errors are retried. Set RETRY_TIMES, or meta['dont_retry'].",
        "RETRY_GIVE_UP_LOG_LEVEL DUPEFILTER_DEBUG SCHEDULER_DEBUG": _EXPLAIN,
        "COOKIES_DEBUG": "`webcrawl show --headers` has the cookies that a page has set.",
        """DNSCACHE_ENABLED DNSCACHE_SIZE DNS_RESOLVER DNS_TIMEOUT
        TWISTED_DNS_RESOLVER""": "The system's resolver is asked, every five minutes.",
        """DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_CLIENT_TLS_METHOD
        DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING""": (
            "Use DOWNLOAD_TLS_MIN_VERSION, DOWNLOAD_TLS_MAX_VERSION and WEBCRAWL_CA_FILE."
        ),
        "HTTP2_MAX_FRAME_SIZE HTTPX_HTTP2_ENABLED": "Requests are made by HTTP/1.1.",
        "FTP_PASSIVE_MODE FTP_PASSWORD FTP_USER": "Name a handler for ftp in DOWNLOAD_HANDLERS.",
        "SCRAPER_SLOT_MAX_ACTIVE_SIZE": "CONCURRENT_REQUESTS bounds the pages in memory.",
    }
)
IDLE_FOR_SITE = _table(
    {
        "DUPEFILTER_CLASS REQUEST_FINGERPRINTER_CLASS": "`site` tells URLs apart by their keys.",
        "METAREFRESH_ENABLED METAREFRESH_IGNORE_TAGS METAREFRESH_MAXDELAY": (
            "`site` takes a refresh for a link."
        ),
        "REFERER_ENABLED REFERRER_POLICY REFERRER_POLICIES": "`site` sends no Referer.",
        "HTTPERROR_ALLOW_ALL HTTPERROR_ALLOWED_CODES": "`site` records every status.",
        "DEPTH_PRIORITY DEPTH_STATS_VERBOSE": "Use `order`, and the depth in the exports.",
        "DOWNLOAD_FAIL_ON_DATALOSS": "`site` keeps a body that was cut short, and marks it.",
        "DOWNLOADER_STATS": "`webcrawl status` has the counts.",
    }
)
IDLE_META = _table(
    {
        "dont_obey_robotstxt": _OWN,
        "download_slot": _BY_HOST,
        "priority_adjust": "A request keeps its priority.",
    }
)


def check_differences(settings: Settings, *, own_spider: bool) -> None:
    """Warn of each setting that is made in vain, and refuse one that would break the crawl."""
    if _is_changed(settings, "SCHEDULER") and "webcrawl" not in str(settings["SCHEDULER"]):
        raise UserError(
            "The add-on is a scheduler, so take SCHEDULER out of the settings. To share a crawl "
            "through Redis, set REDIS_URL."
        )
    for name, advice in (IDLE_SETTINGS | ({} if own_spider else IDLE_FOR_SITE)).items():
        if _is_changed(settings, name):
            logger.warning("%s is ignored. %s", name, advice)


def warn_of_idle_meta(meta: Mapping[str, object]) -> None:
    for key in IDLE_META.keys() & meta.keys():
        # Scrapy's downloader writes the slot into the meta, which a spider may then copy.
        if key != "download_slot" or "download_latency" not in meta:
            _warn_once(key)


@cache
def _warn_once(key: str) -> None:
    logger.warning("meta[%r] is ignored. %s", key, IDLE_META[key])


def _is_changed(settings: Settings, name: str) -> bool:
    if (settings.getpriority(name) or 0) <= SETTINGS_PRIORITIES["addon"]:
        return False
    if name == "ROBOTSTXT_OBEY":
        return not settings.getbool(name)
    if name in ("RANDOMIZE_DOWNLOAD_DELAY", "DOWNLOAD_DELAY_JITTER"):  # Turning them off works.
        return str(settings[name]).lower() not in ("0", "0.0", "false")
    return str(settings[name]) != str(getattr(default_settings, name, None))
