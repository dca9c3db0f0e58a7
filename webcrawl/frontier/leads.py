"""The entries that a fetched page leads to."""

from dataclasses import replace

from webcrawl.documents.model import Link, Listing
from webcrawl.frontier.entry import Entry
from webcrawl.outcomes import Reason, Role


def linked(page: Entry, link: Link, *, page_says_nofollow: bool) -> Entry:
    by_link = Reason.REL_NOFOLLOW if link.nofollow else None
    nofollow = Reason.ROBOTS_NOFOLLOW if page_says_nofollow else by_link
    return Entry(link.url, link.key, page.depth + 1, page.url, root=page.root, nofollow=nofollow)


def listed(sitemap: Entry, listing: Listing) -> Entry:
    """A sitemap is no step of its own, unless it is a feed that a page linked to."""
    depth = sitemap.depth + (not sitemap.may_be_sitemap)
    entry = Entry(
        listing.url, listing.key, depth, sitemap.url, root=sitemap.root, listings=sitemap.listings
    )
    if listing.is_sitemap:
        return replace(entry, role=Role.SITEMAP, nesting=sitemap.nesting + 1)
    return replace(entry, depth=max(depth, 1), listings=sitemap.listings + 1)
