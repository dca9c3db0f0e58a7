"""What a page has to say, without what its URL alone accounts for. Made by the reader.

Calendars, faceted listings and growing paths make endless pages that are no duplicates of each
other: each has its own date, selection or path. With those masked, the parts that are left have
all been seen before.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_plus

import xxhash

from webcrawl.documents.model import Document
from webcrawl.traps import dates
from webcrawl.traps.shapes import Address, is_token, name_of
from webcrawl.urls.resolve import target_of

_SHORT_TEXT = 150
_LONGEST_ERROR_PAGE = 1500
_LONGEST_MASKED_TEXT = 50_000
_MOST_MASKED_LINKS = 2000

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


class Gist(NamedTuple):
    digest: int  # of the title, text, images and links, whatever the URL's own arguments are
    text: int  # a digest of the title and the text alone
    title: int
    is_short: bool
    not_found: bool  # a soft 404
    lists_nothing: bool
    # For a page that looks made up: digests of its masked parts.
    clauses: dict[int, int] | None = None  # with their lengths in words
    references: frozenset[int] = frozenset()  # images, and links to pages of other kinds


def gist_of(key: str, document: Document, content: bytes) -> Gist:
    page, text = Address.of(key), document.text
    for value in filter(is_token, map(page.value, page.names)):
        text = text.replace(value, "")
    images = sorted({image.decode("latin-1") for image in _IMAGE.findall(content)})
    text_digest = _digest(document.title, text)
    opening = f"{document.title}\n{text[:300]}".lower() if len(text) < _LONGEST_ERROR_PAGE else ""
    gist = Gist(
        _digest(str(text_digest), *images, *sorted(set(_links_elsewhere(page, document)))),
        text_digest,
        _digest(document.title),
        len(text) < _SHORT_TEXT,
        _NOT_FOUND.search(opening) is not None,
        _NOTHING_LISTED.search(opening) is not None,
    )
    if len(text) > _LONGEST_MASKED_TEXT or len(document.links) > _MOST_MASKED_LINKS:
        return gist
    return _with_masked_parts(gist, page, document, images)


def _links_elsewhere(page: Address, document: Document) -> Iterator[str]:
    here, names = page.origin + page.path, page.names
    for link in document.links:
        if "?" not in link.key:
            yield link.key if link.key != here else ""
        elif not link.key.startswith(here + "?"):
            target = Address.of(link.key).without(*names)
            yield str(target.without(*(n for n in target.names if is_token(target.value(n)))))
    yield ""


def _with_masked_parts(gist: Gist, page: Address, document: Document, images: list[str]) -> Gist:
    target = target_of(str(page))
    dated_url = dates.in_url(target)
    dated = dated_url or dates.in_text(f"{document.title[:200]}\n{document.text[:100]}")
    folder = page.origin + page.path.rpartition("/")[0]
    nearby = [
        Address.of(link.key)
        for link in document.links
        if link.key.startswith(folder)
        and (page.arguments or link.key.count("/") > folder.count("/") + 1)
    ]
    variants = _facets(page, nearby) | _offshoots(page, nearby)
    if not dated and not variants:
        return gist

    # What the URL says is no news, and a link's text is accounted for by its target.
    masked = {word for link in document.links for word in dates.words_of(link.text)}
    if dated_url or variants:
        masked.update(dates.words_of(unquote_plus(target)))
    split = dates.undated_words if dated else dates.words_of
    clauses = {}
    for clause in _CLAUSE_END.split(f"{document.title}\n{document.text}"):
        if words := [word for word in split(clause) if word not in masked]:
            clauses[_digest(*words)] = len(words)
    targets = (Address.of(link.key) for link in document.links)
    references = [*images, *_named(page, (t for t in targets if t not in variants), dated)]
    return gist._replace(clauses=clauses, references=frozenset(map(_digest, references)))


def _facets(page: Address, links: list[Address]) -> set[Address]:
    """The links that change this page's own selection, if there is more than one way to."""
    own = set(page.arguments)
    variants = {t for t in links if t.path == page.path and len(own - set(t.arguments)) <= 1}
    variants = {t for t in variants if not set(t.names).isdisjoint(page.names)}
    varied = {name_of(argument) for t in variants for argument in set(t.arguments) - own}
    return variants if len(varied) > 1 else set()


def _offshoots(page: Address, links: list[Address]) -> set[Address]:
    return {t for t in links if t.extends(page)} if page.path.strip("/").count("/") else set()


def _named(page: Address, targets: Iterable[Address], dated: bool) -> Iterator[str]:
    """Links on a dated page that differ by date alone are one link. Ancestors are no news."""
    shape = page.shape
    for target in targets:
        if not page.extends(target):
            by_date = dated and (dates.in_url(target_of(str(target))) or target.shape == shape)
            yield target.shape if by_date else str(target)


def _digest(*parts: str) -> int:
    return xxhash.xxh3_64_intdigest("\0".join(parts).encode("utf-8", "replace"))
