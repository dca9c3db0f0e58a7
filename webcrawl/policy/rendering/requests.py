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
_REPORTS = _words(
    """collect beacon pixel telemetry analytics track tracking metrics rum vitals log logs event
    events ping heartbeat hit hits visit visits views pageview pageviews impression impressions
    envelope stats seen"""
)
_WRITES = _words(
    """create new add insert update upsert set put save store write patch modify change submit send
    register signup login signin checkout order purchase pay donate cancel clear reset mark toggle
    accept consent upload import move rename publish archive increment bulk mutation"""
)
_GETS = _words("get fetch")
_READS = _words(
    """search msearch query queries find get mget fetch list load loadmore more filter lookup browse
    retrieve select suggest autocomplete render"""
)
# A POST to one of these reads if it sends no more than the name of what it wants.
_CONTENT = _words(
    """content contents data page pages article articles doc docs document documents item items
    product products post posts detail details feed results"""
)
_PAGING = _words(
    """page paged offset limit cursor skip after q query search keyword keywords term filter
    filters"""
)
_NAMING = _words(
    """id ids slug path url route key lang language locale type category tag fields number no num
    index count by order dir direction from action nonce csrf token csrfmiddlewaretoken start
    before per size rows first sort"""
)
_PERSISTED = ("extensions", "id", "documentId", "queryId", "doc_id", "hash")


class Asked(NamedTuple):
    """A request of a page."""

    method: str
    url: str
    body: str = ""
    is_data: bool = False  # A script makes it by fetch() or XMLHttpRequest.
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
        evidence = asked.is_data and action_in_request(asked.url, is_strict=asked.follows_press)
        return Objection(Reason.MUTATION, evidence) if evidence else None
    if asked.method != "POST":
        return Objection(Reason.MUTATION, f"its method is {asked.method}")
    found = (_of_call(path, arguments | call) for call in _calls(asked.body))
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


def _of_call(path: str, call: dict[str, Any]) -> Objection | None:
    if isinstance(document := call.get("query"), str) and (kinds := operations_in(document)):
        other = min(kinds - {"query"}, default=None)
        return Objection(Reason.MUTATION, f"it is a GraphQL {other}") if other else None
    names = [verbs.plain(name) for name in _names(path, call)]
    for name in names:  # The first name that says anything decides.
        said = name.split()
        is_getter = bool(said) and said[0] in _GETS and not {"and", "or"} & {*said}
        verb = (
            found[0] if (found := verbs.VERB.search(name)) else min(_WRITES & {*said}, default="")
        )
        if verb and not is_getter:  # GetOrder names a thing, and does not order one.
            return Objection(Reason.MUTATION, f"the POST says {verb}")
        if _READS.intersection(said):
            return None
    last, places = set(names[-1].split() if names else ()), set(verbs.plain(path).split())
    if last & (_REPORTS - {"events"}) or places & {"analytics", "telemetry", "tracking"}:
        return Objection(Reason.BEACON, "it is a POST that reports on the visit")
    if _selects(call, is_content=bool(last & _CONTENT)):
        return None
    sent = ", ".join(call)[:200] or "nothing"
    return Objection(Reason.UNKNOWN_POST, f"it sends {sent}, and nothing shows that it only reads")


def _names(path: str, call: dict[str, Any]) -> Iterator[str]:
    """Yield what names the call, the most exact first."""
    is_persisted = "operationName" in call and not call.keys().isdisjoint(_PERSISTED)
    for name, value in call.items():
        is_command = name.lower().lstrip("_") in COMMANDS - {"event"}
        if isinstance(value, str) and (is_command or (is_persisted and name == "operationName")):
            yield value[:200]
    segments = [re.sub(r"\.(php|aspx?|jsp|json)$", "", unquote(one)) for one in path.split("/")]
    named = [one for one in segments if one and not one.isdigit()]
    # A folder says what its contents are for, as in /search/books, unless they are things.
    is_in_search = len(named) > 1 and named[-2] in ("search", "query")
    yield " ".join(named[-2:] if is_in_search else named[-1:])


def _selects(call: dict[str, Any], *, is_content: bool) -> bool:
    """Return whether the arguments do no more than choose a part of a list, or name a page."""
    said = {word for name in call for word in verbs.plain(name).split()}
    return bool(said) and said <= _PAGING | _NAMING and (is_content or bool(said & _PAGING))
