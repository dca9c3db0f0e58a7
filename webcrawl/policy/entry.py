"""A URL's record in the frontier, and its stored form."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from json.encoder import encode_basestring_ascii as _quoted
from operator import attrgetter
from typing import Any, Self

import xxhash

from webcrawl.core.outcomes import RESOURCES, Reason, Role
from webcrawl.documents.scripts import Loader
from webcrawl.policy.revisits.history import History
from webcrawl.policy.topics.features import LinkFeatures
from webcrawl.urls.canonical import DOUBTFUL_ID, canonical_key, fingerprint
from webcrawl.urls.resolve import host_of
from webcrawl.urls.session_ids import key_alone

LOAN = "loan "  # The salt of a request that bypasses the scheduler begins with this.
_RETRY = "retry "  # The salt of a retry begins with this.


@dataclass(slots=True)
class Entry:
    """A URL in the frontier, with what is known of how it was found.

    An entry is never changed. The class is not frozen only because that would slow making each.
    """

    url: str
    key: str
    depth: int = 0
    parent: str | None = None
    role: Role = Role.PAGE
    attempts: int = 0  # the number of attempts that failed
    last_try: bool = False
    chain: tuple[str, ...] = ()  # the keys that redirected to here, in order
    salt: str = ""  # It tells this fetch from an earlier one of the same key.
    # This is where a seed moved to. It widens the scope for all that descends from it.
    root: str | None = None
    nofollow: Reason | None = None
    cue: str = ""  # what its link said about whether it acts
    subject: str | None = None  # the origin whose rules a robots.txt fetch is for
    nesting: int = 0  # for a sitemap: how many robots.txt files and indexes led to it
    listings: int = 0  # how many sitemaps in a row listed it, or an ancestor, as a page
    imports: int = 0  # for an asset: how many style sheets or scripts in a row led to it
    loader: Loader | None = None  # for a script: what it needs of the page that loads it
    demotions: int = 0  # how often a trap rule has sent it to the back of its queue
    alias_of: str | None = None  # the page that it is fetched for, whichever alias comes first
    score: float | None = None  # its score, if its URL and depth do not determine that
    features: LinkFeatures | None = None  # the features of its link, in a crawl with a topic
    detours: int = 0  # how many pages off the topic in a row led to it
    example: str | None = None  # the URL of the topic's example that it is fetched for
    history: History | None = None  # the history of the chain's first URL, on a revisit
    boost: int = 0  # Scrapy's request priority
    request: dict[str, Any] | None = None  # what sets its Scrapy request apart from a plain GET

    @classmethod
    def of(cls, url: str, **details: Any) -> Self:
        return cls(url, key_of(url, details.get("request")), **details)

    @property
    def id(self) -> int:
        if self.alias_of:
            return fingerprint(f"{self.alias_of} by an alias")
        if self.role in RESOURCES:  # The same URL may be wanted as a page too.
            return fingerprint(f"{self.key} {self.salt} as {self.role}")
        return fingerprint(f"{self.key} {self.salt}" if self.salt else self.key)

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def is_plain(self) -> bool:
        """Return whether the URL alone names the request, so that asking twice is harmless."""
        return _is_plain(self.request)

    @property
    def is_loan(self) -> bool:
        return self.salt.startswith(LOAN)

    @property
    def own_history(self) -> History | None:
        """Return the history if this is a revisit of this very URL, and not of a redirect to it."""
        return self.history if not self.chain or self.chain[0] == self.key else None

    @property
    def is_seed(self) -> bool:
        """Return whether this is a seed, or the target of a seed's redirect."""
        return self.depth == 0 and self.role is not Role.ROBOTS

    @property
    def may_be_sitemap(self) -> bool:
        """Return whether it is read whatever its type, and may be a plain list of URLs."""
        return self.nesting > 0 or self.is_seed

    @property
    def retries(self) -> int:
        """Return how often in a row the URL was queued again after it had been recorded."""
        return int(self.salt.split()[1]) if self.salt.startswith(_RETRY) else 0

    def retried(self, after: object, history: History | None) -> "Entry":
        """Return the entry that fetches the URL whole again, `after` a visit that left `history`.

        It is a revisit if that visit stored a page, so that it can replace that page.
        """
        is_revisit = history and (history.is_live or self.own_history)
        return replace(
            self,
            salt=f"{_RETRY}{self.retries + 1} {after}",
            history=history._replace(validators=None) if history and is_revisit else None,
            chain=(),
            attempts=0,
            last_try=False,
            alias_of=None,
        )

    def encode(self) -> str:
        """Return the stored form, which is a JSON list.

        It holds the URL, the depth, the length of the prefix that the parent shares with the URL,
        the rest of the parent, and an object of any fields that differ from their defaults. The
        fields that a better link may replace follow after a tab, as the remark.
        """
        parent = self.parent or ""
        shared = _shared_folder(self.url, parent)
        record = f"[{_quoted(self.url)},{self.depth},{shared},{_quoted(parent[shared:])}"
        keeps_ids = "?" in self.key and DOUBTFUL_ID.search(self.key)
        if (values := _rare_values(self)) != _USUAL or keeps_ids:
            pairs = zip(_RARE, values, strict=True)
            rare = {_STORED_AS.get(n, n): v for (n, usual), v in pairs if v != usual}
            record += f",{_dumps(rare | {'ids': 1} if keeps_ids else rare)}"
        return f"{record}]\t{self.remark}" if self.features or self.detours else f"{record}]"

    @property
    def remark(self) -> str:
        return _dumps([self.detours, self.features])

    @classmethod
    def decode(cls, payload: str) -> Self:
        record, _, remark = payload.partition("\t")
        url, depth, shared, rest, *tail = json.loads(record)
        rare = tail[0] if tail else {}
        for name in rare.keys() & _TYPES:
            rare[name] = _TYPES[name](rare[name])
        if "past" in rare:
            rare["history"] = History.of(rare.pop("past"))
        if remark:
            rare["detours"], features = json.loads(remark)
            rare["features"] = features and LinkFeatures(*features)
        subject, key = rare.get("subject"), canonical_key(url, keep_ids=rare.pop("ids", False))
        key = f"{subject}/robots.txt" if subject else _with_request(key, rare.get("request"))
        return cls(url, key, depth, url[:shared] + rest or None, **rare)


