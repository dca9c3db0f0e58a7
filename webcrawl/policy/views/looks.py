"""What a URL says about being a view.

A word alone proves little: /about/history is a page. So most views name their subjects, the URLs of
the page that they would be a view of, and count only if the crawl knows one of those.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from webcrawl.documents.logins import is_login_url
from webcrawl.policy.actions import COMMANDS
from webcrawl.policy.traps.shapes import Address, name_of
from webcrawl.urls.resolve import target_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PLUMBING = re.compile(
    r"/wp-json(/|$)|[?&](rest_route|replytocom)=|oembed.*[?&]url=|/xmlrpc\.php|[?&]action=rsd"
)
_SPECIAL_PAGE = re.compile(
    r"(?:/|title=)(?:Sp[eé][cz]ia[al]?l?e?|Especial|Specjalna|Служебная|特別|特殊):([^/&]+)"
)
_SPECIAL_LISTS = _words("""
    allpages specialpages categories mylanguage alle_seiten spezialseiten kategorien
    toutes_les_pages pages_spéciales catégories todas páginasespeciales все_страницы спецстраницы
""")
_WAYS_BACK = re.compile(
    r"next|return_?(to|url)?|redirect_?(to|ur[il])?|continue|back_?url|referr?er"
)
_ACCOUNT_PAGE = re.compile(r"(register|sign[-_]?up|password|CreateAccount)\b")

_HASH = re.compile(r"(?<=[/=])(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,64}(?=$|[/&;?.])")
_MOVING_REF = re.compile(r"=(HEAD|tip|trunk|refs/heads/[^&;]*)($|[&;])")
_TREES = ("tree", "blob", "src", "browser", "file", "dir")
_OF_A_TREE = _words(
    "log commits commit blame annotate diff patch stats atom rss refs history finfo"
)
_RAW = _words("plain raw media")
_OF_A_REVISION = _OF_A_TREE | _RAW
_OF_A_REVISION |= _words("""
    changeset rev revision revisions commitdiff blobdiff blob_plain shortlog snapshot archive
    compare tag vdiff fdiff vinfo timeline
""")
_BINARY = re.compile(
    r"\.(pdf|docx?|xlsx?|pptx?|odt|rtf|png|jpe?g|gif|webp|svg|zip|gz|mp[34])$", re.I
)
_BRANCH = re.compile(r"(/src/)(?:branch|tag)/[^/]+|(/blob/|/-/tree/)[^/]+")

_SURE_COMMANDS = re.compile(
    r"history|revisions|diff|raw|render|print(able|page)?|backlinks?|export_\w+|blame|annotate"
    r"|shortlog|commit(diff)?|patch|snapshot|blob_plain|blobdiff|rss|atom|login|register|resendpwd"
)
_LIKELY_COMMANDS = _words("info media recent log source credits cite search versions embed")
_SURE_ARGUMENTS = _words("""
    oldid diff rev revision old_version curid printable print printview embed uselang useskin
    mobileaction redirect
""")
_FORMAT_ARGUMENTS = _words("format output feed tmpl view display")
_FORMATS = _words(
    "csv tab rss rss2 atom json xml txt raw print rdf diff sql component embed source rendered"
)
_LIKELY_SEGMENTS = _words("""
    history revisions versions diff compare print printable embed raw backlinks feed amp changes
    drucken imprimer imprimir versionen historique historial
""")
SORTING = re.compile(
    r"@?(sort\w*|order_?(by|way|dir)?|orderby|asc|desc|direction|per_?page|page_?size|[CO])"
)
PAGING = _words("page p pg paged start offset ofs @startwith")
_FILTERS = re.compile(
    r"@?(q|type|state|status|labels?|milestone|project|assignee|poster|author|owner|reporter"
    r"|component|priority|resolution|severity|keywords?|group|col|columns|filter\w*|max|limit"
    r"|selected_facets|facets?|brand|colou?r|size|price|(min|max)_price)"
)
_QUERY_PAGES = _words("query issues pulls merge_requests buglist.cgi timeline search")
_FORM = re.compile(r"./(new|add|create|reply|upload|fork)/?$|/(_new|_upload|_\w*patch)/")
_SCRIPT = re.compile(r"/$|/index\.\w+$")
_MAY_BE_A_VIEW = re.compile(
    rf"[?:;]|%3A|/({'|'.join([*_OF_A_REVISION, *_LIKELY_SEGMENTS, *_TREES])}|wp-json|xmlrpc)\b"
    rf"|{_FORM.pattern}"
)


class Certainty(Enum):
    """How much a URL's look says. The value is the number of such views that are tried first."""

    CERTAIN = 0
    SURE = 2  # What it holds is not kept. It is tried only in case it leads to new pages.
    LIKELY = 3  # What it holds decides.


