"""Putting one page to the checks. It needs no other page, so several processes can do it."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.documents.model import HTML_TYPES
from webcrawl.repository.bodies import as_read
from webcrawl.repository.catalogue import Row
from webcrawl.repository.links import unpack_links
from webcrawl.repository.visit import NEEDS_SCRIPTS
from webcrawl.results.audit import links, page
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.markup import Markup, text_of
from webcrawl.results.audit.site import Facts, Mention
from webcrawl.results.audit.targets import Targets
from webcrawl.results.query import Query
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.routes import has_route

# A visit is read with these columns.
COLUMNS = """urls.key, urls.url, urls.outcome, urls.duplicate_of, visits.reason, visits.detail,
    content_type, canonical, similarity, title, seconds, links, markup,
    warc_file, warc_offset, warc_length"""

_KEPT = (Outcome.STORED, Outcome.DUPLICATE)
# With any other reason, a part of the page may be missing.
_WHOLE = (
    *(None, Reason.EXACT_COPY, Reason.NEAR_DUPLICATE),
    *(Reason.NOINDEX, Reason.NOFOLLOW, Reason.NOARCHIVE, Reason.ROBOTS_TXT),
)


class Examined(NamedTuple):
    facts: Facts
    findings: list[Finding]
    leads_to: "array[int]"  # These are the fingerprints of the other pages that it links to.
    mentions: list[Mention]
    translations: list[tuple[str, str]]
    was_read: bool  # Its HTML is in the archive.


def examine(visit: Row, query: Query, targets: Targets) -> Examined:
    key, url, markup = visit["key"], visit["url"], _markup_of(visit, query)
    canonical = visit["canonical"] if visit["canonical"] != key and not has_route(key) else None
    is_noindex = visit["reason"] == Reason.NOINDEX or bool(markup and markup.says_noindex)
    facts, translations = (
        Facts(key, url, canonical, is_noindex),
        markup.translations if markup else [],
    )
    # What the head names is among a page's links, but has checks of its own.
    in_head = {canonical, *(target for _, target in translations)}
    found = [one for one in unpack_links(visit["links"], key) if one.text or one.key not in in_head]
    is_view = visit["outcome"] == Outcome.REFUSED  # It was read only for where it leads.
    findings = [] if is_view else list(links.of_links(url, found, targets))
    mentions: list[Mention] = []
    if is_noindex and not is_view:
        findings.append(Finding(Check.NOINDEX, url, "It says noindex."))
    if markup and visit["reason"] not in (*_WHOLE, Reason.NESTED_TOO_DEEP):
        detail = f"It was not seen whole: {Reason(visit['reason']).meaning}."
        findings.append(Finding(Check.INCOMPLETE_CRAWL, url, detail))
    elif markup and visit["detail"] == NEEDS_SCRIPTS:
        # One that has links of its own may be no more than a list with nothing in it.
        check = Check.NOT_CHECKED if found else Check.INCOMPLETE_CRAWL
        findings.append(Finding(check, url, "It seems empty until scripts build it: see --render."))
    if markup and (target := markup.forwards_to):
        findings.append(Finding(Check.META_REFRESH, url, f"It forwards to {target}"))
    elif markup:
        facts = _completed(facts, visit, markup, query)
        findings += [*page.of_any_page(visit, markup), *page.of_indexing(visit, markup)]
        if facts.is_listed and visit["reason"] != Reason.EXACT_COPY:
            findings += page.of_listed_page(visit, markup)
        findings += links.of_files(url, markup, targets)
        mentions = list(_mentions(facts, markup, targets))
    ends = {targets.end_of(link.key) for link in found} - {key}
    leads_to = array("q", map(fingerprint, ends))
    return Examined(facts, findings, leads_to, mentions, translations, markup is not None)


def _markup_of(visit: Row, query: Query) -> Markup | None:
    is_kept = visit["warc_file"] and visit["outcome"] in _KEPT
    if not (is_kept and visit["content_type"] in HTML_TYPES):
        return None
    return Markup(visit["url"], *as_read(visit, query.job, query.catalogue))


def _completed(facts: Facts, visit: Row, markup: Markup, query: Query) -> Facts:
    is_whole = visit["reason"] in _WHOLE and visit["detail"] != NEEDS_SCRIPTS
    original = visit["duplicate_of"]
    return facts._replace(
        is_listed=is_whole and not (facts.is_noindex or facts.canonical),
        duplicate_of=original and query.catalogue.key_of(original),
        similarity=visit["similarity"],
        title=visit["title"] or "",
        description=markup.description,
        language=markup.language,
        anchors="\n".join(markup.anchors()) if is_whole else None,
        has_whole_head=is_whole and "hreflang" not in " ".join(markup.head.all("link")),
    )


def _mentions(facts: Facts, markup: Markup, targets: Targets) -> Iterator[Mention]:
    """Yield the page's links to fragments, apart from those that it has itself."""
    anchors, seen = set((facts.anchors or "").split("\n")), set()
    for address, fragment, link in markup.fragment_links():
        if (address, fragment) in seen or (not address and fragment in anchors):
            continue
        seen.add((address, fragment))
        is_within_route = not address and has_route(facts.key)
        key = facts.key if is_within_route else markup.links.key_of(address or "#")
        if key and not (key == facts.key and (facts.anchors is None or fragment in anchors)):
            yield Mention(targets.end_of(key), fragment, facts.url, text_of(link))
