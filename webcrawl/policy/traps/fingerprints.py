"""Content fingerprints, which leave out whatever a page's URL alone accounts for.

Calendars, faceted listings and growing paths make endless pages that are no duplicates of each
other: each has its own date, selection or path. With those masked, the parts that are left have all
been seen before.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote_plus

import xxhash

from webcrawl.documents.highlights import CACHE_BUSTER
from webcrawl.documents.model import Document, Link
from webcrawl.policy.traps import dates
from webcrawl.policy.traps.shapes import Address, is_token, name_of
from webcrawl.urls.resolve import target_of

SHORT_TEXT = 150
_LONGEST_ERROR_PAGE = 1500
_LONGEST_MASKED_TEXT = 50_000
_MOST_MASKED_LINKS = 2000
_LONGEST_LINK = 2000
_MOST_LINES = 200

_IMAGE = re.compile(rb"""<img\s[^<>]{0,300}?src\s*=\s*["']?([^"'\s>]{1,300})""", re.IGNORECASE)
_CLAUSE_END = re.compile(r"\n|[,;|•] ")
_NOT_FOUND = re.compile(
    r"not found|error 404|404 error|(could ?n.t|could not|can.?t|cannot) (be )?(find|found)"
    r"|(does ?n.t|does not|no longer) exist|no longer available|no such (page|item|product)"
    r"|nicht gefunden|introuvable|no encontrad|non trovat|não encontrad"
    r"|не найден|見つかりません|不存在"
)
_NOTHING_LISTED = re.compile(
    r"\b(no|0) (more |matching )?(results|items|events|products|posts|entries)"
)


class ContentFingerprint(NamedTuple):
    digest: int  # a digest of the title, text, images and links, without the URL's own arguments
    text: int  # a digest of the title and the text alone
    title: int
    leads: int  # a digest of the images and the links alone
    is_short: bool
    not_found: int | None  # a digest of the wording, if the page is worded like a soft 404
    lists_nothing: bool
    wording: int | None  # a digest of a short page's images, and its words beyond its title and URL
    paragraphs: tuple[int, ...]  # a digest of each long line of the text
    facts: int  # a digest of the headlines, media and figures that its URL does not account for
    # These hold digests of the masked parts of a page that looks generated from its URL.
    clauses: dict[int, int] | None = None  # each clause's length in words
    references: dict[int, str] | None = None  # each link's shape, or "" for an image
    figures: int | None = None  # a digest of a dated page's figures, without its dates


def fingerprint_content(
    key: str, document: Document, content: bytes, is_view: Callable[[str], object]
) -> ContentFingerprint:
    """Return a page's fingerprint. A link whose key `is_view` does not count as leading on."""
    page, text = Address.of(key), document.text
    links = [link for link in document.links if len(link.key) < _LONGEST_LINK]
    for value in filter(is_token, map(page.value, page.names)):
        text = text.replace(value, "")
    sources = (source.decode("latin-1") for source in _IMAGE.findall(content))
    images = sorted({CACHE_BUSTER.sub("", source) for source in sources})
    text_digest = _digest(document.title, text)
    opening = f"{document.title}\n{text[:300]}".lower() if len(text) < _LONGEST_ERROR_PAGE else ""
    leads = _digest(*images, *sorted(set(_links_elsewhere(page, links))))
    fingerprint = ContentFingerprint(
        _digest(str(text_digest), str(leads)),
        text_digest,
        _digest(document.title),
        leads,
        len(text) < SHORT_TEXT,
        _wording(key, f"{document.title}\n{text}") if _NOT_FOUND.search(opening) else None,
        _NOTHING_LISTED.search(opening) is not None,
        _own_words(key, document.title, text, images) if opening else None,
        tuple(_digest(line) for line in text.split("\n", _MOST_LINES) if len(line) > SHORT_TEXT),
        _facts(key, document),
    )
    if len(text) > _LONGEST_MASKED_TEXT or len(links) > _MOST_MASKED_LINKS:
        return fingerprint
    return _with_masked_parts(
        fingerprint, page, replace(document, links=tuple(links)), images, is_view
    )


def _facts(key: str, document: Document) -> int:
    given = set(dates.words_of(unquote_plus(target_of(key))))
    words = dates.undated_words(" ".join(document.headlines))
    figures = (figure for figure in document.figures if not dates.is_date(figure))
    return _digest(*document.media, *(word for word in (*words, *figures) if word not in given))


def _wording(key: str, text: str) -> int:
    """Return a digest that all of a site's error pages share, though each quotes its URL."""
    asked = set(dates.words_of(unquote_plus(target_of(key))))
    return _digest(*(w for w in dates.words_of(text) if w not in asked and not w[0].isdigit()))


def _own_words(key: str, title: str, text: str, images: list[str]) -> int:
    given = set(dates.words_of(f"{title} {unquote_plus(target_of(key))}"))
    return _digest(*images, *sorted(set(dates.words_of(text)) - given))


def _links_elsewhere(page: Address, links: list[Link]) -> Iterator[str]:
    """Yield each link without the arguments that it may have taken from this page's URL."""
    here, names = page.origin + page.path, page.names
    for link in links:
        if "?" not in link.key and ";" not in link.key:
            yield link.key if link.key != here else ""
        elif (target := Address.of(link.key)).origin + target.path != here:
            tokens = (name for name in target.names if is_token(target.value(name)))
            yield str(target.without(*names, *tokens))
    yield ""


def _with_masked_parts(
    fingerprint: ContentFingerprint,
    page: Address,
    document: Document,
    images: list[str],
    is_view: Callable[[str], object],
) -> ContentFingerprint:
    target = target_of(str(page))
    dated_url = dates.in_url(target)
    dated = dated_url or dates.in_text(f"{document.title[:200]}\n{document.text[:100]}")
    variants = _facets(page, document.links) | _path_variants(page, document.links)
    if not dated and not variants:
        return fingerprint

    # Words from the URL are nothing new, and a link's text is accounted for by its target.
    masked = {word for link in document.links for word in dates.words_of(link.text)}
    if dated_url or variants:
        masked.update(dates.words_of(unquote_plus(target)))
    split = dates.undated_words if dated else dates.words_of
    clauses = {}
    for clause in _CLAUSE_END.split(f"{document.title}\n{document.text}"):
        if words := [word for word in split(clause) if word not in masked]:
            clauses[_digest(*words)] = len(words)
    targets = (Address.of(link.key) for link in document.links if not is_view(link.key))
    references = dict.fromkeys(map(_digest, images), "")
    references.update(_named(page, (t for t in targets if t not in variants), dated))
    # The figures on a faceted listing are counts, which each selection has anew.
    figures = None if variants else _digest(*dates.undated_figures(document.text, target))
    return fingerprint._replace(clauses=clauses, references=references, figures=figures)


def _facets(page: Address, links: Iterable[Link]) -> set[Address]:
    """Return the links that change this page's query, if they vary more than one parameter."""
    own, here = set(page.arguments), page.origin + page.path
    nearby = (Address.of(link.key) for link in links if own and link.key.startswith(here))
    variants = {t for t in nearby if t.path == page.path and len(own - set(t.arguments)) <= 1}
    variants = {t for t in variants if not set(t.names).isdisjoint(page.names)}
    varied = {name_of(argument) for t in variants for argument in set(t.arguments) - own}
    return variants if len(varied) > 1 else set()


def _path_variants(page: Address, links: Iterable[Link]) -> set[Address]:
    """Return the links that lengthen this page's path, or vary it before its end."""
    if len(segments := page.segments) < 2:
        return set()
    section, slashes = f"{page.origin}/{segments[0]}/", len(segments) + 2
    folder = f"{page.origin}/{'/'.join(segments[:-1])}/"
    nearby = [link.key for link in links if link.key.startswith(section)]
    if all(key.rstrip("/").count("/") <= slashes and key.startswith(folder) for key in nearby):
        return set()
    targets = set(map(Address.of, nearby))
    others = {t for t in targets if t.varies(page) or t.extends(page)}
    siblings = {t for t in others if t.segments[:-1] == segments[:-1]}
    return others if others - siblings else set()


def _named(page: Address, targets: Iterable[Address], dated: bool) -> Iterator[tuple[int, str]]:
    """Yield a digest and a shape for each target that is not an ancestor of the page.

    On a dated page, links that differ only by date have one digest.
    """
    shape = page.shape
    for target in targets:
        if not page.extends(target):
            by_date = dated and (dates.in_url(target_of(str(target))) or target.shape == shape)
            yield _digest(target.shape if by_date else str(target)), target.shape


def _digest(*parts: str) -> int:
    return xxhash.xxh3_64_intdigest("\0".join(parts).encode("utf-8", "replace"))
