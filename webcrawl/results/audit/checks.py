"""The registry of checks. They are reported in this order, so the worst stand first.

To add a check, declare it here and yield its `Finding` from the module that has the facts:
page.py for what one page shows, links.py for what it leads to, and site.py or sitemaps.py for what
takes several pages. docs/audits.md lists every check.
"""

from enum import StrEnum
from typing import NamedTuple, Self

LONGEST_TITLE, LONGEST_DESCRIPTION = 70, 170  # These are in characters.
HEAVIEST_PAGE, HEAVIEST_IMAGE = 1_000_000, 500_000  # These are in bytes.
SLOWEST_PAGE = 1.5  # This is in seconds.
MOST_CLICKS = 4


class Severity(StrEnum):
    ERROR = "error"  # It is surely a fault.
    WARNING = "warning"  # It is seldom meant.
    NOTICE = "notice"  # It is often meant, or says what the audit could not see.

    def reaches(self, least: str) -> bool:
        order = list(Severity)
        return order.index(self) <= order.index(Severity(least))


_ERROR, _WARNING, _NOTICE = Severity


class Check(StrEnum):
    """A check's name, with its severity, why it matters, and how to mend what it finds."""

    severity: Severity
    why: str
    mend: str

    def __new__(cls, name: str, severity: Severity = _ERROR, why: str = "", mend: str = "") -> Self:
        member = str.__new__(cls, name)
        member._value_, member.severity, member.why, member.mend = name, severity, why, mend
        return member

    INCOMPLETE_CRAWL = (
        *("incomplete_crawl", _ERROR),
        "The crawl has not seen the whole site, so there may be more faults than are listed.",
        "Run `webcrawl status` on the job, do as it says, and audit again.",
    )
    BROKEN_LINK = (
        *("broken_link", _ERROR),
        "A visitor who follows the link gets an error, or a page that says it does not exist.",
        "Correct or remove the link, or redirect the old URL to its new place.",
    )
    REDIRECT_LOOP = (
        *("redirect_loop", _ERROR),
        "The redirects never end, so a browser shows an error.",
        "Remove the rule that leads back to an earlier URL.",
    )
    MALFORMED_LINK = (
        *("malformed_link", _ERROR),
        "The link's address is no URL, so a browser cannot follow it.",
        "Correct the address.",
    )
    BROKEN_IMAGE = (
        *("broken_image", _ERROR),
        "The page shows a gap where the image should be.",
        "Restore the file, or correct or remove the reference to it.",
    )
    BROKEN_RESOURCE = (
        *("broken_resource", _ERROR),
        "Without this script, style sheet or other file, the page may look or work wrongly.",
        "Restore the file, or correct or remove the reference to it.",
    )
    MIXED_CONTENT = (
        *("mixed_content", _ERROR),
        "A secure page uses an address with http://, which browsers block or warn of.",
        "Change the address to https://.",
    )
    MISSING_TITLE = (
        *("missing_title", _ERROR),
        "Tabs, bookmarks and search results have nothing to call the page by.",
        "Give it a <title> that says what it is about.",
    )
    CANONICAL_BROKEN = (
        *("canonical_broken", _ERROR),
        "The page asks search engines to list a URL that does not work in its place.",
        "Point rel=canonical at the page itself, or at a copy that works.",
    )
    HREFLANG_BAD_CODE = (
        *("hreflang_bad_code", _ERROR),
        "Search engines ignore a translation whose language they cannot read.",
        "Use an ISO 639-1 language and any ISO 3166-1 region, as in en-GB, or x-default.",
    )
    HREFLANG_BROKEN = (
        *("hreflang_broken", _ERROR),
        "The page names a translation that does not work.",
        "Correct or remove the hreflang link.",
    )
    SITEMAP_BROKEN = (
        *("sitemap_broken", _ERROR),
        "Search engines are sent to a sitemap that they cannot get.",
        "Restore it, or take it out of robots.txt or of the sitemap index.",
    )
    SITEMAP_DEAD = (
        *("sitemap_dead", _ERROR),
        "The sitemap sends search engines to a page that does not work.",
        "Take the entry out of the sitemap, or restore the page.",
    )
    BROKEN_OG_IMAGE = (
        *("broken_og_image", _ERROR),
        "A link to the page gets no picture when it is shared.",
        "Give og:image the whole URL of an image that works.",
    )
    INVALID_JSON_LD = (
        *("invalid_json_ld", _ERROR),
        "Search engines ignore structured data that is not valid JSON.",
        "Correct the script. The usual causes are a stray comma and a quote within a string.",
    )

    BROKEN_FRAGMENT = (
        *("broken_fragment", _WARNING),
        "The link opens at the top of its page, because the page has no such place.",
        "Correct what follows the #, or give that id to the place that is meant.",
    )
    BROKEN_CSS_URL = (
        *("broken_css_url", _WARNING),
        "A style sheet names a missing file, which shows wherever its rule applies.",
        "Restore the file, or remove the rule.",
    )
    FORBIDDEN_LINK = (
        *("forbidden_link", _WARNING),
        "The site links to a page of its own that it then refuses to show.",
        "Correct the page's permissions, or show the link only to those who may follow it.",
    )
    PRIVATE_LINK = (
        *("private_link", _WARNING),
        "The link leads to a private address, such as localhost, which visitors cannot reach.",
        "Use the public address. If it is only an example, write it as text.",
    )
    REDIRECT_CHAIN = (
        *("redirect_chain", _WARNING),
        "Each redirect in a row costs time, and crawlers give up on long chains.",
        "Redirect straight to the last URL, and link to that.",
    )
    LINK_TO_REDIRECT = (
        *("link_to_redirect", _WARNING),
        "The page has moved for good, so every click on the link takes a detour.",
        "Link to the new URL.",
    )
    ORPHAN = (
        *("orphan", _WARNING),
        "Only a sitemap leads to the page, so visitors cannot find it.",
        "Link to it from another page, or take it out of the sitemap.",
    )
    CANONICAL_CONFLICT = (
        *("canonical_conflict", _WARNING),
        "Search engines ignore canonical URLs that disagree.",
        "Keep one rel=canonical.",
    )
    CANONICAL_CHAINED = (
        *("canonical_chained", _WARNING),
        "The canonical URL itself leads elsewhere, so search engines may not follow it.",
        "Point rel=canonical at the last URL.",
    )
    CANONICAL_NOINDEX = (
        *("canonical_noindex", _WARNING),
        "The canonical URL says noindex, so neither page may be listed.",
        "Point rel=canonical at a page that may be listed, or remove the noindex.",
    )
    CANONICAL_OTHER_SITE = (
        *("canonical_other_site", _WARNING),
        "Search engines list the other site's page in the place of this one.",
        "Point rel=canonical at this site, unless the page is a copy of that one.",
    )
    HREFLANG_NO_RETURN = (
        *("hreflang_no_return", _WARNING),
        "Search engines ignore a translation that does not name the page in return.",
        "Give every translation the same set of hreflang links.",
    )
    SITEMAP_OTHER_SITE = (
        *("sitemap_other_site", _WARNING),
        "Search engines ignore a sitemap's entries on another site, as after a wrong base URL.",
        "Build the sitemap with the site's own address.",
    )
    SITEMAP_REDIRECT = (
        *("sitemap_redirect", _WARNING),
        "A sitemap should list the URLs that search engines are to show, and this one has moved.",
        "List the URL that it redirects to.",
    )
    SITEMAP_NOINDEX = (
        *("sitemap_noindex", _WARNING),
        "The sitemap asks for a page to be listed, and the site also forbids that.",
        "Take the entry out of the sitemap, or allow the page.",
    )
    SITEMAP_NOT_CANONICAL = (
        *("sitemap_not_canonical", _WARNING),
        "The sitemap asks for one URL to be listed, and the page asks for another.",
        "List the canonical URL.",
    )
    DUPLICATE_CONTENT = (
        *("duplicate_content", _WARNING),
        "Search engines list only one of several copies, and may choose the wrong one.",
        "Redirect the copy to the original, or name that with rel=canonical.",
    )
    REPEATED_TITLE = (
        *("repeated_title", _WARNING),
        "Pages with the same title cannot be told apart in tabs and search results.",
        "Give each a title of its own.",
    )
    LONG_TITLE = (
        *("long_title", _WARNING),
        "Search results cut a long title off.",
        f"Keep it within {LONGEST_TITLE} characters, with the subject first.",
    )
    MISSING_DESCRIPTION = (
        *("missing_description", _WARNING),
        "Search results show whatever text the search engine picks from the page.",
        'Add a sentence in <meta name="description">.',
    )
    REPEATED_DESCRIPTION = (
        *("repeated_description", _WARNING),
        "Pages with the same description look alike in search results.",
        "Give each a description of its own.",
    )
    LONG_DESCRIPTION = (
        *("long_description", _WARNING),
        "Search results cut a long description off.",
        f"Keep it within {LONGEST_DESCRIPTION} characters.",
    )
    MISSING_H1 = (
        *("missing_h1", _WARNING),
        "Readers, screen readers and search engines find a page's subject by its main heading.",
        "Put the subject in an <h1>.",
    )
    SEVERAL_H1 = (
        *("several_h1", _WARNING),
        "It is not clear which heading is the page's subject.",
        "Keep one <h1>, and make the others <h2>.",
    )
    MISSING_ALT = (
        *("missing_alt", _WARNING),
        "Someone who cannot see the image is not told what it shows.",
        'Describe it in an alt attribute, or write alt="" if it is decoration.',
    )
    HEAVY_PAGE = (
        *("heavy_page", _WARNING),
        "So much HTML is slow to load on a phone, and search engines may not read all of it.",
        f"Keep it under {HEAVIEST_PAGE // 10**6} MB: split it, or move data and scripts to files.",
    )

    COULD_NOT_CHECK = (
        *("could_not_check", _NOTICE),
        "The server would not tell a crawler whether the link works. It may well work for people.",
        "Open it in a browser.",
    )
    NOT_CHECKED = (
        *("not_checked", _NOTICE),
        "A rule or an option of the crawl kept a part of the site out of the audit.",
        "Crawl again as the detail says, if that part matters.",
    )
    SLOW_PAGE = (
        *("slow_page", _NOTICE),
        f"The page took over {SLOWEST_PAGE} s to arrive for the crawl, and visitors wait too.",
        "If it is always slow, cache it or find what its server waits for.",
    )
    HEAVY_IMAGE = (
        *("heavy_image", _NOTICE),
        "A large image slows its page down.",
        f"Scale or compress it to under {HEAVIEST_IMAGE // 1000} kB.",
    )
    DEEP_PAGE = (
        *("deep_page", _NOTICE),
        f"Few visitors and crawlers go more than {MOST_CLICKS} clicks from the start.",
        "If the page matters, link to it from nearer the start.",
    )
    CANONICAL_ELSEWHERE = (
        *("canonical_elsewhere", _NOTICE),
        "Search engines list the canonical URL in the place of this page.",
        "Point rel=canonical at the page itself, unless it is a copy of that one.",
    )
    NOINDEX = (
        *("noindex", _NOTICE),
        "The page asks search engines to leave it out.",
        "Remove the noindex if people should find it.",
    )
    TEMPORARY_REDIRECT = (
        *("temporary_redirect", _NOTICE),
        "Search engines keep the old URL of a page that has moved only for now.",
        "If it has moved for good, answer 301 and link to the new URL.",
    )
    OUTSIDE_REDIRECT = (
        *("outside_redirect", _NOTICE),
        "Another site has moved the page, and may not keep the redirect for ever.",
        "Link to the new URL.",
    )
    META_REFRESH = (
        *("meta_refresh", _NOTICE),
        "A page that only forwards its visitor is slower than a redirect, and breaks Back.",
        "Answer 301 instead.",
    )
    INSECURE_LINK = (
        *("insecure_link", _NOTICE),
        "A secure page links to its own site by http://, so the click is not encrypted.",
        "Change the address to https://.",
    )
    VAGUE_LINK_TEXT = (
        *("vague_link_text", _NOTICE),
        'Words such as "click here" tell a screen reader nothing of where a link leads.',
        "Name the page in the link's text.",
    )
    MISSING_LANGUAGE = (
        *("missing_language", _NOTICE),
        "Screen readers and translators have to guess the page's language.",
        'Name it, as in <html lang="en">.',
    )
    MISSING_VIEWPORT = (
        *("missing_viewport", _NOTICE),
        "Phones show the page at a desktop's width, in tiny letters.",
        'Add <meta name="viewport" content="width=device-width, initial-scale=1">.',
    )


class Finding(NamedTuple):
    """One fault. Without a `page`, it lies in the page at `url` itself."""

    check: Check
    url: str
    detail: str
    page: str = ""  # This page, sitemap or style sheet refers to the URL.
    text: str = ""  # This is the anchor text, or an image's description.