class View(NamedTuple):
    kind: str  # The views of one kind at a host are judged together.
    certainty: Certainty
    subjects: tuple[str, ...] = ()  # If there are none, the URL shows enough by itself.
    is_query: bool = False  # It sorts or filters a list.
    is_pinned_file: bool = False  # It is a file or a folder at one revision.

    @property
    def name(self) -> str:
        return self.kind if " " in self.kind else f"the view {self.kind}"


@lru_cache(maxsize=8192)
def views_in(key: str) -> tuple[View, ...]:
    """Return what the URL may be a view of, the surest reading first."""
    target = target_of(key)
    if not _MAY_BE_A_VIEW.search(target):
        return ()
    if _PLUMBING.search(target):
        return (View("an API or an embed", Certainty.CERTAIN),)
    page = _address(key)
    if _is_login_with_a_way_back(page):
        return (View("a login page", Certainty.CERTAIN),)
    if special := _SPECIAL_PAGE.search(unquote(target)):
        is_list = special[1].lower() in _SPECIAL_LISTS and "printable" not in target
        return () if is_list else (View("a wiki's special page", Certainty.SURE),)
    views = (*_of_code(page), *_by_arguments(page), *_by_path(page))
    return tuple(sorted(views, key=lambda view: view.certainty.value))


def is_in_a_tree(key: str) -> bool:
    """Return whether a URL looks like that of a file or a folder in a code browser."""
    return not _names(_address(key)).isdisjoint(_TREES)


def without_hashes(key: str) -> str:
    return _HASH.sub("", key)


def _address(key: str) -> Address:
    """Take a key apart. Some old programs separate their arguments with semicolons."""
    page = Address.of(key)
    parts = (a if a[:1] == ";" else a.replace(";", "&") for a in page.arguments)
    return page._replace(arguments=tuple(filter(None, "&".join(parts).split("&"))))


def _names(page: Address) -> set[str]:
    """Return the words that may say what the program is to show."""
    return {*page.segments, *(page.value(name) for name in page.names if name in COMMANDS)}


def _is_login_with_a_way_back(page: Address) -> bool:
    ways_back = [name for name in page.names if _WAYS_BACK.fullmatch(name.lower())]
    rest = str(page.without(*ways_back))
    return bool(ways_back and (is_login_url(rest) or _ACCOUNT_PAGE.search(target_of(rest))))


def _of_code(page: Address) -> Iterator[View]:
    names, target, segments = _names(page), unquote(target_of(str(page))), page.path.split("/")
    is_tree, words = not names.isdisjoint(_TREES), names & _OF_A_REVISION
    hashes = _HASH.findall(target)
    # A short hash could be any id, so it counts only straight after a word that names a revision.
    is_hashed = any(len(one) in (40, 64) for one in hashes) and bool(is_tree or words)
    is_hashed |= bool(hashes) and bool(re.search(r"/(commit|changeset|rev)/[0-9a-f]{7}", target))
    if is_hashed and (words or not _MOVING_REF.search(target)):
        is_file = is_tree and words <= {"commit"} and not _BINARY.search(page.path)
        yield View("a revision", Certainty.SURE, is_pinned_file=is_file)
    elif re.search(r"/changeset/\d+", target):
        yield View("a revision", Certainty.SURE)
    for place, word in enumerate(segments):
        if word in _OF_A_TREE or (word in _RAW and not _BINARY.search(page.path)):
            paths = ("/".join([*segments[:place], tree, *segments[place + 1 :]]) for tree in _TREES)
            yield View(f"a file's {word}", Certainty.SURE, tuple(page.origin + p for p in paths))
            break
    if is_tree and "h" in page.names:
        yield View("another branch", Certainty.SURE, (str(page.without("h")),))
    if found := _BRANCH.search(page.path):
        before, after = page.origin + page.path[: found.start()], page.path[found.end() :]
        folder = found[2] or f"{found[1]}branch/"
        keys = [f"{before}{folder}{name}{after}" for name in ("main", "master")]
        if page.origin + page.path not in keys:
            yield View("another branch", Certainty.SURE, tuple(keys))


