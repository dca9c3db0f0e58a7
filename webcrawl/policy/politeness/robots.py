"""The policy for robots.txt, which follows RFC 9309.

Protego matches the paths. The group is chosen here, because Protego matches agents by prefix, and
because only that group needs to travel with each lease.
"""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from protego import Protego

from webcrawl.core.outcomes import Reason
from webcrawl.documents.directives import TOKEN
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Exchange
from webcrawl.urls.resolve import host_of, resolve_site
from webcrawl.urls.routes import without_route

# This prefix and an origin are the key, in the host's state, of the time of reading and the Rules.
ROBOTS_KEY = "robots "
MAX_AGE = 24 * 3600  # section 2.4
MAX_SIZE = 512 * 1024  # Section 2.5 asks for at least 500 KiB.
MAX_REDIRECTS = 5  # section 2.3.1.2

_LINE = re.compile(
    r"""\s*(?:
      (?P<agent>user[ _-]?agent)
    | (?P<allow>allow)
    | (?P<disallow>d[ie]ss?all?ow|diasllow|disallaw)
    | (?P<delay>crawl[ _-]?delay)
    | (?P<rate>request[ _-]?rate)
    | (?P<sitemap>site-?maps?)
    | (?P<host>host)
    )(?:\s*:|\s)""",
    re.IGNORECASE | re.VERBOSE,
)
_FIELDS = {"allow": "Allow", "disallow": "Disallow", "delay": "Crawl-delay", "rate": "Request-rate"}
# Digits count, since webcrawl2 is another robot.
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[A-Za-z0-9_-]*")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class Rules(NamedTuple):
    """What one robots.txt asks of us. The default asks nothing."""

    paths: str = ""  # Allow and Disallow lines
    delay: float = 0.0

    def allow(self, url: str) -> bool:
        return not self.paths or _matcher(self.paths).can_fetch(without_route(url), TOKEN)


class RobotsFile(NamedTuple):
    rules: Rules = Rules()
    sitemaps: tuple[str, ...] = ()
    preferred_host: str | None = None


def robots_in(exchange: Exchange) -> RobotsFile | None:
    """Return what the final response for a robots.txt asks, or None if the file is unreachable.

    A missing file allows everything, and a server error allows nothing for now (section 2.3.1).
    A 429 counts as a server error, because it asks the crawler to come back later.
    """
    head = exchange.head
    if head.status >= 500 or head.status == 429:
        return None
    if head.status >= 300:
        return RobotsFile()
    content, flaw = unpack(exchange.body, head.tokens("content-encoding"), 2 * MAX_SIZE)
    cut_short = exchange.cut_by or flaw is Reason.BAD_COMPRESSION
    return None if cut_short and len(content) < MAX_SIZE else parse_robots(content)


def parse_robots(body: bytes, token: str = TOKEN) -> RobotsFile:
    lines = list(_lines(body))
    group = _group(lines, token.lower())
    paths = [f"{_FIELDS[name]}: {value}" for name, value in group if name in ("allow", "disallow")]
    delays = [_delay(name, value) for name, value in group if name in ("delay", "rate")]
    return RobotsFile(
        Rules("\n".join(paths), max(delays, default=0.0)),
        tuple(dict.fromkeys(value for name, value in lines if name == "sitemap" and value)),
        next((_host(value) for name, value in lines if name == "host"), None),
    )


def _host(value: str) -> str | None:
    return host_of(url) if (url := resolve_site(value)) else None


def _lines(body: bytes) -> Iterator[tuple[str, str]]:
    # Cut at a line's end, since half a rule could allow more than the whole one.
    if len(body) > MAX_SIZE:
        body = body[: max(body.rfind(b"\n", 0, MAX_SIZE), body.rfind(b"\r", 0, MAX_SIZE), 0)]
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = body.decode("utf-16", "replace")
    else:
        text = body.lstrip(codecs.BOM_UTF8).decode("utf-8", "surrogateescape")
        text = _UNDECODED_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:X}", text)
    for line in re.split(r"[\r\n]+", text):
        if (field := _LINE.match(line)) and field.lastgroup:
            yield field.lastgroup, line[field.end() :].partition("#")[0].strip()


def _group(lines: list[tuple[str, str]], token: str) -> list[tuple[str, str]]:
    """Return the merged groups for our product token, or else those for `*` (section 2.2.1)."""
    groups: dict[str, list[tuple[str, str]]] = {}
    agents: set[str] = set()
    latest: set[str] = set()  # These are named in the last run of User-agent lines.
    has_rules = has_fields = False
    for name, value in lines:
        if name == "agent":
            agents, latest = set() if has_rules else agents, set() if has_fields else latest
            has_rules = has_fields = False
            product = _PRODUCT_TOKEN.match(value)
            if product and (agent := product[0].lower()) in (token, "*"):
                agents.add(agent)
                latest.add(agent)
                groups.setdefault(agent, [])
        elif name in _FIELDS:
            # By section 2.2.4, a Crawl-delay does not end the list of agents for the rules that
            # follow. But it is itself meant only for the agents that stand right above it.
            is_rule = name in ("allow", "disallow")
            has_rules, has_fields = has_rules or is_rule, True
            for agent in agents if is_rule else latest:
                groups[agent].append((name, value))
    return groups.get(token, groups.get("*", []))


def _delay(name: str, value: str) -> float:
    """Return the seconds between requests that a Crawl-delay or Request-rate line asks for."""
    parsed = Protego.parse(f"User-agent: *\n{_FIELDS[name]}: {value[:40]}")
    if rate := parsed.request_rate(TOKEN):
        return rate.seconds / rate.requests
    return parsed.crawl_delay(TOKEN) or 0.0


@lru_cache(maxsize=4096)
def _matcher(paths: str) -> Protego:
    return Protego.parse(f"User-agent: *\n{paths}")
