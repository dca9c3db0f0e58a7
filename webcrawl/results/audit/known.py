"""The findings that the user knows of: those in an ignore file, and those in a baseline."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.text_files import read_user_file
from webcrawl.options import values
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.urls.resolve import try_resolve

_NAMES = [check.value for check in Check]
# A page can fail these in several ways, which only their details tell apart.
_SEVERAL_IN_A_PAGE = (Check.HREFLANG_BAD_CODE, Check.INVALID_JSON_LD)
_Entry = tuple[str, str, str]
_COMMENT = re.compile(r"(^|\s)#(\s.*|$)")  # A pattern may begin with a fragment's #.


@dataclass
class Rule:
    """A line of an ignore file, which has a check, a URL or a pattern, or a check and then one."""

    place: str
    check: str | None
    url: str | None = None
    pattern: re.Pattern[str] | None = None
    was_used: bool = False

    def covers(self, finding: Finding) -> bool:
        if self.check not in (None, finding.check) or self.url not in (None, finding.url):
            return False
        is_covered = self.pattern is None or self.pattern.search(finding.url) is not None
        self.was_used |= is_covered
        return is_covered


def rules_in(lines: Iterable[str], path: Path | None) -> list[Rule]:
    placed = [(f"--ignore {line!r}", line) for line in lines]
    for number, line in enumerate(read_user_file(path).splitlines() if path else (), 1):
        placed.append((f"{path}, line {number},", _COMMENT.sub("", line)))
    return [_rule(place, line.strip()) for place, line in placed if line.strip()]


def _rule(place: str, line: str) -> Rule:
    first, *rest = line.split(None, 1)
    name = first.lower().replace("-", "_").rstrip(":")
    if name == Check.INCOMPLETE_CRAWL:
        raise UserError(f"{place} cannot be used: an incomplete crawl cannot be ignored.")
    if (
        name not in _NAMES
        and (close := get_close_matches(name, _NAMES, 1, 0.85))
        and "/" not in name
    ):
        raise UserError(f"{place} names no check. Did you mean {close[0]}?")
    check, where = (name, "".join(rest)) if name in _NAMES else (None, line)
    # A URL that was pasted stands for itself, although its ? and . would make a pattern of it.
    if not re.search(r"[*\\$|\[]", where) and (url := "://" in where and try_resolve(where)):
        return Rule(place, check, url + "".join(where.partition("#")[1:]))
    try:
        return Rule(place, check, pattern=re.compile(values.pattern(where)) if where else None)
    except ValueError as error:
        raise UserError(f"{place} cannot be used. {error}") from None


class Baseline:
    """The findings of an earlier audit. Those at the site's own origin go by their paths.

    So a site may be served at another address or port each time that it is audited.
    """

    def __init__(self, path: Path, origin: str | None) -> None:
        self._origin = origin
        try:
            self._known = set(_entries(json.loads(read_user_file(path))))
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(
                f"{path} is not a baseline. Make one with `webcrawl audit JOB --format json`."
            ) from None
        self._found: set[_Entry] = set()

    def covers(self, finding: Finding) -> bool:
        entry = _entry(finding.check, self._origin, finding.url, finding.detail)
        if is_known := entry in self._known:
            self._found.add(entry)
        return is_known

    @property
    def mended(self) -> int:
        return len({url for _, url, _ in self._known - self._found})


def _entries(rows: list[dict[str, Any]]) -> Iterator[_Entry]:
    if not isinstance(rows, list):
        raise TypeError
    for row in rows:
        origin = row["url"].removesuffix(row["path"]) if row.get("path") else None
        urls = [page["url"] for page in row["pages"]] if row.get("shared") else [row["url"]]
        if row["check"] not in (Check.INCOMPLETE_CRAWL, Check.NOT_CHECKED):
            yield from (_entry(row["check"], origin, url, row["detail"]) for url in urls)


def _entry(check: str, origin: str | None, url: str, detail: str) -> _Entry:
    return str(check), path_at(origin, url) or url, detail if check in _SEVERAL_IN_A_PAGE else ""


def path_at(origin: str | None, url: str) -> str | None:
    return url[len(origin) :] if origin and url.startswith(f"{origin}/") else None