def _by_arguments(page: Address) -> Iterator[View]:
    marks = {name: mark for name in page.names if (mark := _mark(page, name))}
    if marks:
        kind, certainty = min(marks.values(), key=lambda mark: mark[1].value)
        rest = page.without(*marks)
        if not rest.arguments and _SCRIPT.search(page.path) and page.path.count("/") == 1:
            certainty = Certainty.LIKELY  # As in /index.php?action=history, a company's history.
        is_of_revisions = page.value("oldid").isdigit() or _is_diff(page)
        yield View(kind, certainty, () if is_of_revisions else (str(rest),))
    if sorting := [name for name in page.names if SORTING.fullmatch(name)]:
        kind = f"a sort order of {page.path_shape}"
        yield View(kind, Certainty.LIKELY, (str(page.without(*sorting)),), is_query=True)
    filters = [name for name in page.names if name not in PAGING]
    is_query_page = page.segments[-1:] and page.segments[-1] in _QUERY_PAGES
    has_id = any(name.lower().endswith("id") for name in filters)
    are_filters = all(_FILTERS.fullmatch(name) or name in sorting for name in filters)
    if (filters and is_query_page and not has_id) or (len(filters) > 1 and are_filters):
        yield View(f"a query of {page.path_shape}", Certainty.LIKELY, is_query=True)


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
    if name in _SURE_ARGUMENTS:
        return f"{name}=", Certainty.SURE
    return ("version=", Certainty.LIKELY) if name == "version" else None


def _by_path(page: Address) -> Iterator[View]:
    segments = page.segments
    if form := _FORM.search(page.path):
        yield View(f"a form at /{form[1] or form[2]}", Certainty.LIKELY)
    for place, word in enumerate(segments if len(segments) > 1 else ()):
        if word in _LIKELY_SEGMENTS:
            section = f"/{segments[0]}/…" if place > 1 else "…" * place
            rests = ("/".join(segments[:place] + segments[place + 1 :]), "/".join(segments[:place]))
            keys = (f"{page.origin}/{rest}{end}" for rest in rests if rest for end in ("", "/"))
            yield View(f"{section}/{word}", Certainty.LIKELY, tuple(dict.fromkeys(keys)))
            return


def choices_in(key: str) -> set[str]:
    """Return the arguments by which a query selects. A date or a sort order selects nothing new."""
    page = _address(key)
    return {
        f"{page.origin}{page.path}?{argument}"
        for argument in page.arguments
        if not (SORTING.fullmatch(name := name_of(argument)) or name in PAGING)
        and not re.search(r"=(19|20)\d\d-\d\d", unquote_plus(argument))
    }


def is_same_list(key: str, parent: str) -> bool:
    """Return whether a URL differs from its parent only in arguments, and those name no page."""
    page, before = _address(key), _address(parent)
    has_id = any(
        name.lower().endswith("id") and page.value(name) != before.value(name)
        for name in page.names
    )
    is_program = page.path == "/" or "." in page.path.rpartition("/")[2]
    return page.path == before.path and not (has_id or is_program)


def is_next_page(key: str, parent: str) -> bool:
    """Return whether a URL is another page of the list that links to it, in no special order."""
    page, before = _address(key), _address(parent)
    turned = {
        name for name in PAGING.intersection(page.names) if page.value(name) not in ("0", "1")
    }
    is_sorted = any(SORTING.fullmatch(name) for name in before.names)
    return page.path == before.path and bool(turned) and not is_sorted
