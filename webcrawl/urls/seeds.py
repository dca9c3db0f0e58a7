"""Seeds, from an argument or from files. A bad line is reported, and the rest go on."""

import re
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import ada_url

from webcrawl.core.errors import UserError
from webcrawl.urls.resolve import origin_of, try_resolve
from webcrawl.urls.routes import resolve_with_route
from webcrawl.urls.scope import has_public_suffix
from webcrawl.urls.seed_files import URL_HEADING, Row, Table, is_url_heading, read_tables

_SCHEME = re.compile(r"[a-z][a-z0-9]*://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?P<host>localhost|\d+\.\d+\.\d+\.\d+|\[[0-9a-f:.]+\]|(?:[\w-]+\.)+[^\W\d_][\w-]+\.?)"
    r"(?P<port>:\d+)?(?P<rest>[/?#]\S*)?",
    re.IGNORECASE,
)
# A comma separates two seeds if a scheme or a space follows it, or if it comes right after a host.
_BETWEEN_SEEDS = re.compile(r"[,;]?\s+|,(?=https?://)", re.IGNORECASE)
_ONE_URL = re.compile(r"https?://[\w./:?&=%~+-]+", re.ASCII)
_FILE_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".xls", ".list", ".lst", ".json", ".xml", ".md")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u2060]")
_WRAPPING = " \t\xa0\"'<>\u201c\u201d\u2018\u2019"
_PASSWORD = re.compile(r"(?<=://).*@|^(?!.*://).*:.*@")
# Such a login would pass for a host and a port.
_HASH_IN_PASSWORD = re.compile(r"://[^/@:]*:[^/@#]*#[^/]*@")
_PROBLEMS_SHOWN = 20


@dataclass
class Seeds:
    urls: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    credentials: dict[str, dict[str, str]] = field(default_factory=dict)  # logins by origin
    files: dict[str, str] = field(default_factory=dict)  # the stamp of each file that was read

    def extend(self, more: "Seeds") -> None:
        self.urls += more.urls
        self.problems += more.problems
        self.credentials |= more.credentials
        self.files |= more.files

    def add(self, text: str) -> bool:
        if url := resolve_with_route(address := _address(text)):
            self.urls.append(url)
            if "@" in address and ((parts := ada_url.URL(address)).username or parts.password):
                login = {"user": unquote(parts.username), "password": unquote(parts.password)}
                self.credentials[origin_of(url)] = login
        return url is not None


def read_seeds(argument: str) -> Seeds:
    seeds = Seeds()
    for line in filter(None, map(str.strip, argument.split("\n"))):
        for word in [line] if _is_file(line) else words_in(line):
            if _is_file(word):
                _read_file(Path(word).expanduser(), seeds)
            elif _names_a_file(word) or not seeds.add(word):
                raise UserError(
                    f"The seed {_shown(word)} is neither an http or https URL nor a file that "
                    "exists. A seed looks like https://example.org/."
                )
    if len(seeds.problems) > _PROBLEMS_SHOWN:
        places = [problem.partition(": ")[0].rpartition(" ")[2] for problem in seeds.problems]
        rest = ", ".join(places[_PROBLEMS_SHOWN:])
        seeds.problems[_PROBLEMS_SHOWN:] = [f"These lines were skipped too: {rest}."]
    return seeds


def stamp_of(path: Path) -> str | None:
    """Return a value that changes when a file does, or None for a pipe or a missing file."""
    try:
        found = path.stat()
    except OSError:
        return None
    is_lasting = stat.S_ISREG(found.st_mode) and path.parts[1:2] not in (("dev",), ("proc",))
    return f"{found.st_size} {found.st_mtime_ns}" if is_lasting else None


def words_in(line: str) -> Iterator[str]:
    for word in _BETWEEN_SEEDS.split(line):
        # A host has no comma in it, so a comma before the path separates two seeds.
        authority = re.match(r"(?:https?://)?(?:[^/?]*@)?([^/?]*)", word, re.IGNORECASE)
        if authority and "," in authority[1]:
            cut = word.rindex(",", 0, authority.end())
            yield from filter(None, word[:cut].split(","))
            word = word[cut + 1 :]
        parts = word.split(",")
        yield from filter(None, parts if all(map(_is_file, parts)) else [word])


def _is_file(word: str) -> bool:
    try:
        path = Path(word).expanduser()
        return not _SCHEME.match(word) and path.exists() and not path.is_dir()
    except (OSError, ValueError, RuntimeError):
        return False


