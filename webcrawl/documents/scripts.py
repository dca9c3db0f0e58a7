"""The files that a script names: the modules that it imports, and its workers."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from webcrawl.urls.resolve import try_resolve

SCRIPT_FILE = re.compile(r"\.m?js(\?|$)")

_LITERAL = r"""\s*["'`](?P<{}>[^"'`\s$]{{1,500}})["'`]"""
# A script is not parsed, so a match in a comment or a string may cost a request that is not needed.
_NAMED = re.compile(
    rf"""(?<![\w$.])(?:import\s*\(?|from){_LITERAL.format("module")}(?!\s*\+)
    | new\s+URL\({_LITERAL.format("beside")}\s*,\s*import\.meta\.url
    | (?:new\s+(?:Shared)?Worker|serviceWorker\.register|\.addModule)\({_LITERAL.format("worker")}
    | importScripts\((?P<scripts>[^()]{{1,2000}})\)""",
    re.VERBOSE,
)
_IN_LIST = re.compile(rf"(?:^|,){_LITERAL.format('url')}\s*(?=,|$)")
_IS_ADDRESS = re.compile(r"\.{0,2}/|https?://")
_MOST_PREFIXES = 20


class Loader(NamedTuple):
    """What the scripts of a page need of it in order to find their files."""

    base: str  # A worker's address is relative to the page, and not to the script.
    prefixes: Mapping[str, str]  # These are the entries of its import map that end in a slash.


def read_import_map(source: str, base: str) -> tuple[list[str], dict[str, str]]:
    """Return the modules that an import map names, and its prefixes."""
    try:
        given = _table(json.loads(source))
    except (ValueError, RecursionError):
        return [], {}
    tables = map(_table, [*_table(given.get("scopes")).values(), given.get("imports")])
    pairs = [(name, try_resolve(str(to), base)) for table in tables for name, to in table.items()]
    prefixes = [(name, url) for name, url in pairs if url and name.endswith("/")]
    modules = [url for name, url in pairs if url and not name.endswith("/")]
    return modules, dict(prefixes[-_MOST_PREFIXES:])


def files_in(script: str, url: str, loader: Loader) -> Iterator[str | None]:
    """Yield the URL of each file that the script at `url` names with a literal."""
    for found in _NAMED.finditer(script):
        if module := found["module"]:
            yield _module(module, url, loader)
        elif found["scripts"]:
            yield from (try_resolve(name, url) for name in _IN_LIST.findall(found["scripts"]))
        elif found["worker"]:
            yield try_resolve(found["worker"], loader.base)
        elif not found["beside"].endswith(("/", ".")):
            yield try_resolve(found["beside"], url)


def _module(name: str, url: str, loader: Loader) -> str | None:
    """Resolve a specifier. A bare one that the import map names whole has been found there."""
    if prefix := max(filter(name.startswith, loader.prefixes), key=len, default=None):
        return try_resolve(name.removeprefix(prefix), loader.prefixes[prefix])
    return try_resolve(name, url) if _IS_ADDRESS.match(name) else None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
