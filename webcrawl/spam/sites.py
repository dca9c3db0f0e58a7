"""What the pages of each site add up to, for the signs that only several sites show."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from webcrawl.spam.signs import site_of

_INSTITUTIONAL = re.compile(r"\.(edu|gov|mil|int|(ac|edu|gov|gouv|go)\.[a-z]{2})$")
_INSTITUTION = re.compile(
    r"\b(uni[vw]ers|facult|fakult|college|institut|department|school|ministry)", re.IGNORECASE
)


class Page(NamedTuple):
    url: str
    site: str
    title: str
    words: int  # of its main text, outside links
    links: int  # that may be followed
    away: Counter[str]  # those that lead to other sites, by site
    cited: frozenset[str]  # the other sites that its main text links to, or its rel=canonical
    offers_exchange: bool
    is_suspect: bool  # by itself


@dataclass
class Site:
    name: str
    pages: list[Page] = field(default_factory=list)
    away: Counter[str] = field(default_factory=Counter)
    linked_from: set[str] = field(default_factory=set)

    @property
    def is_institution(self) -> bool:
        named = sum(bool(_INSTITUTION.search(page.title)) for page in self.pages)
        return bool(_INSTITUTIONAL.search(self.name)) or 2 * named >= len(self.pages) > 0


def sites_of(pages: list[Page]) -> dict[str, Site]:
    """Those that were crawled, in the order in which they were reached."""
    sites: dict[str, Site] = {}
    linked_from: dict[str, set[str]] = defaultdict(set)
    for page in pages:
        site = sites.setdefault(page.site, Site(page.site, linked_from=linked_from[page.site]))
        site.pages.append(page)
        site.away.update(page.away)
        for target in page.away:
            linked_from[target].add(page.site)
    return sites


def others_among(keys: list[str], site: str) -> Counter[str]:
    return Counter(other for other in map(site_of, keys) if other != site)
