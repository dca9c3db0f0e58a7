"""Origins that serve the same site, learnt from the pages that both have at one path."""

from collections import Counter
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.policy.traps.evidence import Finding
from webcrawl.urls.resolve import host_of, target_of
from webcrawl.urls.scope import site_of

PAIRS = 5
STATE_KEY = "mirror "

_AGREEING_PER_DIFFERING = 9


class Mirror(NamedTuple):
    origin: str
    of: str
    evidence: str


def url_rank(
    key: str,
    *,
    canonical: str | None,
    preferred_host: str | None,
    is_seeded: bool,
    says_noindex: bool = False,
) -> int:
    """Return how much a site prefers this form of a URL. Earlier signs outrank later ones."""
    host = host_of(key)
    signs = (
        canonical in (None, key),
        preferred_host in (None, host),
        not host.startswith(("m.", "mobile.")),
        is_seeded,
        key.startswith("https:"),
    )
    rank = sum(sign << place for place, sign in enumerate(reversed(signs)))
    return rank - (says_noindex << len(signs))


class _Sample(NamedTuple):
    origin: str
    rank: int
    text: int
    cluster: tuple[str, int]


class Mirrors:
    def __init__(self) -> None:
        self._samples: Recent[tuple[str, str], _Sample] = Recent(20_000)
        self._pairs: Recent[tuple[str, str], Counter[bool]] = Recent(1000)

    def learn(self, finding: Finding, preferred_host: str | None) -> Mirror | None:
        """Compare a page with its counterpart, and return a mirror once one is proven."""
        if finding.content.not_found is not None:
            return None
        key = str(finding.page)
        place = site_of(preferred_host or host_of(key)), target_of(key)
        new = _Sample(finding.page.origin, finding.rank, finding.content.text, finding.cluster)
        old = self._samples.get(place)
        if old is None or new.rank > old.rank:
            self._samples[place] = new
        if old is None or old.origin == new.origin:
            return None
        # Of two that are equally good, the shorter name stays, so that all workers agree.
        copy, source = sorted((old, new), key=lambda s: (s.rank, -len(s.origin), s.origin))
        origins = copy.origin, source.origin
        pairs = self._pairs[origins] = self._pairs.get(origins, Counter())
        pairs[old.text == new.text or old.cluster == new.cluster] += 1
        if pairs[True] < max(PAIRS, _AGREEING_PER_DIFFERING * pairs[False]):
            return None
        evidence = (
            f"{copy.origin} had the same page as {source.origin} at {pairs[True]} paths, "
            f"such as {place[1]}"
        )
        return Mirror(copy.origin, source.origin, evidence)
