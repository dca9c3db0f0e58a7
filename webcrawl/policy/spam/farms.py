"""Link farms and link exchanges: sites that link to each other for the sake of the links."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from webcrawl.policy.spam.signs import Kind, Sign
from webcrawl.policy.spam.sites import Page, Site

OFFER = re.compile(
    r"link (exchange|swap|partners?)|reciprocal link|(exchange|swap|trade) links|link back to us",
    re.IGNORECASE,
)

_PARTNERS = 3  # A site of a farm, or a page of an exchange, has at least this many partners.
_PARTNERS_UNANNOUNCED = 5
_WORDS_PER_LINK = 20
# With more than this share of institutions among its partners, a site is taken for a part of one.
_INSTITUTIONS = 1 / 3
_THIN = 60  # A page with fewer words than this is thin.
_FEWEST_FEEDERS = 10
_MOST = 0.7
_LINKS_PAGE = re.compile(r"links|partners|friends|resources|sponsors", re.IGNORECASE)

Sites = dict[str, Site]


def link_schemes(sites: Sites) -> Iterator[tuple[str, Sign]]:
    partners = {name: _partners_of(site, sites) for name, site in sites.items()}
    thin = {name: partners[name] for name in sites if _is_mostly_links(sites[name], partners[name])}
    farmed = set()
    for ring in _rings(thin):
        if sum(bool(sites[name].linked_from - ring) for name in ring) < len(ring) / 2:
            farmed |= ring
            yield from _farm(ring, sites)
    for name in sites.keys() - farmed:
        for page in sites[name].pages:
            yield from _exchange(page, partners[name])
    yield from _feeders(sites)


def _partners_of(site: Site, sites: Sites) -> set[str]:
    """Return the sites that link back to `site`.

    The parts of an institution do that as a matter of course, and so have no partners.
    """
    mutual = site.linked_from.intersection(site.away)
    institutions = sum(sites[name].is_institution for name in [site.name, *mutual])
    is_part = site.is_institution or not site.advertises
    return set() if is_part and institutions > len(mutual) * _INSTITUTIONS else mutual


def _is_mostly_links(site: Site, partners: set[str]) -> bool:
    """Return whether the site has little to show besides its links to these partners."""
    traded = sum(site.away[name] for name in partners)
    links, words = sum(p.links for p in site.pages), sum(p.words for p in site.pages)
    return words < _WORDS_PER_LINK * traded or (site.advertises and 2 * traded >= links)


def _rings(partners: dict[str, set[str]]) -> Iterator[set[str]]:
    """Yield the connected components that are left once sites with few partners are removed."""
    while weak := {n for n, found in partners.items() if len(found & partners.keys()) < _PARTNERS}:
        partners = {name: found for name, found in partners.items() if name not in weak}
    left = set(partners)
    while left:
        ring, edge = set(), {left.pop()}
        while edge:
            ring |= edge
            edge = left.intersection(name for member in edge for name in partners[member])
            left -= edge
        yield ring


def _farm(ring: set[str], sites: Sites) -> Iterator[tuple[str, Sign]]:
    for page in (page for name in ring for page in sites[name].pages):
        if inside := sorted(ring.intersection(page.away)):
            evidence = (
                f"{len(ring)} sites link to each other, have little else, and are mostly linked "
                f"from nowhere else. This page links to {_some(inside)}"
            )
            yield page.url, Sign(Kind.LINK_FARM, evidence)


def _exchange(page: Page, partners: set[str]) -> Iterator[tuple[str, Sign]]:
    traded = sorted(partners.intersection(page.away))
    if not traded or len(traded) < _MOST * len(page.away):
        return
    fewest = _PARTNERS if _LINKS_PAGE.search(f"{page.title} {page.url}") else _PARTNERS_UNANNOUNCED
    is_list = len(page.cited.intersection(traded)) >= fewest
    if page.offers_exchange or (is_list and page.words < _WORDS_PER_LINK * len(traded)):
        what = "offers to exchange links" if page.offers_exchange else "is a list of links"
        evidence = f"it {what}, and {len(traded)} of its {len(page.away)} sites link back"
        yield page.url, Sign(Kind.LINK_EXCHANGE, f"{evidence}: {_some(traded)}")


def _feeders(sites: Sites) -> Iterator[tuple[str, Sign]]:
    """Yield the thin pages of sites that consist of them and link to one other site."""
    by_target: dict[str, list[Page]] = defaultdict(list)
    for site in (site for site in sites.values() if not site.is_institution):
        thin = [page for page in site.pages if page.words < _THIN]
        counts = Counter(target for page in thin for target in page.cited.intersection(page.away))
        for target in (name for name, count in counts.items() if count >= _MOST * len(site.pages)):
            by_target[target] += [page for page in thin if target in page.away]
    for target, pages in by_target.items():
        if len(pages) >= _FEWEST_FEEDERS:
            evidence = f"it is one of {len(pages)} thin pages, nearly all that their sites have, "
            sign = Sign(Kind.LINK_FARM, f"{evidence}whose text links to {target}")
            yield from ((page.url, sign) for page in pages)


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
