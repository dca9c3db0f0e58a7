"""Which of the requests that a page's scripts make may go to the server.

A GET goes unless it shows that it acts. Any other request goes only if it shows that it reads.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from webcrawl.core.outcomes import Reason
from webcrawl.documents import verbs
from webcrawl.options.arguments import Options
from webcrawl.policy.actions import COMMANDS, action_in_request
from webcrawl.policy.rendering.graphql import operations_in
from webcrawl.urls.resolve import host_of, target_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TRACKERS = re.compile(
    r"(^|\.)(google-analytics\.com|googletagmanager\.com|googlesyndication\.com|doubleclick\.net"
    r"|connect\.facebook\.net|hotjar\.com|clarity\.ms|segment\.(io|com)|mixpanel\.com|nr-data\.net"
    r"|amplitude\.com|plausible\.io|cloudflareinsights\.com|ingest(\.\w+)?\.sentry\.io)$"
)
_REPORTS_BY_GET = re.compile(
    r"/(collect|beacon|pixel|telemetry|matomo\.php|piwik\.php)/?$"
    r"|/(socket\.io|sockjs(-node)?|signalr|message-bus|longpoll\w*|cometd)/"
)
_REPORTS = re.compile(
    r"\b(collect|beacon|pixel|track|metrics|rum|vitals|logs?|event|ping|heartbeat|hits?|visits?"
    r"|(page|post)? ?views|pageview|view count(er)?|counter|impressions?|envelope|stats|seen)\b"
)
_WRITES = _words(
    """create new add insert update upsert set put save store write patch modify change submit send
    register signup login signin checkout order purchase pay donate cancel clear reset mark toggle
    accept consent upload import move rename publish archive increment bulk mutation"""
)
_GETS = _words("get fetch")
_READS = _words(
    """search msearch query queries find get mget fetch load loadmore lookup browse retrieve suggest
    autocomplete"""
)
# These name what is a visitor's own, so a POST that does not say that it reads may add to it.
_PERSONAL = _words(
    """cart basket bag wishlist watchlist playlist favorites favourites bookmarks history progress
    reading saved recent recently preferences settings subscriptions notifications"""
)
# A POST to one of these reads if it sends no more than the name of the one that it wants.
_ONE = _words("content data page article doc document item product post detail details render")
# A POST to a collection makes a member of it, unless it chooses a part of the collection.
_MANY = _words(
    "list filter select more older next feed catalog catalogue timeline contents results api ajax"
)
_PAGING = _words(
    "page paged offset limit cursor skip after q query search keyword keywords term filter filters"
)
_CHOOSING = _words(
    """slug path url route lang language locale type category tag fields number no num index by
    order dir direction from action nonce csrf token csrfmiddlewaretoken start before per size rows
    first sort"""
)
_PERSISTED = ("extensions", "id", "documentId", "queryId", "doc_id", "hash")


class Asked(NamedTuple):
    """A request of a page."""

    method: str
    url: str
    body: str = ""
    page: str = ""  # This is the URL of the page that makes it.
    is_beacon: bool = False  # The browser knows it for a beacon or a stream of events.
    follows_press: bool = False  # The crawl has pressed something on the page.


class Objection(NamedTuple):
    reason: Reason
    evidence: str


def objection_to(asked: Asked, options: Options) -> Objection | None:
    """Return why a request must not be sent, or None if it may be."""
    path, _, query = target_of(asked.url).partition("?")
    is_get, described = asked.method in ("GET", "HEAD"), f"{asked.url} {asked.body}"
    if not is_get and options.deny_post and re.search(options.deny_post, described):
        return Objection(Reason.DENIED_POST, f"the {asked.method} matches deny_post")
    if asked.method == "POST" and options.allow_post and re.search(options.allow_post, described):
        return None
    if asked.is_beacon or _TRACKERS.search(host_of(asked.url)) or _REPORTS_BY_GET.search(path):
        return Objection(Reason.BEACON, f"it is a {asked.method} that shows nothing")
    arguments = dict(parse_qsl(query))
    if operations_in(arguments.get("query", "")) - {"query"}:
        return Objection(Reason.MUTATION, "it is a GraphQL mutation")
    if is_get:
        evidence = action_in_request(asked.url, asked.page, is_strict=asked.follows_press)
        return Objection(Reason.MUTATION, evidence) if evidence else None
    if asked.method != "POST":
        return Objection(Reason.MUTATION, f"its method is {asked.method}")
    found = (_of_call(path, arguments | call, asked.follows_press) for call in _calls(asked.body))
    return next(filter(None, found), None)


def _calls(body: str) -> list[dict[str, Any]]:
    """Return the arguments of each call in a body, which may be a batch."""
    with suppress(ValueError, RecursionError):
        given = json.loads(body)
        calls = given if isinstance(given, list) and given else [given]
        return [call if isinstance(call, dict) else {"value": call} for call in calls]
    if operations_in(body):
        return [{"query": body}]
    parts = re.findall(r'; name="([^"]*)"\r\n\r\n([^\r]*)', body) if body[:2] == "--" else None
    return [dict(parts or parse_qsl(body, keep_blank_values=True))]


def _of_call(path: str, call: dict[str, Any], follows_press: bool) -> Objection | None:
    if isinstance(document := call.get("query"), str) and (kinds := operations_in(document)):
        other = min(kinds - {"query"}, default=None)
        return Objection(Reason.MUTATION, f"it is a GraphQL {other}") if other else None
    folders = [verbs.plain(name) for name in _segments(path)[:-1]]
    names = [*map(verbs.plain, _commands(call)), *map(verbs.plain, _segments(path)[-1:])]
    if verb := next(filter(verbs.ORDERS.fullmatch, folders), None):
        return Objection(Reason.MUTATION, f"the POST says {verb}")
    for name in names:  # The first name that says anything decides.
        said = name.split()
        is_getter = bool(said) and said[0] in _GETS and not {"and", "or"} & {*said}
        if not is_getter and (verb := _verb_in(name)):  # GetOrder does not order anything.
            return Objection(Reason.MUTATION, f"the POST says {verb}")
        if is_getter or not _READS.isdisjoint(said[:1] + said[-1:]):
            return None
    last, everything = set(" ".join(names).split()), set(" ".join([*folders, *names]).split())
    if _REPORTS.search(" ".join(names)) or everything & {"analytics", "telemetry", "tracking"}:
        return Objection(Reason.BEACON, "it is a POST that reports on the visit")
    if everything.isdisjoint(_PERSONAL):
        if folders[-1:] in (["search"], ["query"]) or path.endswith("/views/ajax"):  # as in Drupal
            return None
        if _selects(call, last, follows_press):
            return None
    sent = ", ".join(call)[:200] or "nothing"
    return Objection(Reason.UNKNOWN_POST, f"it sends {sent}, and nothing shows that it only reads")


def _verb_in(name: str) -> str | None:
    found = verbs.VERB.search(name)
    return found[0] if found else min(_WRITES.intersection(name.split()), default=None)


def _commands(call: dict[str, Any]) -> Iterator[str]:
    """Yield the arguments that name the call."""
    is_persisted = "operationName" in call and not call.keys().isdisjoint(_PERSISTED)
    for name, value in call.items():
        is_command = name.lower().lstrip("_") in COMMANDS - {"event"}
        if isinstance(value, str) and (is_command or (is_persisted and name == "operationName")):
            yield value[:200]


def _segments(path: str) -> list[str]:
    segments = (re.sub(r"\.(php|aspx?|jsp|json)$", "", unquote(one)) for one in path.split("/"))
    return [one for one in segments if one and not one.isdigit()]


def _selects(call: dict[str, Any], name: set[str], follows_press: bool) -> bool:
    """Return whether the arguments do no more than name one page, or choose a part of a list."""
    said = {word for argument in call for word in verbs.plain(argument).split()}
    if said and name & _ONE and said <= {"id", "key"} | _PAGING | _CHOOSING:
        return True
    if not said <= _PAGING | _CHOOSING:
        return False
    is_plural = any(word.endswith("s") and not word.endswith("ss") for word in name)
    is_list = not name.isdisjoint(_MANY - {"api", "ajax"})
    return is_list or (bool(said & _PAGING) and (is_plural or follows_press or bool(name & _MANY)))
