"""Whether a URL that was found belongs in the crawl. The first rule that objects decides."""

import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from webcrawl.frontier.entry import Entry
from webcrawl.options.arguments import Options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.outcomes import Reason, Role
from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import Scope, without_www


class Admission:
    def __init__(self, seeds: Iterable[str], options: Options, tuning: Tuning) -> None:
        self._kind = options.scope
        self._scope = Scope(options.scope, seeds)
        self._hosts = HostOptions(options, tuning.hosts)
        self._tuning = tuning

    def refusal(self, entry: Entry) -> Reason | None:
        if entry.role is Role.ROBOTS or (entry.is_seed and entry.parent is None):
            return None
        return self._by_scope(entry) or self._by_options(entry) or self._by_nofollow(entry)

    def _by_scope(self, entry: Entry) -> Reason | None:
        if self._scope.covers(entry.key):
            return None
        if entry.is_seed and entry.chain:
            stays = without_www(entry.host) == without_www(host_of(entry.chain[0]))
            return None if stays or self._tuning.follow_moved_seeds else Reason.SEED_MOVED
        if entry.root and _scope_around(self._kind, entry.root).covers(entry.key):
            return None
        return Reason.OUT_OF_SCOPE

    def _by_options(self, entry: Entry) -> Reason | None:
        options = self._hosts[entry.host]
        if options.deny and re.search(options.deny, entry.url):
            return Reason.DENIED
        if options.allow and not re.search(options.allow, entry.url):
            return None if entry.is_seed and entry.chain else Reason.NOT_ALLOWED
        if options.max_depth is not None and entry.depth > options.max_depth:
            return Reason.MAX_DEPTH
        return None

    def _by_nofollow(self, entry: Entry) -> Reason | None:
        if not entry.nofollow or (entry.parent and self._hosts.is_own(host_of(entry.parent))):
            return None
        if entry.nofollow is Reason.REL_NOFOLLOW and self._tuning.follow_nofollow:
            return None
        return entry.nofollow

    def rooted(self, entry: Entry) -> Entry:
        """A seed that is followed out of the scope takes a scope of the same kind with it."""
        redirected = entry.chain or entry.salt  # now, or at an earlier start
        moved = entry.is_seed and redirected and not self._scope.covers(entry.key)
        return replace(entry, root=entry.url) if moved else entry


@lru_cache(maxsize=1024)
def _scope_around(kind: str, root: str) -> Scope:
    return Scope(kind, [root])


def type_wanted(types: tuple[str, ...], media_type: str | None) -> bool:
    return not types or any(fnmatchcase(media_type or "", wanted) for wanted in types)
