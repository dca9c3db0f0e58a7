"""The entries that a fetched page leads to."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from webcrawl.core.outcomes import RESOURCES, Reason, Role
from webcrawl.documents.model import HTML_TYPES, Document, Link, Listing
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.robots import RobotsFile
from webcrawl.urls.resolve import target_of, try_resolve

_LIKE_A_SITEMAP = re.compile(r"sitemap|feed|rss|atom|\.(xml|gz|txt)$", re.IGNORECASE)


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


def role_after_redirect(source: Entry, key: str) -> Role:
    """Return a target's role. A missing sitemap often redirects to the home page."""
    is_sitemap = source.role is Role.SITEMAP and _LIKE_A_SITEMAP.search(target_of(key))
    return source.role if is_sitemap or source.role in RESOURCES else Role.PAGE


def role_by_content(entry: Entry, document: Document, admits: Callable[[Entry], bool]) -> Role:
    """Let the content decide what is a sitemap. A home page at /sitemap.xml is only a miss."""
    if entry.role is Role.ASSET:
        return entry.role
    if document.listings is not None:
        return Role.SITEMAP
    is_page = entry.role is Role.SITEMAP and document.media_type in HTML_TYPES
    is_page = is_page and not entry.key.endswith("/sitemap.xml")
    return Role.PAGE if is_page and admits(replace(entry, role=Role.PAGE)) else entry.role


def sitemaps_of(origin: str, robots: RobotsFile, root: str | None) -> list[Entry]:
    """Return the sitemaps that a robots.txt names, and the usual one unless that is forbidden."""
    parent = f"{origin}/robots.txt"
    urls = [try_resolve(href, parent) for href in robots.sitemaps]
    if robots.rules.allow(guess := f"{origin}/sitemap.xml"):
        urls.append(guess)
    details = {"depth": 1, "parent": parent, "nesting": 1, "root": root}
    return [Entry.of(url, role=Role.SITEMAP, **details) for url in urls if url]