def _names_a_file(word: str) -> bool:
    """Return whether a word such as seeds.txt names a file, though it has the form of a host."""
    return "/" not in word and word.lower().endswith(_FILE_ENDINGS)


def _address(text: str) -> str:
    """Return the text as an absolute URL, or an empty string if it is none.

    A bare public name gets https, and a local name or an IP address gets http.
    """
    text = _INVISIBLE.sub("", text).strip(_WRAPPING)
    if _SCHEME.match(text):
        return "" if _HASH_IN_PASSWORD.search(text) else text
    if not (bare := _BARE_HOST.fullmatch(text)):
        return ""
    host = bare["host"].lower()
    if has_public_suffix(host):
        return f"{'https' if bare['port'] in (None, ':443') else 'http'}://{text}"
    is_file_name = _names_a_file(host) or host.endswith((".html", ".htm", ".pdf", ".php"))
    return "" if is_file_name else f"{'https' if bare['port'] == ':443' else 'http'}://{text}"


def _is_seed(text: str) -> bool:
    return try_resolve(_address(text)) is not None


def _read_file(path: Path, seeds: Seeds) -> None:
    if path.suffix.lower() == ".toml":
        raise UserError(f"{path} looks like a crawl file. Name it with --config, or -a config=...")
    try:
        is_csv = path.suffix.lower() in (".csv", ".tsv")
        tables = read_tables(path.read_bytes(), is_csv=is_csv, is_seed=_is_seed)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UserError(f"The seed file {path} cannot be read: {cause}.") from None
    if stamp := stamp_of(path.absolute()):
        seeds.files[str(path.absolute())] = stamp
    before = len(seeds.urls)
    for table in tables:
        for place, text in _cells(table) if table.has_columns else _lines(table):
            if not seeds.add(text):
                seeds.problems.append(f"{path}, {place}: skipped {_shown(text)}, which is no URL.")
    if len(seeds.urls) == before:
        raise UserError(
            f"The seed file {path} holds no http or https URL. Give one to a line, or a column of "
            "them. A sitemap is a seed by its URL."
        )


def _lines(table: Table) -> Iterator[tuple[str, str]]:
    for place, [line] in table.rows:
        if _ONE_URL.fullmatch(line):  # Most lines need none of what follows.
            yield place, line
            continue
        line = re.split(r"(?:^|\s)#", _INVISIBLE.sub("", line))[0].strip()
        words = list(words_in(line))
        if words and all(map(_is_seed, words)):
            yield from ((place, word) for word in words)
        elif line.strip(",;" + _WRAPPING) and not URL_HEADING.fullmatch(line.strip(_WRAPPING)):
            yield place, line  # It may be one URL with spaces in it.


def _cells(table: Table) -> Iterator[tuple[str, str]]:
    """Yield the places and cells of the column that holds the seeds, below its heading."""
    rows = [row for row in table.rows if "".join(row.cells).strip()]
    found = [
        (n, c) for n, row in enumerate(rows) for c, cell in enumerate(row.cells) if _is_seed(cell)
    ]
    if not found:
        return
    above = [row for row in rows[: found[0][0]] if len(row.cells) > 1]
    heading = max(above, key=_heading_score, default=None)
    if not heading and all(_SCHEME.match(c) for row in rows for c in row.cells if c.strip()):
        yield from ((row.place, cell) for row in rows for cell in row.cells if cell.strip())
        return
    counts = Counter(column for _, column in found)

    def evidence(column: int) -> tuple[bool, bool, int, int]:
        is_named = bool(heading and is_url_heading(_cell(heading, column)))
        has_scheme = any(_SCHEME.search(_cell(row, column)) for row in rows)
        return is_named, has_scheme, counts[column], -column

    column = max(counts, key=evidence)
    start = rows.index(heading) + 1 if heading else found[0][0]
    for row in rows[start:]:
        if not row.cells[0].lstrip().startswith("#") and row.cells != (heading and heading.cells):
            yield row.place, _cell(row, column)


def _heading_score(row: Row) -> tuple[bool, bool]:
    return sum(map(bool, row.cells)) > 1, any(map(is_url_heading, row.cells))


def _cell(row: Row, column: int) -> str:
    return row.cells[column].strip() if column < len(row.cells) else ""


def without_passwords(text: str) -> str:
    return _PASSWORD.sub("…@", text[:5000])


def _shown(text: str) -> str:
    return repr(without_passwords(text)[:200])
