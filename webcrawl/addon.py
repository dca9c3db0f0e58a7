"""The add-on: it opens the job, and puts webcrawl's components in the place of Scrapy's."""

import traceback
import warnings
from inspect import isclass
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from webcrawl.middlewares.url_filter import UrlFilterMiddleware
from webcrawl.pipelines.storage import StoragePipeline
from webcrawl.worker.glue.transport import tls_of
from webcrawl.worker.startup.sources import read_input
from webcrawl.worker.startup.start import start_worker
from webcrawl.worker.worker import Worker

_DEFAULTS = {
    "SCHEDULER": "webcrawl.scheduler.Scheduler",
    "CONCURRENT_REQUESTS": 1024,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 10_000,  # The frontier decides.
    "CONCURRENT_ITEMS": 1,
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 64 * 1024**2,
    "DOWNLOAD_MAXSIZE": 64 * 1024**2,
    "DOWNLOAD_TIMEOUT": 120,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOGSTATS_INTERVAL": 0,
}

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# Requests pass through downloader middlewares in rising order, and responses in falling order.
_COMPONENTS: dict[str, dict[str, int | None]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
        "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": None,
        "webcrawl.middlewares.bypassing.BypassMiddleware": 0,
        "webcrawl.middlewares.scoring.ScoringMiddleware": 1,
        "webcrawl.middlewares.views.ViewLinksMiddleware": 578,
        "webcrawl.middlewares.assets.AssetMiddleware": 579,
        "webcrawl.middlewares.directives.DirectivesMiddleware": 581,
        "webcrawl.middlewares.rendering.RenderingMiddleware": 585,
        "webcrawl.middlewares.spells.NoticeMiddleware": 589,
        "webcrawl.middlewares.partial.PartialBodyMiddleware": 590,
        "webcrawl.middlewares.reading.ReadingMiddleware": 591,
        "webcrawl.middlewares.blocks.BlockMiddleware": 593,
        "webcrawl.middlewares.actions.ActionMiddleware": 594,
        "webcrawl.middlewares.revisits.RevisitMiddleware": 595,
        "webcrawl.middlewares.redirects.RedirectMiddleware": 601,
        "webcrawl.middlewares.robots_fetch.RobotsFetchMiddleware": 605,
        "webcrawl.middlewares.failures.FailureMiddleware": 610,
        "webcrawl.middlewares.spells.SpellMiddleware": 611,
        "webcrawl.middlewares.topic.TopicMiddleware": 615,
        "webcrawl.middlewares.host_budget.HostBudgetMiddleware": 619,
        "webcrawl.middlewares.pacing.PacingMiddleware": 620,
        "webcrawl.middlewares.robots.RobotsMiddleware": 630,
        "webcrawl.middlewares.traps.TrapMiddleware": 640,
        "webcrawl.middlewares.views.ViewMiddleware": 645,
        "webcrawl.middlewares.sessions.SessionMiddleware": 650,
        "webcrawl.middlewares.cookies.CookieMiddleware": 701,
    },
    "SPIDER_MIDDLEWARES": {
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        "webcrawl.middlewares.url_filter.UrlFilterMiddleware": 30,
        "webcrawl.middlewares.sources.SourceMiddleware": 31,
    },
    "ITEM_PIPELINES": {
        "webcrawl.pipelines.duplicates.DuplicatesPipeline": 200,
        "webcrawl.pipelines.storage.StoragePipeline": 201,
    },
    "EXTENSIONS": {
        "scrapy.extensions.spiderstate.SpiderState": None,  # It uses pickle.
        "webcrawl.extensions.log.JobLog": 0,
        "webcrawl.extensions.items.Items": 0,
        "webcrawl.extensions.state.State": 0,
        "webcrawl.extensions.progress.Progress": 10,
        "webcrawl.extensions.summary.Summary": 20,
    },
}
# A user's own spider keeps these. `site` has no use for them, and each costs time.
_IDLE_FOR_SITE = {
    "DOWNLOADER_MIDDLEWARES": (
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware",
        "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware",
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware",
        "scrapy.downloadermiddlewares.stats.DownloaderStats",
    ),
    "SPIDER_MIDDLEWARES": (
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware",
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware",
        "scrapy.spidermiddlewares.referer.RefererMiddleware",
        "scrapy.spidermiddlewares.depth.DepthMiddleware",
    ),
}
_OF_THE_LEADER = (
    "webcrawl.extensions.state.State",
    "webcrawl.extensions.progress.Progress",
    "webcrawl.extensions.summary.Summary",
)
_REDIRECTS = "scrapy.downloadermiddlewares.redirect.RedirectMiddleware"
_SLOW_TO_IMPORT = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}
# These commands look at one page, with callbacks of their own, and are left to Scrapy.
_NO_CRAWLS = ("bench", "check", "fetch", "parse", "shell", "view")
_HANDLERS = {
    **dict.fromkeys(("http", "https"), "webcrawl.worker.glue.handler.HttpHandler"),
    **dict.fromkeys(("data", "file", "ftp", "s3")),
}


