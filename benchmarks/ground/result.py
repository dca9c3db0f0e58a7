"""What a scenario found, and the row of the table that shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmarks.ground.application import Application
from benchmarks.ground.pages import PAGES, Page

HEADINGS = (
    "application",
    "scenario",
    "pages",
    "once",
    "requests",
    "a page",
    "ended",
    "verdict",
    "notes",
)


@dataclass
class Result:
    pages: int  # known pages that were exported at their ordinary URL
    once: int  # those of them that were exported nowhere else
    requests: int
    ended: bool  # by itself, and not by a budget or an error
    missed: dict[str, str] = field(default_factory=dict)  # the evidence, by requirement
    notes: list[str] = field(default_factory=list)

    def require(self, name: str, is_met: bool, evidence: str) -> None:
        if not is_met:
            self.missed[name] = evidence

    def cells(self) -> tuple[object, ...]:
        verdict = f"missed: {', '.join(self.missed)}" if self.missed else "met"
        notes = "; ".join([*self.missed.values(), *self.notes]).replace("|", r"\|")
        each, ended = f"{self.requests / len(PAGES):.1f}", "yes" if self.ended else "no"
        return self.pages, self.once, self.requests, each, ended, verdict, notes


def found_in(export: Mapping[str, str], app: Application) -> list[Page]:
    return [page for page in PAGES if page.marker in export.get(app.path_of(page), "")]


def copies_in(export: Mapping[str, str], app: Application) -> dict[str, Page]:
    """Return the other URLs that hold most of one known page. A listing of several is no copy."""
    copies = {}
    for path, text in export.items():
        marked = [page for page in PAGES if page.marker in text]
        if len(marked) == 1 and path != app.path_of(marked[0]) and marked[0].is_mostly_in(text):
            copies[path] = marked[0]
    return copies
