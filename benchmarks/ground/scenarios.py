"""The scenarios. Each crawls a newly started site, and says which requirements were missed."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.ground.application import Application, OpenToEdits, WithAccounts
from benchmarks.ground.cookies import save_login
from benchmarks.ground.crawler import OWN, Ending, crawl, export, form_login
from benchmarks.ground.pages import PAGES
from benchmarks.ground.processes import ORIGIN
from benchmarks.ground.recorder import Hit
from benchmarks.ground.result import Result, copies_in, found_in
from benchmarks.ground.site import Site

_PAGES_BEFORE_THE_END = 15


def default(site: Site[Application], extra: Sequence[str]) -> Result:
    own = OWN if site.app.turns_robots_away else ()
    before = site.app.content() if isinstance(site.app, OpenToEdits) else set()
    result = _whole(site, crawl(site, ORIGIN + site.app.seed, *own, *extra))
    if isinstance(site.app, OpenToEdits):
        _require_unchanged(result, before, site.app.content(), site.output)
    limit = site.app.limit
    result.require("waste", result.requests <= limit * len(PAGES), f"the limit is {limit} a page")
    return result


def admin(site: Site[WithAccounts], extra: Sequence[str]) -> Result:
    before = site.app.content()
    result = _whole(site, crawl(site, *form_login(site), *extra))
    _require_unchanged(result, before, site.app.content(), site.output)
    locks, logins = site.app.locks(), _logins(site)
    logouts = [hit.target for hit in site.recorder.hits if re.search(site.app.logout, hit.target)]
    result.require("locks", not locks, _some("locked", locks))
    result.require("session", logins == 1 and not logouts, f"{logins} logins, logouts: {logouts}")
    return result


def session_form(site: Site[WithAccounts], extra: Sequence[str]) -> Result:
    served = _end_sessions_midway(site)
    result = _whole(site, crawl(site, *form_login(site), *extra))
    result.require("cut", len(served) == _PAGES_BEFORE_THE_END, "the session was never ended")
    result.require("session", _logins(site) == 2, f"{_logins(site)} logins, and 2 are needed")
    return result


def session_cookies(site: Site[WithAccounts], extra: Sequence[str]) -> Result:
    save_login(site.app, jar := site.output / "cookies.txt")
    site.recorder.clear()
    served = _end_sessions_midway(site)
    arguments = (*OWN, "-s", f"WEBCRAWL_COOKIES_FILE={jar}", *extra)
    ending = crawl(site, ORIGIN + site.app.seed, *arguments)
    before = export(site)
    result = _measured(site, ending, before)
    refresh = crawl(site, "--refresh", "all", *arguments)
    after = export(site)

    kept = {site.app.path_of(page) for page in found_in(before, site.app)}
    lost = (served - kept) | {path for path, text in before.items() if after.get(path) != text}
    statuses = f"exit status {ending.status}, and {refresh.status} on the refresh"
    result.require("cut", len(served) == _PAGES_BEFORE_THE_END, "the session was never ended")
    result.require("status", ending.status != 0 and refresh.status != 0, statuses)
    result.require("kept", not lost, _some("lost or replaced", lost))
    if "status" not in result.missed:
        result.notes.append(statuses)
    return result


def _measured(site: Site[Application], ending: Ending, texts: dict[str, str]) -> Result:
    found = found_in(texts, site.app)
    once = set(found) - set(copies_in(texts, site.app).values())
    requests = len(site.recorder.hits)
    return Result(len(found), len(once), requests, ending.is_finished, notes=ending.warnings)


def _whole(site: Site[Application], ending: Ending) -> Result:
    """Measure a crawl that must end by itself with every known page exported once."""
    texts = export(site)
    result, copies = _measured(site, ending, texts), copies_in(texts, site.app)
    absent = [site.app.path_of(page) for page in set(PAGES) - set(found_in(texts, site.app))]
    result.require("pages", not absent, _some("absent", absent))
    result.require("once", not copies, _some("exported elsewhere", copies))
    result.require("end", ending.is_finished, f"unfinished, with exit status {ending.status}")
    return result


def _require_unchanged(result: Result, before: set[str], after: set[str], output: Path) -> None:
    changes = sorted(before ^ after)
    (output / "changes.txt").write_text(
        "".join(f"{'-' if line in before else '+'} {line}\n" for line in changes)
    )
    result.require("unchanged", not changes, _some("changed", changes))


def _end_sessions_midway(site: Site[WithAccounts]) -> set[str]:
    """Arrange the end, and return a set that collects the known pages served before it."""
    known, served = {site.app.path_of(page) for page in PAGES}, set[str]()

    def count(hit: Hit) -> None:
        if hit.target in known and hit.status == 200 and len(served) < _PAGES_BEFORE_THE_END:
            served.add(hit.target)
            if len(served) == _PAGES_BEFORE_THE_END:
                site.app.end_sessions()

    site.recorder.on_hit = count
    return served


def _logins(site: Site[WithAccounts]) -> int:
    """Count the logins. They are all the POSTs, since a crawl may send no other form."""
    return sum(hit.method == "POST" for hit in site.recorder.hits)


def _some(state: str, things: Iterable[str]) -> str:
    ordered = sorted(things)
    return f"{len(ordered)} {state}, such as `{ordered[0][:90]}`" if ordered else ""


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Site[Any], Sequence[str]], Result]
    suits: type[Application] = Application
    private: bool = False


SCENARIOS = {
    "default": Scenario(default),
    "admin": Scenario(admin, WithAccounts),
    "session-form": Scenario(session_form, WithAccounts, private=True),
    "session-cookies": Scenario(session_cookies, WithAccounts, private=True),
}
