"""Whether a URL that was found belongs in the crawl. The first rule that objects decides."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from webcrawl.core.outcomes import FIXED_TRAP_RULES, RESOURCES, Reason, Role
from webcrawl.options.arguments import Options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.actions import action_in, may_act
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps.fixed import fixed_rule
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of, origin_of, without_www
from webcrawl.urls.scope import Scope
from webcrawl.urls.seed_index import SeedIndex

MAX_SITEMAP_NESTING = 4
_MAX_IMPORTS, _MAX_IMPORTS_OF_SCRIPTS = 6, 30


class Admission:
    def __init__(
        self,
        seeds: SeedIndex,
        options: Options,
        tuning: Tuning,
        max_url_length: int,
        *,
        filters_pages: bool = True,
        has_login: bool = True,
    ) -> None:
        self._has_login = has_login
        self._filters_pages = filters_pages
        self._scope = Scope(options.scope, seeds, tuning.scopes)
        self._hosts = HostOptions(options, tuning.hosts)
        self._tuning = tuning
        self._most_detours = tuning.tunnel_depth if options.is_focused else math.inf
        self._max_url_length = max_url_length
        # A start at which any of these has changed judges the refused URLs again.
        self.rests_on = [
            *(seeds.digest, options.scope, options.allow, options.deny, options.max_depth),
            *(sorted(options.own), tuning.hosts, tuning.follow_nofollow, tuning.follow_moved_seeds),
            *(tuning.sitemaps, tuning.not_traps, tuning.not_actions, max_url_length),
            tuning.scopes,
            options.is_focused and tuning.tunnel_depth,
            *([] if filters_pages else ["unfiltered"]),
        ]

    def refusal(self, entry: Entry) -> Reason | None:
        """Return the reason to refuse a URL, or None to admit it."""
        if _is_exempt(entry):
            return None
        if entry.role in RESOURCES:
            # Scope and depth do not apply to an asset or an outside link.
            most = _MAX_IMPORTS_OF_SCRIPTS if entry.loader else _MAX_IMPORTS
            too_deep = Reason.IMPORTS_TOO_DEEP if entry.imports > most else None
            reason = _by_deny(entry, self._hosts[entry.host]) or self._by_action(entry)
            return reason or too_deep or self._by_look(entry)
        if entry.listings > MAX_SITEMAP_NESTING:
            return Reason.SITEMAPS_TOO_DEEP
        if entry.role is Role.SITEMAP:
            return self._as_sitemap(entry) or self._by_look(entry)
        if not self._filters_pages:
            return None
        options = self._hosts[entry.host]
        return (
            self._by_scope(entry)
            or _by_deny(entry, options)
            or self._by_action(entry)
            or _by_options(entry, options)
            or self._by_nofollow(entry)
            or self._by_look(entry)
            or (Reason.OFF_TOPIC if entry.detours > self._most_detours else None)
        )

    def action_in(self, entry: Entry) -> str | None:
        """Return the evidence that a URL acts, unless the user has named it or overruled that."""
        if _is_exempt(entry) or entry.role is Role.SITEMAP or entry.is_loan:
            return None
        evidence = action_in(entry, has_login=self._has_login)
        return None if evidence and self.is_no_action(entry.url) else evidence

    def is_no_action(self, url: str) -> bool:
        return bool(self._tuning.not_actions and re.search(self._tuning.not_actions, url))

    def widen(self, seeds: Iterable[str]) -> None:
        self._scope.widen(seeds)

    def reaches(self, origin: str) -> bool:
        """Return whether any page at the origin can be in the scope."""
        return not self._filters_pages or self._scope.covers_site(origin + "/")

    def is_no_trap(self, url: str) -> bool:
        return bool(self._tuning.not_traps and re.search(self._tuning.not_traps, url))

    def _as_sitemap(self, entry: Entry) -> Reason | None:
        options, wanted = self._hosts[entry.host], self._tuning.sitemaps
        # A sitemap puts a whole site one step from its seed, which would make max_depth idle.
        if entry.depth and not (options.max_depth is None if wanted is None else wanted):
            return Reason.SITEMAPS_OFF
        if entry.nesting > MAX_SITEMAP_NESTING:
            return Reason.SITEMAPS_TOO_DEEP
        # A site's robots.txt may keep its sitemaps on another host, and their parts beside them.
        by_robots = entry.nesting == 1 and entry.depth == 1
        vouched_for = by_robots or entry.host == host_of(entry.parent or entry.url)
        return _by_deny(entry, options) or (None if vouched_for else self._by_scope(entry))

    def _by_action(self, entry: Entry) -> Reason | None:
        return Reason.ACTION if may_act(entry) and self.action_in(entry) else None

    def _by_look(self, entry: Entry) -> Reason | None:
        reason = fixed_rule(entry.url, self._max_url_length)
        return None if reason in FIXED_TRAP_RULES and self.is_no_trap(entry.url) else reason

    def _by_scope(self, entry: Entry) -> Reason | None:
        if self._scope.covers(entry.key):
            return None
        if entry.is_seed and entry.chain:
            stays = without_www(entry.host) == without_www(host_of(entry.chain[0]))
            return None if stays or self._tuning.follow_moved_seeds else Reason.SEED_MOVED
        if entry.root and _scope_around(self._scope.kind_of(entry.root), entry.root).covers(
            entry.key
        ):
            return None
        return Reason.OUT_OF_SCOPE

    def _by_nofollow(self, entry: Entry) -> Reason | None:
        if not entry.nofollow or (entry.parent and self._hosts.is_own(host_of(entry.parent))):
            return None
        if entry.nofollow is Reason.REL_NOFOLLOW and self._tuning.follow_nofollow:
            return None
        return entry.nofollow

    def rooted(self, entry: Entry) -> Entry:
        """Give a seed that has moved out of the scope a scope of the same kind around it."""
        redirected = entry.chain or entry.salt  # It may have happened at an earlier start.
        moved = entry.is_seed and redirected and not self._scope.covers(entry.key)
        if moved and entry.example:  # It is fetched wherever it is, but need not be a seed.
            moved = self._scope.covers(canonical_key(entry.example)) and not self._by_scope(entry)
        return replace(entry, root=entry.url) if moved else entry

    def with_own_scope(self, seed: Entry) -> Entry:
        """Return a seed that carries its scope with it, for workers that do not know it."""
        kind = self._scope.kind_of(seed.url)
        root = seed.url if kind == "prefix" else origin_of(seed.url) + "/"
        return seed if kind == "web" else replace(seed, root=root)


def _by_deny(entry: Entry, options: Options) -> Reason | None:
    return Reason.DENIED if options.deny and re.search(options.deny, entry.url) else None


def _by_options(entry: Entry, options: Options) -> Reason | None:
    if options.allow and not re.search(options.allow, entry.url):
        return None if entry.is_seed and entry.chain else Reason.NOT_ALLOWED
    if options.max_depth is not None and entry.depth > options.max_depth:
        return Reason.MAX_DEPTH
    return None


def _is_exempt(entry: Entry) -> bool:
    """Return whether the URL is a robots.txt, or one that the user has named."""
    is_named = bool(entry.example) or (entry.parent is None and entry.is_seed)
    return is_named or entry.role is Role.ROBOTS


@lru_cache(maxsize=1024)
def _scope_around(kind: str, root: str) -> Scope:
    return Scope(kind, [root])


def type_wanted(types: tuple[str, ...], media_type: str | None) -> bool:
    return not types or any(fnmatchcase(media_type or "", wanted) for wanted in types)