def key_of(url: str, request: dict[str, Any] | None) -> str:
    """Return a request's key. A method or a body becomes one more argument of the query."""
    return _with_request(key_alone(url), request)


def _with_request(key: str, request: dict[str, Any] | None) -> str:
    if request is None or _is_plain(request):
        return key
    body = xxhash.xxh3_64_hexdigest(request.get("body", "").encode())
    return f"{key}{'&' if '?' in key else '?'}~request={request.get('method', 'GET')}-{body}"


def _is_plain(request: dict[str, Any] | None) -> bool:
    return not request or request.keys().isdisjoint(("method", "body"))


def _shared_folder(url: str, parent: str) -> int:
    """Return the length of the longest prefix that both share and that ends with a slash."""
    end = parent.rfind("/")
    while end > 0 and not url.startswith(parent[: end + 1]):
        end = parent.rfind("/", 0, end)
    return end + 1 if end > 0 else 0


_STORED_AS = {"history": "past"}
_REMARKED = ("detours", "features")
_RARE = [(field.name, field.default) for field in fields(Entry)[4:] if field.name not in _REMARKED]
_USUAL = tuple(usual for _, usual in _RARE)
_rare_values = attrgetter(*(name for name, _ in _RARE))
_TYPES: dict[str, Callable[[Any], Any]] = {
    "role": Role,
    "chain": tuple,
    "nofollow": Reason,
    "loader": Loader._make,
}
_dumps = json.JSONEncoder(separators=(",", ":")).encode
