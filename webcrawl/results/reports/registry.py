"""The registry of reports, from which both the command and the dashboard take their lists.

To add a report, write a function in this package that takes a `Query` and the report's options,
and register it here. Functions are named as text and imported when they run, because some need
SciPy or matplotlib, which would slow the start of every command.
"""

import pkgutil
from pathlib import Path
from typing import Any

from click import Choice, Command, FloatRange, IntRange, Option

from webcrawl.core.outcomes import Reason
from webcrawl.options import values
from webcrawl.results.option_types import checked, moment
from webcrawl.results.query import Query

MEASURES = ("pagerank", "in_degree", "out_degree", "hub", "authority")


class Report:
    """A report's function, description and options.

    The dashboard runs a report with the default options, changed by `on_dashboard`. It runs it
    again when the job changes, and also every minute if the result `depends_on_time`.
    """

    def __init__(
        self,
        function: str,
        about: str,
        *options: Option,
        on_dashboard: tuple[str, ...] = (),
        depends_on_time: bool = False,
    ) -> None:
        self.function = f"{__package__}.{function}"
        self.about = about
        self.options = options
        self._on_dashboard = on_dashboard
        self.depends_on_time = depends_on_time

    def run(self, query: Query, **options: Any) -> int:
        """Write the report's rows and remarks, and return the exit status that it asks for."""
        status: int | None = pkgutil.resolve_name(self.function)(query, **options)
        query.note_other_workers()
        return status or 0

    def dashboard_options(self) -> dict[str, Any]:
        command = Command(None, params=[*self.options])
        return command.make_context(None, [*self._on_dashboard]).params


_HOSTS = Option(["--hosts"], is_flag=True, help="For hosts, and not for pages.")

_OF_THE_SITE = {
    "broken": Report(
        "broken:report",
        "Broken links, each with the pages that have it",
        Option(
            ["--fail"],
            is_flag=True,
            help="Exit with 1 if a link is broken, and with 3 if the crawl is incomplete.",
        ),
        Option(
            ["--ignore"],
            type=checked(values.pattern),
            multiple=True,
            metavar="REGEX",
            help="Leave out the URLs in which this is found. May be repeated.",
        ),
        Option(["--ignore-file"], type=Path, help="A file with one such pattern on each line."),
        Option(["--fragments/--no-fragments"], default=True, help="Look for missing #fragments."),
    ),
    "redirects": Report("audit:redirects", "Redirects, their chains and their loops"),
    "duplicates": Report(
        "duplicates:report",
        "Clusters of duplicates, with their similarity",
        Option(["--pair"], nargs=2, metavar="URL URL", help="The passages that two pages share."),
    ),
    "orphans": Report("audit:orphans", "Pages that a sitemap lists, and no page links to"),
    "forms": Report(
        "forms:report",
        "Searchable forms",
        Option(["--all", "everything"], is_flag=True, help="Login, sign-up and other forms too."),
    ),
    "spam": Report(
        "spam:report",
        "Suspect pages, each with its evidence",
        Option(
            ["--cloaking"],
            type=IntRange(1, 100),
            is_flag=False,
            flag_value=10,
            metavar="[N]",
            help="Ask for N pages again, also as a browser.  [default N: 10]",
        ),
    ),
}

_OF_THE_CRAWL = {
    "seeds": Report("audit:seeds", "Each seed: ok, moved, dead, blocked or queued"),
    "refused": Report(
        "audit:refused",
        "Refused URLs, by reason",
        Option(
            ["--reason"],
            type=checked(values.one_of(list(Reason))),
            metavar="NAME",
            help="List this reason's URLs. Without it, a table only counts the URLs.",
        ),
    ),
    "hosts": Report("audit:hosts", "Each host's URLs by outcome"),
    "changes": Report(
        "changes:report",
        "What came, changed or went in the latest run",
        Option(
            ["--since"], type=moment, metavar="TIME", help="Since then, as in 2026-03-01 or 7d."
        ),
        Option(["--diff"], is_flag=True, help="With the lines of text that have changed."),
        on_dashboard=("--diff",),
    ),
    "freshness": Report(
        "freshness:report",
        "Expected freshness and age, and the budget for more",
        Option(
            ["--target"],
            type=FloatRange(0, 1, min_open=True, max_open=True),
            default=0.9,
            show_default=True,
            help="The share of the pages that should be up to date.",
        ),
        depends_on_time=True,
    ),
}

_OF_THE_LINKS = {
    "rank": Report(
        "rank:report",
        "Pages by PageRank, degree and HITS",
        _HOSTS,
        Option(["--by"], type=Choice(MEASURES), default="pagerank", show_default=True),
        Option(["--top"], type=IntRange(1), help="How many.  [default: all, or 20 in a table]"),
    ),
    "graph": Report("shape:graph", "The bow-tie, and the distribution of degrees", _HOSTS),
    "host-graph": Report("shape:host_graph", "The links between hosts"),
    "orders": Report(
        "orders:report",
        "The PageRank that each order would have collected",
        Option(["--plot"], type=Path, help="[default: reports/orders.svg in the job]"),
    ),
}

GROUPS = {"The site": _OF_THE_SITE, "The crawl": _OF_THE_CRAWL, "The links": _OF_THE_LINKS}
REPORTS = {name: report for group in GROUPS.values() for name, report in group.items()}