class Addon:
    worker: Worker

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if _is_in_other_command():
            raise NotConfigured
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        assert self._crawler.spider is not None
        settings.setdict(_DEFAULTS, priority="addon")
        read = read_input(self._crawler.spider, settings)
        tls_of(settings, None)  # This checks the settings before a job is made.
        for name, components in {**_COMPONENTS, "DOWNLOAD_HANDLERS": _HANDLERS}.items():
            settings[f"{name}_BASE"].update(components, priority="addon")

        for switch, extension in _SLOW_TO_IMPORT.items():
            if not settings.getbool(switch):
                settings["EXTENSIONS_BASE"].set(extension, None, priority="addon")
        self.worker = start_worker(
            self._crawler.spider,
            settings,
            read,
            filters_urls=_is_enabled(UrlFilterMiddleware, "SPIDER_MIDDLEWARES", settings),
            stores_pages=_is_enabled(StoragePipeline, "ITEM_PIPELINES", settings),
        )
        if not self.worker.plan.manifest.own_spider:
            settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, priority="addon")
            # Unlike Scrapy's, these ask for no language.
            settings.set("DEFAULT_REQUEST_HEADERS", {"Accept": _ACCEPT}, priority="addon")
            for name, paths in _IDLE_FOR_SITE.items():
                settings[f"{name}_BASE"].update(dict.fromkeys(paths), priority="addon")
        if self.worker.plan.follower:
            settings["EXTENSIONS_BASE"].update(dict.fromkeys(_OF_THE_LEADER), priority="addon")
        if not self.worker.plan.has_own_code:  # It is for requests that bypass the scheduler.
            settings["DOWNLOADER_MIDDLEWARES_BASE"].set(_REDIRECTS, None, priority="addon")
        self._crawler.signals.connect(self.worker.close, signals.engine_stopped)

        settings.set("USER_AGENT", self.worker.plan.tuning.user_agent, priority="addon")
        # scrapy-redis's item pipeline works, but in a style that Scrapy complains of.
        warnings.filterwarnings("ignore", message=r".*\bRedisPipeline\.process_item")


def _is_in_other_command() -> bool:
    """Return whether one of Scrapy's commands that do not crawl is running.

    Only the call stack tells, since Scrapy takes the command's name out of `sys.argv`.
    """
    modules = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None)}
    return any(f"scrapy.commands.{name}" in modules for name in _NO_CRAWLS)


def _is_enabled(component: type, setting: str, settings: Settings) -> bool:
    """Return whether the component, or a subclass of it, is among those that a setting enables."""
    enabled = build_component_list(settings.get_component_priority_dict_with_base(setting))
    return any(isclass(one) and issubclass(one, component) for one in map(load_object, enabled))
