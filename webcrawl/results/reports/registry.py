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

    The dashboard opens it with the `guide`, which says what it shows and what to do about that, and
    counts its rows by the column `grouped_by`. It runs it with the default options, changed by
    `on_dashboard`: again when the job changes, and every minute if the result `depends_on_time`.
    """

    def __init__(
        self,
        function: str,
        about: str,
        *options: Option,
        guide: str = "",
        grouped_by: str = "section",
        on_dashboard: tuple[str, ...] = (),
        depends_on_time: bool = False,
    ) -> None:
        self.function = function if "." in function else f"{__package__}.{function}"
        self.guide = guide or f"{about}."
        self.grouped_by = grouped_by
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
        guide="These links lead to an error. Correct or remove each in the pages that have it, "
        "or redirect the old URL.",
    ),
    "redirects": Report(
        "crawl:redirects",
        "Redirects, their chains and their loops",
        guide="These URLs lead to others. Mend the loops first, and then link straight to where "
        "each chain ends.",
    ),
    "duplicates": Report(
        "duplicates:report",
        "Clusters of duplicates, with their similarity",
        Option(["--pair"], nargs=2, metavar="URL URL", help="The passages that two pages share."),
        guide="These pages have the same text as another, or nearly, and exports leave them "
        "out. Compare a pair to see what differs.",
    ),
    "orphans": Report(
        "crawl:orphans",
        "Pages that a sitemap lists, and no page links to",
        guide="A sitemap or a feed lists these pages, and no page links to them. Link to each, "
        "or take it off the list.",
    ),
    "forms": Report(
        "forms:report",
        "Searchable forms",
        Option(["--all", "everything"], is_flag=True, help="Login, sign-up and other forms too."),
        guide="These forms search the site. The crawl sends no form, so add as seeds any pages "
        "that only a search leads to.",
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
        guide="These pages show signs of spam, such as hidden text. A sign is no proof, so read "
        "the evidence before you block anything.",
    ),
}

_OF_THE_CRAWL = {
    "seeds": Report(
        "crawl:seeds",
        "Each seed: ok, moved, dead, blocked or queued",
        guide="This is what became of each URL that the crawl started from. Correct the dead "
        "ones, and replace those that have moved.",
    ),
    "refused": Report(
        "crawl:refused",
        "Refused URLs, by reason",
        Option(
            ["--reason"],
            type=checked(values.one_of(list(Reason))),
            metavar="NAME",
            help="List this reason's URLs. Without it, a table only counts the URLs.",
        ),
        guide="The crawl found these URLs and did not fetch them. Choose a reason to see its "
        "URLs, and open one to see how to allow it.",
        grouped_by="reason",
    ),
    "hosts": Report(
        "crawl:hosts",
        "Each host's URLs by outcome",
        guide="This is what each host has given. Look into one that has many errors, or many "
        "URLs still queued.",
    ),
    "changes": Report(
        "changes:report",
        "What came, changed or went in the latest run",
        Option(
            ["--since"], type=moment, metavar="TIME", help="Since then, as in 2026-03-01 or 7d."
        ),
        Option(["--diff"], is_flag=True, help="With the lines of text that have changed."),
        on_dashboard=("--diff",),
        guide="These pages came, changed or went in the latest run. Run the crawl with "
        "--refresh due to look again.",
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
        guide="This estimates how many stored pages are still the same as on the site. To raise "
        "that share, allow more fetches a day.",
    ),
}

_OF_THE_LINKS = {
    "rank": Report(
        "rank:report",
        "Pages by PageRank, degree and HITS",
        _HOSTS,
        Option(["--by"], type=Choice(MEASURES), default="pagerank", show_default=True),
        Option(["--top"], type=IntRange(1), help="How many.  [default: all, or 20 in a table]"),
        guide="These are the pages that links favour most. PageRank is the share of a random "
        "reader's time that a page would get, a hub links to many good pages, and an "
        "authority is linked from many hubs. If an important page ranks low, link to it "
        "more.",
    ),
    "graph": Report(
        "shape:graph",
        "The bow-tie, and the distribution of degrees",
        _HOSTS,
        guide="This shows how well the pages are linked. On a sound site nearly all are in the "
        "core, where each leads to every other. Give the others links to it or from it.",
    ),
    "host-graph": Report(
        "shape:host_graph",
        "The links between hosts",
        guide="This counts the links from each host to each other. Add a host that many links "
        "lead to as a seed, if it belongs in the crawl.",
    ),
    "orders": Report(
        "orders:report",
        "The PageRank that each order would have collected",
        Option(["--plot"], type=Path, help="[default: reports/orders.svg in the job]"),
        guide="This shows how soon each crawl order would have reached the pages that links "
        "favour. If you crawl this site with a budget, use --order with the one that "
        "leads early.",
    ),
}

GROUPS = {"The site": _OF_THE_SITE, "The crawl": _OF_THE_CRAWL, "The links": _OF_THE_LINKS}
REPORTS = {name: report for group in GROUPS.values() for name, report in group.items()}
# The audit is a command of its own, which the dashboard runs as it does a report.
WITH_AUDIT = REPORTS | {
    "audit": Report("webcrawl.results.audit.run:audit", "What is wrong", grouped_by="check")
}
