"""The checks that need only the HTML of one page."""

import json
import re
from collections.abc import Iterator
from functools import cache

from webcrawl.core.terminal import size
from webcrawl.repository.catalogue import Row
from webcrawl.results.audit import checks
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.markup import Markup

_HREFLANG = re.compile(r"([a-z]{2})(?:-([a-z]{4}))?(?:-([a-z]{2}))?")
# Old templates hide a script from XML and from very old browsers in these.
_WRAPPING = re.compile(
    r"\A\s*(?:(?://|/\*)\s*)?<!(?:\[CDATA\[|--)(?:\s*\*/)?(.*?)[\s/*]*(?:\]\]|--)>[\s/*]*\Z",
    re.DOTALL,
)
_EXCERPT = 30


def of_any_page(visit: Row, markup: Markup) -> Iterator[Finding]:
    """Yield the faults that matter to visitors, and so to pages that search engines leave out."""
    url = visit["url"]
    for image in map(markup.links.url_of, markup.images_without_alt()):
        yield Finding(Check.MISSING_ALT, image or url, "The image has no alt attribute.", url)
    for address, text in markup.malformed_addresses():
        yield Finding(
            Check.MALFORMED_LINK, address[:500], "It is no address on the web.", url, text
        )
    if markup.size > checks.HEAVIEST_PAGE:
        yield Finding(Check.HEAVY_PAGE, url, f"Its HTML has {size(markup.size)}.")
    if (visit["seconds"] or 0) > checks.SLOWEST_PAGE:
        yield Finding(Check.SLOW_PAGE, url, f"It took {visit['seconds']:.1f} s.")


def of_listed_page(visit: Row, markup: Markup) -> Iterator[Finding]:
    """Yield the faults of a page that search engines are meant to list."""
    url, title, description = visit["url"], visit["title"] or "", markup.description
    headings = markup.main_headings()
    for check, is_failed, detail in (
        (Check.MISSING_TITLE, not title, "It has no title."),
        (Check.LONG_TITLE, len(title) > checks.LONGEST_TITLE, _with_length(title)),
        (Check.MISSING_DESCRIPTION, not description, "It has no description."),
        (
            Check.LONG_DESCRIPTION,
            len(description) > checks.LONGEST_DESCRIPTION,
            _with_length(description),
        ),
        (Check.MISSING_H1, not headings, "It has no h1."),
        (Check.SEVERAL_H1, headings > 1, "It has more than one h1."),
        (Check.MISSING_LANGUAGE, not markup.language, "Its html element has no lang."),
        (Check.MISSING_VIEWPORT, not markup.meta["viewport"], "It sets no viewport."),
    ):
        if is_failed:
            yield Finding(check, url, detail)


def of_indexing(visit: Row, markup: Markup) -> Iterator[Finding]:
    url = visit["url"]
    if len(markup.canonicals) > 1:
        yield Finding(Check.CANONICAL_CONFLICT, url, "It has several different canonical URLs.")
    for code in dict.fromkeys(code for code, _ in markup.translations):
        if not is_hreflang(code):
            yield Finding(Check.HREFLANG_BAD_CODE, url, f'"{code[:40]}" is no valid code.')
    for script in markup.structured_data():
        if problem := json_problem(script):
            yield Finding(Check.INVALID_JSON_LD, url, problem)


def _with_length(text: str) -> str:
    return f'It has {len(text):,} characters: "{text[:300]}"'


@cache
def is_hreflang(code: str) -> bool:
    from pycountry import countries, languages, scripts  # Few sites need these tables.

    if not (parts := _HREFLANG.fullmatch(code.lower())):
        return code.lower() == "x-default"
    language, script, region = parts.groups()
    return bool(
        languages.get(alpha_2=language)
        and (not script or scripts.get(alpha_4=script))
        and (not region or countries.get(alpha_2=region))
    )


def json_problem(script: str) -> str | None:
    """Return why a script is not JSON, in words that all pages of one template share."""
    text = wrapped[1] if (wrapped := _WRAPPING.match(script)) else script
    try:
        json.loads(text.strip() or "{}", strict=False)
    except json.JSONDecodeError as error:
        before = " ".join(error.doc[: error.pos + 1].split())
        names = re.findall(r'"([^"]{1,40})"\s*:', before[-2000:])
        place = f'after the property "{names[-1]}"' if names else f"at {before[-_EXCERPT:]}"
        return f"{error.msg.removesuffix(' at')}, {place}."
    except (RecursionError, ValueError):
        return None  # It is too deep for us, or has a very long number, which JSON allows.
    return None
