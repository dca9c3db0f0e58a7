"""The findings that the user knows of: those in an ignore file, and those in a baseline."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from webcrawl.core.errors import UserError
from webcrawl.core.text_files import read_user_file
from webcrawl.options import values
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.urls.resolve import try_resolve

_NAMES = [check.value for check in Check]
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
        self._found: set[tuple[str, str]] = set()

    def covers(self, finding: Finding) -> bool:
        entry = finding.check.value, path_at(self._origin, finding.url) or finding.url
        if is_known := entry in self._known:
            self._found.add(entry)
        return is_known

    @property
    def mended(self) -> int:
        return len(self._known - self._found)


def _entries(rows: list[dict[str, object]]) -> Iterator[tuple[str, str]]:
    if not isinstance(rows, list):
        raise TypeError
    for row in rows:
        url, path, pages = str(row["url"]), row.get("path"), row.get("pages")
        origin = url.removesuffix(path) if isinstance(path, str) else None
        is_shared = row.get("shared")
        for one in (
            [page["url"] for page in pages] if is_shared and isinstance(pages, list) else [url]
        ):
            if row["check"] not in (Check.INCOMPLETE_CRAWL, Check.NOT_CHECKED):
                yield str(row["check"]), path_at(origin, one) or one


def path_at(origin: str | None, url: str) -> str | None:
    return url[len(origin) :] if origin and url.startswith(f"{origin}/") else None
