"""What the pages of each site add up to, for the signs that only several sites show."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from webcrawl.documents.model import Link
from webcrawl.policy.spam.signs import SPAM_WORDS, site_of

_INSTITUTIONAL = re.compile(r"\.(edu|gov|mil|int|(ac|edu|gov|gouv|go)\.[a-z]{2})$")
_INSTITUTION = re.compile(
    r"\b(uni[vw]ers|facult|fakult|college|institut|department|school|ministry)", re.IGNORECASE
)
_UNIVERSITY = re.compile(rb"Univers(it|idad)")  # Even a mention in a footer counts.
_SITES_PER_PHRASE = 3


class Page(NamedTuple):
    url: str
    site: str
    title: str
    words: int  # the number of words in its main text, outside links
    links: int  # the number of links that may be followed
    away: Counter[str]  # the number of links to each other site
    cited: frozenset[str]  # the other sites that its main text or its rel=canonical links to
    offers_exchange: bool
    advertises: bool
    names_institution: bool
    is_suspect: bool  # whether it shows a sign of spam by itself


@dataclass
class Site:
    name: str
    pages: list[Page] = field(default_factory=list)
    away: Counter[str] = field(default_factory=Counter)
    linked_from: set[str] = field(default_factory=set)

    @cached_property
    def advertises(self) -> bool:
        return any(page.advertises for page in self.pages)

    @cached_property
    def is_institution(self) -> bool:
        says_so = 2 * sum(page.names_institution for page in self.pages) >= len(self.pages)
        return bool(_INSTITUTIONAL.search(self.name)) or (says_so and not self.advertises)


def names_institution(title: str, content: bytes) -> bool:
    return bool(_INSTITUTION.search(title) or _UNIVERSITY.search(content))


def advertises(title: str, away: list[Link]) -> bool:
    """Return whether a page's outside links use spam words, or one phrase for several sites."""
    sites = Counter(text for text, _ in {(link.text, site_of(link.key)) for link in away})
    repeated = any(count >= _SITES_PER_PHRASE and " " in text for text, count in sites.items())
    return repeated or bool(away and SPAM_WORDS.search(" ".join([title, *sites])))


def sites_of(pages: list[Page]) -> dict[str, Site]:
    """Return the sites that were crawled, in the order in which they were reached."""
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
