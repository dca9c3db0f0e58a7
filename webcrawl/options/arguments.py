"""The arguments of a crawl: `-a name=value`, or an option of `webcrawl crawl`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from webcrawl.core.errors import UserError, suggestion
from webcrawl.options import values
from webcrawl.options.values import Parser
from webcrawl.orders import ORDERS
from webcrawl.urls.scope import SCOPES


class Refresh(StrEnum):
    OFF = "off"
    DUE = "due"
    ALL = "all"
    CONTINUOUS = "continuous"


def _option(default: Any, parse: Parser, about: str) -> Any:
    return field(default=default, metadata={"parse": parse, "about": about})


_count = values.whole_number(1)


@dataclass(frozen=True)
class Options:
    scope: str = _option("host", values.one_of(SCOPES), f"One of {', '.join(SCOPES)}.")
    allow: str | None = _option(None, values.pattern, "Follow only URLs that match this regex.")
    deny: str | None = _option(None, values.pattern, "Follow no URL that matches this regex.")
    max_pages: int | None = _option(None, _count, "Stop after this many pages.")
    max_pages_per_host: int | None = _option(None, _count, "Fetch this many pages of each host.")
    max_depth: int | None = _option(None, values.whole_number(0), "Links to go from a seed.")
    max_time: float | None = _option(None, values.seconds, "Stop after this long, such as 2h.")
    max_bytes: int | None = _option(None, values.size, "Stop after this much, such as 5GB.")
    types: tuple[str, ...] = _option(
        (), values.list_of(values.media_type), "Media types to keep, such as text/html,image/*."
    )
    assets: bool = _option(False, values.flag, "Also fetch pages' images, styles and scripts.")
    check_links: bool = _option(False, values.flag, "Ask once for each link out of the scope.")
    audit: bool = _option(False, values.flag, "Turn on assets and check_links, for an audit.")
    views: bool = _option(
        False, values.flag, "Also fetch histories, diffs and other views of pages."
    )
    render: str = _option(
        "never", values.one_of(("never", "auto", "always")), "Run scripts: never, auto or always."
    )
    wait_for: str | None = _option(
        None, values.selector, "A CSS selector for what a rendered page has when it is ready."
    )
    click: str | None = _option(None, values.selector, "A CSS selector for what else to press.")
    allow_post: str | None = _option(
        None, values.pattern, "Send scripts' POSTs whose URL and body match this regex."
    )
    deny_post: str | None = _option(
        None, values.pattern, "Send no POST whose URL and body match this regex."
    )
    screenshots: bool = _option(False, values.flag, "Archive a picture of each rendered page.")
    content: str | None = _option(None, values.selector, "A CSS selector for a page's content.")
    drop: str | None = _option(None, values.selector, "A CSS selector for what to leave out of it.")
    own: tuple[str, ...] = _option(
        (), values.list_of(values.host), "Your own hosts, whose robots rules are not obeyed."
    )
    delay: float = _option(1.0, values.seconds, "Seconds between a response and the next request.")
    host_concurrency: int = _option(
        1, _count, "Requests in flight per host, where no delay applies."
    )
    order: str = _option("bfs", values.one_of(ORDERS), f"One of {', '.join(ORDERS)}.")
    topic: str = _option("", values.words, "Words to focus the crawl on.")
    examples: tuple[str, ...] = _option(
        (), values.urls_or_files, "Pages on the topic to focus on: URLs, or files."
    )
    refresh: str = _option(
        "off",
        values.one_of(list(Refresh)),
        "Start a run of revisits: due, all or continuous. `off` ends one.",
    )
    strict: bool = _option(False, values.flag, "Exit with 3 if the crawl ends with a warning.")
    workers: int = _option(1, _count, "Crawling processes on this machine. Several need Redis.")
    crawl_id: str | None = _option(
        None, values.name, "Workers with one id and Redis share a crawl."
    )

    @property
    def keeps_routes(self) -> bool:
        return self.render != "never"

    @property
    def is_focused(self) -> bool:
        return bool(self.topic or self.examples)


OPTIONS = {option.name: option for option in fields(Options)}


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return checked values for `Options`. An empty value, or `none`, stands for the default."""
    parsed = {}
    for name, value in given.items():
        if name not in OPTIONS:
            hint = suggestion(name.lower(), ["seeds", "config", *OPTIONS])
            if name.isupper() and name.lower() not in OPTIONS:
                hint = f"A setting is given with -s, as in -s {name}=..."
            raise UserError(f"There is no argument called {name!r}. {hint}")
        option = OPTIONS[name]
        is_text = name in (
            "allow",
            "deny",
            "allow_post",
            "deny_post",
            "crawl_id",
            "topic",
            "refresh",
        )
        unset = value in (None, "", []) or (not is_text and str(value).lower() in ("none", "all"))
        try:
            parsed[name] = option.default if unset else option.metadata["parse"](value)
        except ValueError as error:
            raise UserError(f"{name}={value!r} cannot be used. {error}") from None
    return ({"assets": True, "check_links": True} if parsed.get("audit") else {}) | parsed
