"""Canonical keys: one name for all the spellings of a URL.

A key is never fetched. The function is part of the job format, so changing what it returns
needs a new format version.
"""

import re
from urllib.parse import quote, unquote_to_bytes

import xxhash

from webcrawl.urls.resolve import host_of, port_of, resolve, target_of

_ALREADY_CANONICAL = re.compile(r"https?://[a-z0-9.-]*[a-z0-9](:\d+)?/[\w./~-]*", re.ASCII)
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")

_PATH_SESSION = re.compile(
    r";(jsessionid|phpsessid)=[^/;]*|/\(([A-Z]\([\w-]+\))+\)(?=/)", re.IGNORECASE
)
_NOISE = re.compile(
    r"""
      [^=]*=$                                                    # This is empty, unlike ?print.
    | (utm_\w+|[gdf]b?clid|msclkid|yclid|ttclid|twclid|[gw]braid|igshid|srsltid
        |mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok)=                # These track visitors.
    | (jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|zenid|oscsid)=
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Such an argument names a visitor's session on some sites, and a talk or a story on others.
DOUBTFUL_ID = re.compile(
    r"(?<![^?&])(?:sess(?:ion)?_?id=(?!\d{0,6}(?:&|$))[^&]*|sid=[\w-]{16,}(?=&|$))", re.IGNORECASE
)


def canonical_key(url: str, *, keep_ids: bool = False) -> str:
    """Return the key of a resolved URL. See session_ids.py for when doubtful ids are kept."""
    if _ALREADY_CANONICAL.fullmatch(url):
        return url
    if "#" in url:
        url, _, route = url.partition("#")
        return f"{canonical_key(url, keep_ids=keep_ids)}#{_canonical_route(route)}"
    port = port_of(url)
    origin = f"{url.partition(':')[0]}://{host_of(url)}{'' if port is None else f':{port}'}"
    path, _, query = _STRAY_PERCENT.sub("%25", target_of(url)).partition("?")
    query = _canonical_query(query, keep_ids)
    return origin + _canonical_path(path) + (f"?{query}" if query else "")


def is_plainly_canonical(url: str) -> bool:
    """Return whether a URL is its own key, and stays so if plain segments are added."""
    return _ALREADY_CANONICAL.fullmatch(url) is not None


def keys_of(url: str) -> list[str]:
    """Return the keys under which a crawl may have recorded a URL, the most exact first."""
    key = canonical_key(url)
    return [canonical_key(url, keep_ids=True), key] if DOUBTFUL_ID.search(url) else [key]


def _canonical_route(route: str) -> str:
    path, _, query = route.partition("?")
    query = _canonical_query(query, keep_ids=True)
    return _with_plain_escapes(path) + (f"?{query}" if query else "")


def _with_plain_escapes(text: str) -> str:
    """Decode each escape of an unreserved character, and put the others in upper case."""
    return _ESCAPE.sub(lambda escape: quote(unquote_to_bytes(escape[0]), ""), text)


def _canonical_path(path: str) -> str:
    from w3lib.url import canonicalize_url  # It is slow to import, and `status` does not need it.

    # w3lib sees the path alone: it rebuilds queries, which can change their meaning.
    # Dropping a session can uncover a dot segment, so the path is resolved again.
    url: str = canonicalize_url("http://h" + path)
    return target_of(resolve(_PATH_SESSION.sub("", url)) or url)


def _canonical_query(query: str, keep_ids: bool) -> str:
    arguments = _with_plain_escapes(query).split("&")
    kept = [argument for argument in arguments if argument and not _NOISE.match(argument)]
    kept = [argument for argument in kept if keep_ids or not DOUBTFUL_ID.match(argument)]
    # The sort is stable: the order of one name's values can carry meaning.
    return "&".join(sorted(kept, key=lambda argument: argument.partition("=")[0]))


def fingerprint(name: str) -> int:
    """Return a signed 64-bit hash, which both stores can keep as an integer."""
    return xxhash.xxh3_64_intdigest(name.encode()) - 2**63
