"""The warnings for rules that have refused or merged much of a host."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from webcrawl.core.outcomes import FIXED_TRAP_RULES, Reason
from webcrawl.frontier.contract import Store
from webcrawl.policy.traps.patterns import STOP_AT
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Manifest
from webcrawl.repository.shortcomings import merged_by_origin, refused_by_origin
from webcrawl.results.warnings.model import CrawlWarning, Remedy
from webcrawl.results.warnings.seeds import owning
from webcrawl.urls.resolve import host_of

_FEWEST = 10
_SHORT_CRAWL = 1.25 * STOP_AT  # In so few pages, the streak that stopped a pattern is nearly all.
_FORBIDDEN_PER_PAGE = 4  # Many a robots.txt forbids a few views of every page.
_MOST_ALIASES = 10  # A page may have this many URLs. More copies may be other pages, misjudged.
_PAGES_PER_REFUSAL = 10  # The rule may be right, so the remedy has a budget.


def of_rules(manifest: Manifest, catalogue: Catalogue, store: Store) -> Iterator[CrawlWarning]:
    def pages_at(host: str) -> int:
        return queue.pages if (queue := store.host(host)) else 0

    # An alias or a mirror's page is refused only if the same page is fetched under another name.
    trapped = _by_host(refused_by_origin(catalogue, [*FIXED_TRAP_RULES, Reason.TRAP]))
    trapped = {url: n for url, n in trapped.items() if n >= pages_at(host_of(url)) / 2}
    # One refusal ends a chain of any length, so there it counts how much of the host led up to it.
    chains = _by_host(refused_by_origin(catalogue, [Reason.TRAP]), fewest=1)
    named = set(map(host_of, trapped))
    for url, count in chains.items():
        if host_of(url) not in named and pages_at(host_of(url)) < _SHORT_CRAWL:
            trapped[url] = count
    merged = _by_host(merged_by_origin(catalogue, _MOST_ALIASES))
    forbidden = _by_host(refused_by_origin(catalogue, [Reason.ROBOTS_TXT]))
    if much := trapped:
        cause = "a trap rule has refused much of a host"
        advice = "if `webcrawl explain` shows the rule to be wrong, overrule it"
        yield _warning("many_refused", much, cause, advice, _overruling(manifest, much, store))
    if much := {url: n for url, n in merged.items() if n > pages_at(host_of(url)) / 2}:
        cause = "much of a host was taken for duplicates, which the usual export leaves out"
        remedy = Remedy(("export", "--all", "-o", "all.jsonl"), resumes=False)
        yield _warning("many_merged", much, cause, "export the duplicates too", remedy)
    most = {url: _FORBIDDEN_PER_PAGE * pages_at(host_of(url)) for url in forbidden}
    if much := {url: n for url, n in forbidden.items() if n > most[url]}:
        cause, advice = "robots.txt forbids most of a host", "if the site is yours, say so"
        yield _warning("robots_txt", much, cause, advice, owning(manifest, list(much)))


def _by_host(origins: Iterable[Row], fewest: int = _FEWEST) -> dict[str, int]:
    """Return an example and a count for each host that has more than a few such URLs."""
    examples: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for origin in origins:
        counts[examples.setdefault(host_of(origin["url"]), origin["url"])] += origin["urls"]
    return {url: count for url, count in counts.most_common() if count >= fewest}


def _warning(
    name: str, much: dict[str, int], cause: str, advice: str, remedy: Remedy
) -> CrawlWarning:
    return CrawlWarning(name, sum(much.values()), next(iter(much)), cause, advice, remedy)


def _overruling(manifest: Manifest, much: dict[str, int], store: Store) -> Remedy:
    patterns = [f"//{re.escape(host_of(url))}[:/]" for url in much]
    if before := manifest.in_force.get("WEBCRAWL_NOT_TRAPS"):
        patterns.insert(0, before)
    budget = store.tally().pages + max(1000, _PAGES_PER_REFUSAL * sum(much.values()))
    settings = {"WEBCRAWL_NOT_TRAPS": "|".join(patterns)}
    return Remedy(options={"max_pages": str(budget)}, settings=settings)
