"""Whether asking for a URL would change something on its site.

The same words name actions and articles: /posts/5/delete acts, and /docs/sql/delete does not. So a
verb counts only where a program would read it as an order. The rules go from sure to doubtful.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from webcrawl.core.outcomes import Role
from webcrawl.documents import verbs
from webcrawl.documents.cues import Kind
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps.shapes import is_token
from webcrawl.urls.resolve import origin_of, target_of
from webcrawl.urls.routes import has_route

# The values of these parameters tell a program what to do.
COMMANDS = frozenset(
    """action actions act a do op cmd command mode task func function event sa operation method
    aktion accion acao azione""".split()
)
# The values of these are paths within a program.
_ROUTES = frozenset("route r page view module controller go path".split())
# As a command, one of these acts too.
_COMMAND_VERB = re.compile(
    rf"{verbs.VERB.pattern}|(?<!\S)(\w*(delete|edit|logout)|add|save|update|move|rename|watch|mark"
    r"|markpatrolled|(un)?protect|close|reopen|publish|reset|clear|send|submit|cancel|accept|toggle"
    r"|enable|disable|activate|set|admin|draft\w*|recover|checkout)(?!\S)(?<!credit)"
)
# These parameters may name a thing, as in event=star-party, so their values need a surer verb.
_NAMES_OF_THINGS = ("event", "function", "func", "method")
_SURE_VERB = re.compile(rf"^{verbs.ORDERS.pattern}$|(?<!\S)(delete|remove|logout)$")
_SHOWS = re.compile(r"(view|show|list|read|display|get|search|help)\b")
_CHOICE = re.compile(r"\d+|up|down|yes|true")
_ONE_TIME = re.compile(
    r"csrf|xsrf|nonce|sesskey|sectok|form ?(key|hash|token)|authenticity|verification token"
    r"|^(?!.*(page|paging|next|prev|continu|cursor|skip|share|access|download)).*token$"
)
# A site may save these choices as the user's preference.
_PREFERENCE = re.compile(
    r"style=(split|unified)|set_?(lang\w*|locale|theme|skin)=.+|(skin|mobileaction)=.+"
)
_FILE = re.compile(r"\.(?!(php\d?|aspx?|jsp|cgi|pl|cfm|do|action|ashx)$)[a-z][a-z0-9]{0,4}$", re.I)
_PAGE_FILE = re.compile(r"\.html?$", re.IGNORECASE)
_SCRIPT_ENDING = re.compile(r"\.[a-z]\w{1,5}$|;.*", re.IGNORECASE)
_ENDS_IN_ID = re.compile(r"[-_.]\d+$")
_MODERATES = re.compile(r"/moderat\w+/.*\d/\w|/mark/(forums?|topics?|read|all)\b")
_SLUG = re.compile(r"[^\W_]+(-[^\W_]+)+")
# Below one of these folders, names are those of commands, functions or files.
_MANUALS = frozenset(
    """doc docs documentation manual manuals man reference ref guide guides help faq hc
    tutorial tutorials howto learn commands cli hilfe aide ayuda
    tree blob src browser plain raw blame""".split()
)
# One of these may hold a manual too, or be where a program is installed.
_MANUALS_OR_PROGRAMS = frozenset({"support", "kb", "library"})
_PROGRAMS = _MANUALS_OR_PROGRAMS | {"index", "doku", "w", "wiki", "blog", "news"}
_NAMESPACES = re.compile(r"help|manual|talk|category|template|user|project|hilfe|aide", re.I)
# Straight below one of these folders, a name or a number is that of an article.
_COLLECTIONS = frozenset(
    """wiki w index doku blog news article articles post posts story stories tag tags category
    categories topic topics t questions q issue issues ticket bug bugs pull pulls thread threads
    word words define dictionary glossary term terms page pages node book books film movie song
    product products p item items""".split()
)
# Below one of these folders, a name that says "log out" means it.
_ACCOUNTS = frozenset(
    """account accounts user users auth admin session sessions member members my me profile customer
    api konto compte cuenta sso oauth""".split()
)
_CARTS = ("cart", "basket", "wishlist", "compare")
# Besides verbs, the rules look for these names in a path.
_TELLING = frozenset({"form_key", "wp-admin", "mark", "action", "do", *_CARTS})


class _Url(NamedTuple):
    names: list[str]  # These are the path's segments, without a script's ending.
    arguments: list[tuple[str, str]]
    is_file: bool  # It ends as the name of a document or an image does.
    is_folder: bool


def may_act(entry: Entry) -> bool:
    """Return False for the many URLs in which no rule of `action_in` has anything to go by."""
    if entry.cue or "?" in entry.url or has_route(entry.url):
        return True
    return any(not one.isdigit() and _is_telling(one) for one in entry.url.split("/")[3:])


@lru_cache(maxsize=8192)
def _is_telling(segment: str) -> bool:
    name = _SCRIPT_ENDING.sub("", unquote(segment))
    if name.lower() in _TELLING or name.startswith(("_", "moderat")) or "/" in name:
        return True
    return any(verbs.MAY_ORDER.fullmatch(verbs.plain(n)) for n in {name, name.rpartition(":")[2]})


def action_in(entry: Entry, *, has_login: bool = True) -> str | None:
    """Return the evidence that the entry's URL acts, or None if it seems only to show something."""
    if has_route(entry.url):
        return _in_route(entry, has_login)
    path, _, query = target_of(entry.url).partition("?")
    is_file = _FILE.search(path) is not None
    if is_file and not (query or entry.cue or "/_" in path or "/wp-admin/" in path):
        return None
    url = _parsed(entry.url)
    if is_file and not _PAGE_FILE.search(path) and "/_" not in path:
        return _by_command(url)
    # A manual's /upkeep/logout/ looks like a program's, but no sitemap lists the latter. And
    # without a login there is no session that a wrong guess could end.
    is_nested = len(url.names) > 1 and _ACCOUNTS.isdisjoint(url.names)
    is_chapter = is_nested and entry.cue.startswith(Kind.CHAPTER)
    if entry.cue.startswith(Kind.CHAPTER):
        entry = replace(entry, cue=entry.cue.partition(":")[2])
    may_be_chapter = (url.is_folder or is_chapter) and not query and is_nested
    if may_be_chapter and (entry.listings or not has_login) and _by_logout(url, entry):
        return None
    evidence = _by_command(url) or _by_logout(url, entry, has_login)
    if evidence or entry.role is Role.ASSET:
        return evidence
    kind, _, label = entry.cue.partition(":")
    if kind == Kind.SCRIPTED:
        return f"its link has the attribute {label}"
    evidence = _by_token(url, entry) or _by_place(url)
    if evidence or entry.listings or is_chapter:  # The site's own list outweighs doubtful rules.
        return evidence
    return next(_by_path(url, kind), None) or _by_label(url, kind, label)


