"""Text that one site has taken from another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from webcrawl.policy.duplicates.shingles import Hashes, shingles, word_hashes
from webcrawl.policy.spam.signs import Kind, Sign
from webcrawl.policy.spam.sites import Page, Site

_SHINGLE_SIZE, _MODULUS = 6, 8
_FEWEST_PRINTS = 8
_COPIED = 0.6
_MOST_PAGES = 50  # A passage on more pages than this is boilerplate.
_FREE_TO_COPY = re.compile(r"licen[cs]e|copying|\bl?gpl|terms|privacy|conduct", re.IGNORECASE)


def fingerprints(text: str) -> Hashes:
    """Return the text's shingles that are 0 modulo 8, going by bits that are well mixed."""
    hashes = shingles(word_hashes(text), _SHINGLE_SIZE)
    return np.unique(hashes[(hashes >> 16) % _MODULUS == 0])


class _Overlap(NamedTuple):
    page: Page
    share: float  # the share of its text that other sites have too
    twin: Page  # the page that has the most of that text


def scraped(
    pages: list[Page], prints: list[Hashes], sites: dict[str, Site]
) -> Iterator[tuple[str, Sign]]:
    """Yield the pages that seem to be copied from another site.

    A page that links to its source's site, or whose site the source links to, does not count.
    """
    overlaps = list(_overlaps(pages, prints)) if len(sites) > 1 else []
    copied = Counter(overlap.page.site for overlap in overlaps)
    twins = defaultdict(set)
    for page, _, twin in overlaps:
        twins[page.site].add(twin.site)
    arrival = {name: number for number, name in enumerate(sites)}

    def marks(name: str) -> dict[str, float]:
        site = sites[name]
        return {
            "more of it is found elsewhere": copied[name] / len(site.pages),
            "it shares text with more sites": len(twins[name]),
            "fewer sites link to it": -len(site.linked_from),
            "it has other spam": any(page.is_suspect for page in site.pages),
        }

    known = {name: marks(name) for name in {*twins, *(o.twin.site for o in overlaps)}}
    for page, share, twin in overlaps:
        if twin.site in page.cited or page.site in twin.cited:
            continue
        ours, theirs = known[page.site], known[twin.site]
        against = [mark for mark in ours if ours[mark] > theirs[mark]]
        in_favour = sum(ours[mark] < theirs[mark] for mark in ours)
        if (len(against), arrival[page.site]) > (in_favour, arrival[twin.site]):
            why = ", and ".join(against) if len(against) > in_favour else "it was reached later"
            evidence = f"{share:.0%} of its text is on other sites, the most at {twin.url}"
            yield page.url, Sign(Kind.SCRAPED, f"{evidence}. This site seems the copy: {why}")


def _overlaps(pages: list[Page], prints: list[Hashes]) -> Iterator[_Overlap]:
    every = np.concatenate(prints)
    order = np.argsort(every, kind="stable")
    every, owners = every[order], np.repeat(np.arange(len(pages)), list(map(len, prints)))[order]
    for page, own in zip(pages, prints, strict=True):
        starts, ends = np.searchsorted(every, own), np.searchsorted(every, own, "right")
        shared = (ends - starts > 1) & (ends - starts <= _MOST_PAGES)
        if len(own) < _FEWEST_PRINTS or shared.sum() < _COPIED * len(own):
            continue
        holders = [
            [n for n in owners[start:end].tolist() if pages[n].site != page.site]
            for start, end in zip(starts[shared], ends[shared], strict=True)
        ]
        share = sum(map(bool, holders)) / len(own)
        if share >= _COPIED and not _FREE_TO_COPY.search(f"{page.title} {page.url}"):
            [(twin, _)] = Counter(n for some in holders for n in some).most_common(1)
            yield _Overlap(page, share, pages[twin])
