"""Settings whose names are nearly ours, and which would otherwise be ignored without a word."""

import difflib
import logging
from collections.abc import Iterable

from scrapy import Spider
from scrapy.settings import Settings, default_settings

from webcrawl.core.errors import UserError
from webcrawl.options.arguments import OPTIONS
from webcrawl.options.tuning import PREFIX, SETTINGS
from webcrawl.worker.startup.config import PLUGINS, was_given

logger = logging.getLogger(__name__)

_ARGUMENTS = ("seeds", "config", *OPTIONS)
_WITHOUT_DEFAULTS = ("REDIS_URL", "REDIS_PARAMS", "HTTPAUTH_USER", "HTTPAUTH_PASS")
_KNOWN = {*filter(str.isupper, dir(default_settings)), *_WITHOUT_DEFAULTS, "HTTPAUTH_DOMAIN"}
_PARTS_OF_REDIS_URL = ("REDIS", "REDIS_HOST", "REDIS_PORT", "REDIS_DB", "REDIS_PASSWORD")
_CLOSE = 0.86


def check_near_misses(spider: Spider, settings: Settings) -> None:
    """Name the right setting for each that is given wrongly.

    In a project or a spider of the user's own, any name may be meant, so there it is a warning.
    """
    is_ours = spider.name == "site" and settings["BOT_NAME"] == "webcrawl"
    is_ours = is_ours and not any(was_given(settings, name) for name in PLUGINS)
    for name in map(str, settings):
        is_candidate = was_given(settings, name) or name in _PARTS_OF_REDIS_URL
        if is_candidate and (advice := _advice_for(name, spider, settings)):
            problem = f"webcrawl has no setting called {name}. {advice}"
            if is_ours:
                raise UserError(problem)
            logger.warning("%s", problem)


def _advice_for(name: str, spider: Spider, settings: Settings) -> str | None:
    guess = name.upper().replace("-", "_")
    if name in _KNOWN or name.startswith(PREFIX):
        return None
    if guess in _PARTS_OF_REDIS_URL:
        has_url = settings["REDIS_URL"] and not was_given(settings, name)
        return None if has_url else "Give the server in REDIS_URL, as redis://HOST:PORT/DB."
    if argument := _nearest(guess.removeprefix(PREFIX).lower(), _ARGUMENTS):
        if not hasattr(spider, "crawl_arguments"):
            return f"For your own spider, give {argument} in WEBCRAWL_OPTIONS."
        return f"Did you mean -a {argument}=..., which `webcrawl crawl` has as an option?"
    ours = _nearest(guess.removeprefix(PREFIX), (n.removeprefix(PREFIX) for n in SETTINGS))
    meant = _nearest(guess, [*_KNOWN, *SETTINGS]) or (ours and PREFIX + ours)
    return f"Did you mean {meant}?" if meant else None


def _nearest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word, list(known), 1, _CLOSE)), None)