def action_in_request(address: str, page: str, *, is_strict: bool) -> str | None:
    """Return the evidence that a GET acts which a page makes in the browser.

    A verb needs no object there. But unless `is_strict`, one that is the page's own name is none.
    """
    url = _parsed(address)
    is_named_so = bool(url.names) and url.names[-1] in re.split(r"[/#!?=&]", unquote(page))
    kind = Kind.BUTTON if is_strict else "" if is_named_so else Kind.VERB
    return next(_by_path(url, kind), None)


def _parsed(address: str) -> _Url:
    path, _, query = target_of(address).partition("?")
    names = [_SCRIPT_ENDING.sub("", unquote(segment)) for segment in path.split("/") if segment]
    is_file = _FILE.search(path) is not None
    return _Url(names, parse_qsl(query, keep_blank_values=True), is_file, path.endswith("/"))


def _in_route(entry: Entry, has_login: bool) -> str | None:
    """Judge a route as a path only if it has an object, or may end a login.

    A route itself never reaches the server, and the requests that it makes are judged each.
    """
    page, _, route = entry.url.partition("#")
    if evidence := action_in(replace(entry, url=page, cue=""), has_login=has_login):
        return evidence
    as_path = replace(entry, url=f"{origin_of(page)}/{route.lstrip('!/')}")
    url = _parsed(as_path.url)
    kind, _, label = entry.cue.partition(":")
    ids = set(filter(_is_id, url.names))
    if kind in (Kind.VERB, Kind.BUTTON) and ids & {
        *(entry.parent or "").partition("#")[2].split("/")
    }:
        return f"its link says {label!r}"  # Its object is that of the page on which it stands.
    if url.arguments or ids:
        return action_in(as_path, has_login=has_login)
    return _by_logout(url, as_path, has_login) if has_login else None


