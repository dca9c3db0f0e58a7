"""Choosing among all that a page says of its headline, description, author and dates."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.main_text import BREAK
from webcrawl.documents.metadata.dates import date_in
from webcrawl.documents.metadata.sources import Statements, cleaned
from webcrawl.urls.resolve import host_of, target_of

_SEPARATOR = re.compile(r" (?:[-|·•»/\u2013\u2014]|::) ")
_NOT_A_WORD = re.compile(r"\W+")
_BYLINES = "[itemprop=author], [rel~=author], .author, .byline, [class*=author-name], .post-author"
_BY = re.compile(r"^(written |posted |geschrieben )?(by|von|par|por|author|autor)\b:? *", re.I)
_AFTER_A_NAME = re.compile(r" (on|am|in|[-|·•/]) .*|,? +\d.*")
_DATELINES = (
    "time, [itemprop=datePublished], [class*=date], [class*=publish], [class*=meta], .byline"
)
_ELSEWHERE = re.compile(r"comment|related|sidebar|widget|recent|footer|update|modif", re.IGNORECASE)
_PUBLISHED = """article:published_time datepublished og:published_time og:article:published_time
    citation_publication_date citation_date dc.date.issued dcterms.issued dcterms.created dc.date
    parsely-pub-date publish_date publish-date publishdate pubdate published_time date""".split()
_MODIFIED = """article:modified_time datemodified og:updated_time dcterms.modified dc.date.modified
    last-modified""".split()
_UPDATED = re.compile(r"updated|modified|edited|aktualisiert", re.IGNORECASE)
_NEAR = 1000  # This is in characters.
_MOST_EXAMINED = 12


class Metadata(NamedTuple):
    headline: str | None
    description: str | None
    author: str | None
    published: str | None
    modified: str | None


def read_metadata(
    tree: LexborHTMLParser, url: str, title: str, said: Statements, headings: list[LexborNode]
) -> Metadata:
    """Return the metadata of a page, whose `h1` elements are the `headings`."""
    descriptions = chain(
        said.meta("description", "og:description", "twitter:description"),
        said.linked("description"),
    )
    near = _lines_near(headings)
    authors = chain(
        said.linked("author"),
        said.meta("author", "citation_author", "dc.creator", "article:author", "parsely-author"),
        _bylines(tree),
        (_name_in(line) for line in near if _BY.match(line) and len(line.split()) < 12),
    )
    published = chain(
        said.linked("datePublished", "dateCreated"),
        said.meta(*_PUBLISHED),
        _datelines(tree),
        (line for line in near if not _UPDATED.search(line)),
        [target_of(url)],
    )
    return Metadata(
        _headline(url, title, said, headings),
        next(descriptions, None),
        next((name for name in authors if name and "://" not in name), None),
        _first_date(published),
        _first_date(
            chain(said.linked("dateModified"), said.meta(*_MODIFIED), filter(_UPDATED.search, near))
        ),
    )


def _headline(url: str, title: str, said: Statements, headings: list[LexborNode]) -> str | None:
    """Prefer the heading that readers see, where a title that is stated elsewhere bears it out."""
    stated = [*said.linked("headline"), *said.meta("og:title", "twitter:title"), title]
    stated = list(filter(None, map(cleaned, stated)))
    site = {_letters(name) for name in (*said.site_names, host_of(url), *host_of(url).split("."))}
    shown = map(_words_of, headings[:_MOST_EXAMINED])
    own = [line for line in shown if line and _letters(line) not in site]
    bare = [_without_site(one, site) for one in stated]
    for line in own:
        if any(_letters(line) == _letters(one) for one in (*bare, *stated)):
            return line
    # A title ends with the site's name, if it has that.
    own = [
        line
        for line in own
        if not _letters(title).endswith(_letters(line))
        or (not _SEPARATOR.search(title) and title[-1:] != "]")
    ]
    best = max(own, key=lambda line: _overlap(line, " ".join(bare)), default=None)
    # Several headings may be those of sections, unless one has much of the title.
    if best and (
        len(own) == 1 or not bare or 2 * _overlap(best, " ".join(bare)) >= len(best.split())
    ):
        return best
    return next(iter(bare), None)


def _words_of(heading: LexborNode) -> str | None:
    text = heading.text()
    for extra in heading.css("svg, button, script, style, .headerlink, .mw-editsection"):
        text = "".join(text.rsplit(extra.text() or BREAK, 1))
    return cleaned(text.replace("¶", ""))


def _without_site(title: str, site: set[str]) -> str:
    """Return a title without its site's name, which comes last unless it is known to come first."""
    parts = _SEPARATOR.split(title)
    if len(parts) < 2:
        return title
    cuts = list(_SEPARATOR.finditer(title))
    if _letters(parts[0]) in site:
        return title[cuts[0].end() :]
    is_named = _letters(parts[-1]) in site or len(parts[-1].split()) <= 4
    return title[: cuts[-1].start()] if is_named else title


def _letters(text: str) -> str:
    return _NOT_A_WORD.sub("", text).casefold()


def _overlap(line: str, title: str) -> int:
    return len(set(line.casefold().split()) & set(title.casefold().split()))


def _bylines(tree: LexborHTMLParser) -> Iterator[str]:
    for node in _of_the_page(tree.css(_BYLINES)):
        named = node.css_first("[itemprop=name], .fn, a") or node
        yield _name_in(cleaned(named.text(separator=" ")) or "")


def _name_in(byline: str) -> str:
    name = _AFTER_A_NAME.sub("", _BY.sub("", byline))
    return name if (len(name.split()) <= 6 and not name.islower()) or " " not in name else ""


def _lines_near(headings: list[LexborNode]) -> list[str]:
    """Return the short lines around the headline, where a page shows its author and its date."""
    if not headings:
        return []
    lines: list[str] = []
    node: LexborNode | None = headings[min(len(headings), 2) - 1]
    if (
        node
        and (before := node.prev)
        and (before := before if before.is_element_node else before.prev)
    ):
        lines += before.text(separator=" ").split(BREAK)[-3:]
    for _ in range(_MOST_EXAMINED * 4):
        while node and node.next is None:
            node = node.parent
        if node is None or sum(map(len, lines)) > _NEAR:
            break
        node = node.next
        if node and node.tag not in ("script", "style", "svg", "nav", "-comment"):
            lines += filter(None, map(cleaned, node.text(separator=" ")[: 4 * _NEAR].split(BREAK)))
    ends = accumulate(map(len, lines))
    near = (line.strip() for line, end in zip(lines, ends, strict=True) if end < _NEAR)
    return [line for line in near if len(line) < 120 and not line.endswith(".")]


def _datelines(tree: LexborHTMLParser) -> Iterator[str]:
    for node in _of_the_page(tree.css(_DATELINES), 60):
        if len(text := node.text(separator=" ")) < 400 or node.tag == "time":
            yield f"{node.attrs.sget('datetime')} {cleaned(text)}"


def _of_the_page(nodes: Iterable[LexborNode], most: int = _MOST_EXAMINED) -> Iterator[LexborNode]:
    """Yield the nodes that are not in comments, teasers and the like."""
    for node in islice(nodes, most):
        around: LexborNode | None = node
        for _ in range(5):
            if around is None or around.tag in ("html", "body", "article", "main"):
                continue
            if around.tag in ("aside", "nav") or _ELSEWHERE.search(around.attrs.sget("class")[:40]):
                break
            around = around.parent
        else:
            yield node


def _first_date(texts: Iterable[str]) -> str | None:
    return next(filter(None, map(date_in, texts)), None)
