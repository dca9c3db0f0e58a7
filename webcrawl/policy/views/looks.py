"""What a URL says about being a view.

A word alone proves little: /about/history is a page. So most views name their subjects, the URLs of
the page that they would be a view of, and count only if the crawl knows one of those.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from webcrawl.documents.logins import is_login_url
from webcrawl.policy.actions import COMMANDS
from webcrawl.policy.traps.shapes import Address
from webcrawl.policy.views import code, lists
from webcrawl.policy.views.view import Certainty, View, address_of, words
from webcrawl.urls.resolve import target_of

_PLUMBING = re.compile(
    r"/wp-json(/|$)|[?&](rest_route|replytocom)=|oembed.*[?&]url=|/xmlrpc\.php"
    r"|/api\.php\?(.*&)?action=(rsd|help|query|parse|feed\w+|opensearch)\b"
)
_SPECIAL_PAGE = re.compile(
    r"(?:/|title=)(?:Sp[eé][cz]ia[al]?l?e?|Especial|Specjalna|Служебная|特別|特殊):([^/&]+)"
)
_SPECIAL_LISTS = words("""
    allpages specialpages categories mylanguage alle_seiten spezialseiten kategorien
    toutes_les_pages pages_spéciales catégories todas páginasespeciales все_страницы спецстраницы
""")
_WAYS_BACK = re.compile(
    r"next|return_?(to|url)?|redirect_?(to|ur[il])?|continue|back_?url|referr?er"
)
_ACCOUNT_PAGE = re.compile(
    r"[/=:](register|sign[-_]?up|(lost|forgot_?)password|CreateAccount)($|[/&?.])"
)

_SURE_COMMANDS = re.compile(
    r"history|revisions|diff|raw|render|print(able|page)?|backlinks?|export_\w+|blame|annotate"
    r"|shortlog|commit(diff)?|patch|snapshot|blob_plain|blobdiff|rss|atom|login|register|resendpwd"
)
_LIKELY_COMMANDS = words(
    "info media recent log source credits cite search versions embed index profile"
)
_SURE_ARGUMENTS = words("""
    oldid diff rev revision old_version curid printable print printview embed uselang useskin
    mobileaction redirect
""")
_LIKELY_ARGUMENTS = words("version post comment comment_id highlight hilit goto plaintext")
_FORMAT_ARGUMENTS = words("format output feed tmpl view display")
_FORMATS = words(
    "csv tab rss rss2 atom json xml txt raw print rdf diff sql component embed source rendered"
)
_LIKELY_SEGMENTS = words("""
    history revisions versions diff compare print printable embed raw backlinks feed amp changes
    drucken imprimer imprimir versionen historique historial
""")
_FORM = re.compile(r"/(?<=./)(new|add|create|reply|upload|fork)/?$|/(_new|_upload|_\w*patch)/")
_PROGRAM = re.compile(
    r"/(\w{1,4}(?:history|diff|timeline))(?:\?|/[0-9a-f]{10,})"
)  # as in /wdiff?id=
_SCRIPT = re.compile(r"/$|/index\.\w+$")
# Each choice begins with one fixed character, which lets the search skip all others quickly.
_MAY_BE_A_VIEW = re.compile(
    rf"\?|:|;|%3A|/_?({'|'.join(sorted(code.WORDS | _LIKELY_SEGMENTS))}|wp-json|xmlrpc)\b"
    rf"|{_FORM.pattern}|{_PROGRAM.pattern}"
)


def views_in(key: str) -> tuple[View, ...]:
    """Return what the URL may be a view of, the surest reading first."""
    return _views_in(key) if _MAY_BE_A_VIEW.search(target_of(key)) else ()


@lru_cache(maxsize=8192)
def _views_in(key: str) -> tuple[View, ...]:
    target = target_of(key)
    if _PLUMBING.search(target):
        return (View("an API or an embed", Certainty.CERTAIN),)
    page = address_of(key)
    if _is_login_with_a_way_back(page):
        return (View("a login page", Certainty.CERTAIN),)
    if special := _SPECIAL_PAGE.search(unquote(target)):
        is_list = special[1].lower() in _SPECIAL_LISTS and "printable" not in target
        return () if is_list else (View("a wiki's special page", Certainty.SURE),)
    views = (*code.views_in(page), *_by_arguments(page), *lists.views_in(page), *_by_path(page))
    return tuple(sorted(views, key=lambda view: view.certainty.value))


def _is_login_with_a_way_back(page: Address) -> bool:
    ways_back = [name for name in page.names if _WAYS_BACK.fullmatch(name.lower())]
    rest = str(page.without(*ways_back))
    return bool(ways_back and (is_login_url(rest) or _ACCOUNT_PAGE.search(target_of(rest))))


def _by_arguments(page: Address) -> Iterator[View]:
    marks = {name: mark for name in page.names if (mark := _mark(page, name))}
    if marks:
        kind, certainty = min(marks.values(), key=lambda mark: mark[1].value)
        rest = page.without(*marks)
        if not rest.arguments and _SCRIPT.search(page.path) and page.path.count("/") == 1:
            certainty = Certainty.LIKELY  # As in /index.php?action=history, a company's history.
        is_of_revisions = page.value("oldid").isdigit() or _is_diff(page)
        yield View(kind, certainty, () if is_of_revisions else (str(rest),))


def _is_diff(page: Address) -> bool:
    return (
        "title" in page.names and re.fullmatch(r"\d+|prev|next|cur", page.value("diff")) is not None
    )


def _mark(page: Address, name: str) -> tuple[str, Certainty] | None:
    """Return the kind of view that one argument asks for."""
    value = page.value(name).lower()
    if name in COMMANDS and _SURE_COMMANDS.fullmatch(value):
        return f"{name}={value}", Certainty.SURE
    if name in COMMANDS and value in _LIKELY_COMMANDS:
        return f"{name}={value}", Certainty.LIKELY
    if name in _FORMAT_ARGUMENTS and value in _FORMATS:
        return f"{name}={value}", Certainty.SURE
    if name in ("rev", "revision") and not re.fullmatch(r"[0-9a-f]*\d[0-9a-f]*", value):
        return f"{name}=", Certainty.LIKELY  # A data sheet has revisions A and B.
    if name in _SURE_ARGUMENTS:
        return f"{name}=", Certainty.SURE
    return (f"{name}=", Certainty.LIKELY) if name in _LIKELY_ARGUMENTS else None


def _by_path(page: Address) -> Iterator[View]:
    segments = page.segments
    if form := _FORM.search(page.path):
        yield View(f"a form at /{form[1] or form[2]}", Certainty.LIKELY)
    if found := _PROGRAM.search(target_of(str(page))):
        yield View(f"a page of /{found[1]}", Certainty.LIKELY)
    for place, word in enumerate(segments if len(segments) > 1 else ()):
        if word.lstrip("_") in _LIKELY_SEGMENTS:
            section = f"/{segments[0]}/…" if place > 1 else "…" * place
            rests = ("/".join(segments[:place] + segments[place + 1 :]), "/".join(segments[:place]))
            keys = (f"{page.origin}/{rest}{end}" for rest in rests if rest for end in ("", "/"))
            yield View(f"{section}/{word}", Certainty.LIKELY, tuple(dict.fromkeys(keys)))
            return