def _by_command(url: _Url) -> str | None:
    if len(url.arguments) == 1 and url.names[-1:] in (["help"], ["man"]):
        return None  # As in /help?cmd=delete.
    for name, value in url.arguments:
        words, said = verbs.plain(name), verbs.plain(value[:80])
        is_command = words in COMMANDS or words.endswith(" action")
        if is_command and said.count(" ") < 4:
            is_doubtful = words in _NAMES_OF_THINGS or _SHOWS.match(said)
            if (_SURE_VERB if is_doubtful else _COMMAND_VERB).search(said):
                return f"its query says {name}={value}"
        elif verbs.ORDERS.fullmatch(words.removesuffix(" id")) and value not in ("0", "false"):
            return f"its query has the parameter {name}"
        elif _PREFERENCE.fullmatch(f"{name}={value}".lower()):
            return f"its query sets a preference, {name}"
        elif words in ("vote", "like", "subscribe", "del") and _CHOICE.fullmatch(value):
            return f"its query says {name}={value}"
    return None


def _by_logout(url: _Url, entry: Entry, has_login: bool = False) -> str | None:
    """Judge the one action that needs no object."""
    says_so = entry.cue.startswith(Kind.LOGOUT)
    for names in (url.names, *_routes(url)):
        folders = [name.lower() for name in names[:-1]]
        special = names[-1].rpartition(":")[2] if names else ""  # as in Special:UserLogout
        if not verbs.LOGS_OUT.fullmatch(verbs.plain(special)):
            continue
        if special != names[-1]:
            is_article = _NAMESPACES.fullmatch(names[-1].rpartition(":")[0]) is not None
        elif says_so and has_login and special.islower() and _PROGRAMS.issuperset(folders):
            is_article = False  # A wiki's page would be called Logout.
        else:
            is_article = _is_article(folders, special)
        if not is_article and (not url.is_file or (says_so and len(folders) < 2)):
            return f"it has the name {names[-1]}"
    return None


def _routes(url: _Url) -> Iterator[list[str]]:
    """Yield the paths that a query holds."""
    for name, value in url.arguments:
        if name in _ROUTES or (name in ("q", "title") and re.search(r"\w[/:]\w", value)):
            yield [part for part in value.split("/") if part]


def _by_token(url: _Url, entry: Entry) -> str | None:
    if entry.chain:  # The site itself has sent us there, as it would a browser.
        return None
    for name, value in url.arguments:
        is_random = len(value) >= 6 and not (value.isalpha() and value.islower())
        # A token that the linking page has too is a key to the whole site.
        is_new = f"{name}={value}" not in unquote(entry.parent or "")
        if is_random and is_new and _ONE_TIME.search(verbs.plain(name)):
            return f"it carries a one-time token, {name}"
    return "it carries a one-time token, form_key" if "form_key" in url.names else None


def _by_place(url: _Url) -> str | None:
    if "wp-admin" in url.names:  # Merely opening its pages makes drafts and takes locks.
        return "it is in WordPress's administration"
    if not url.is_file and (found := _MODERATES.search("/" + "/".join(url.names))):
        return f"its path says {found[0].split('/')[1]}"
    is_in_manual = not _MANUALS.isdisjoint(url.names) and url.is_folder
    for before, name in zip(["", *url.names], url.names, strict=False):
        is_marked = name.startswith("_") and not is_in_manual and name.lstrip("_").isalpha()
        is_marked = is_marked and verbs.ORDERS.fullmatch(verbs.plain(name)) is not None
        is_ordered = before in ("action", "do") and not url.is_file
        if is_marked or (is_ordered and _COMMAND_VERB.fullmatch(verbs.plain(name))):
            return f"its path says {name}"
    return None


