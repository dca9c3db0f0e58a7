"""The entries that a fetched page leads to."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.model import Link, Listing
from webcrawl.policy.entry import Entry


class Found(NamedTuple):
    entry: Entry
    text: str = ""
    sitemap_priority: float | None = None  # A link has none.
    promise: float = 0.0


def found_in_links(page: Entry, links: Iterable[Link], *, page_says_nofollow: bool) -> list[Found]:
    """Return one link to each other page, preferring one that may be followed and has a text."""
    best: dict[str, Link] = {}
    for link in links:
        known = best.setdefault(link.key, link)
        if _drawbacks(link) < _drawbacks(known):
            best[link.key] = link
    return [
        Found(linked(page, link, page_says_nofollow=page_says_nofollow), link.text)
        for key, link in best.items()
        if key != page.key
    ]


def _drawbacks(link: Link) -> tuple[bool, ...]:
    return link.nofollow, bool(link.cue), not link.text


def found_in_listings(sitemap: Entry, listings: Iterable[Listing]) -> list[Found]:
    return [
        Found(listed(sitemap, one), "", 0.5 if one.priority is None else one.priority)
        for one in listings
    ]


def linked(page: Entry, link: Link, *, page_says_nofollow: bool) -> Entry:
    by_link = Reason.REL_NOFOLLOW if link.nofollow else None
    nofollow = Reason.ROBOTS_NOFOLLOW if page_says_nofollow else by_link
    url, key, depth = link.url, link.key, page.depth + 1
    return Entry(url, key, depth, page.url, root=page.root, nofollow=nofollow, cue=link.cue)


def listed(sitemap: Entry, listing: Listing) -> Entry:
    """Return the entry for a listing. A sitemap adds no depth, unless it is a linked feed."""
    depth = sitemap.depth + (not sitemap.may_be_sitemap)
    entry = Entry(
        listing.url, listing.key, depth, sitemap.url, root=sitemap.root, listings=sitemap.listings
    )
    if listing.is_sitemap:
        return replace(entry, role=Role.SITEMAP, nesting=sitemap.nesting + 1)
    return replace(entry, depth=max(depth, 1), listings=sitemap.listings + 1)