def _by_path(url: _Url, kind: str) -> Iterator[str]:
    """Yield each verb in a path that has an object, or that the link's label repeats."""
    is_labelled = kind in (Kind.VERB, Kind.BUTTON, Kind.LOGOUT)
    if url.is_file and not url.arguments:
        return
    for names in (url.names, *_routes(url)):
        for place, name in enumerate(names):
            folders, rest = [one.lower() for one in names[:place]], names[place + 1 :]
            in_cart = bool(folders) and folders[-1] in _CARTS
            words = verbs.plain(name)
            if in_cart and _COMMAND_VERB.fullmatch(words):
                yield f"its path says {folders[-1]}/{name}"
            if len(rest) > 2 or not verbs.MAY_ORDER.fullmatch(words):
                continue
            has_query = any(_is_id(value) for _, value in url.arguments)
            is_title = not (rest or has_query) or _SLUG.fullmatch(name)
            follows_id = bool(folders) and _is_id(folders[-1]) and not _is_date(folders)
            follows_id |= bool(is_labelled and folders and _ENDS_IN_ID.search(folders[-1]))
            if is_labelled and (follows_id or has_query) and not _SLUG.fullmatch(name):
                folders = [one for one in folders if one not in _MANUALS_OR_PROGRAMS]
            if kind != Kind.BUTTON and _is_article(folders, name, is_title=bool(is_title)):
                continue
            if words.startswith("the ") and not is_labelled:  # It is a title, such as The Star.
                continue
            precedes_id = any(map(_is_id, rest)) and bool(kind or verbs.ORDERS.fullmatch(words))
            is_said = is_labelled and (kind == Kind.BUTTON or not url.is_folder)
            if has_query or follows_id or precedes_id or is_said:
                yield f"its path says {name}"


def _by_label(url: _Url, kind: str, label: str) -> str | None:
    """Judge a link whose label is an order, and whose URL does not show what it is."""
    if kind not in (Kind.VERB, Kind.BUTTON, Kind.LOGOUT) or (url.is_file and not url.arguments):
        return None
    names, values = [name.lower() for name in url.names], [value for _, value in url.arguments]
    parts = (f" {verbs.plain(part)} " for part in (*url.names, *values))
    is_named = any(f" {verbs.plain(label)} " in part for part in parts)
    is_post = [name for name, _ in url.arguments] in (["p"], ["page_id"])
    is_title = bool(names) and not _COMMAND_VERB.fullmatch(names[-1])
    is_article = names and not values and _is_article(names[:-1], names[-1], is_title=is_title)
    if is_named or is_post or is_article:
        return None
    has_id = any(map(_is_id, names)) or any(map(_ENDS_IN_ID.search, names[:-1]))
    has_object = bool(values) or has_id or (kind == Kind.LOGOUT and bool(names))
    return f"its link says {label!r}" if has_object else None


def _is_article(folders: list[str], name: str, *, is_title: bool = True) -> bool:
    """Return whether a name in these folders is that of something to read."""
    if not (_MANUALS | _MANUALS_OR_PROGRAMS).isdisjoint(folders) or (folders and _is_date(folders)):
        return True
    if _SLUG.fullmatch(name) and folders and _is_id(folders[-1]):  # as in /questions/5/delete-it
        folders = folders[:-1]
    return is_title and bool(folders) and folders[-1] in _COLLECTIONS


def _is_id(text: str) -> bool:
    return text.isdigit() or is_token(text)


def _is_date(folders: list[str]) -> bool:
    return re.search(r"(^|/)(19|20)\d\d/\d\d?(/\d\d?)?$", "/".join(folders)) is not None
