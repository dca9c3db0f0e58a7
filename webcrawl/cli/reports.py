"""`webcrawl rank` and `webcrawl report`. Each imports its work late, for the others' sake."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webcrawl.cli import tables
from webcrawl.cli.meter import Meter
from webcrawl.cli.parameters import Settings, catalogue_of, job_argument, settings_option
from webcrawl.cli.tables import Section
from webcrawl.cli.terminal import counted, printable
from webcrawl.errors import UserError
from webcrawl.options.tuning import Tuning
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job

if TYPE_CHECKING:
    from webcrawl.analysis.links import Graph

_MEASURES = ("pagerank", "in_degree", "out_degree", "hub", "authority")
_RANKS_SHOWN = 20


@dataclass
class Inquiry:
    job: Job
    catalogue: Catalogue
    settings: Settings
    form: str
    output: Path | None
    meter: Meter

    def graph(self) -> "Graph":
        from webcrawl.analysis.links import link_graph

        return link_graph(self.catalogue, self.meter)

    def write(self, *sections: Section, top: int | None = None) -> None:
        if self.output is None:
            self.meter.clear()
        tables.write(sections, self.form, self.output, top)

    def say(self, text: str) -> None:
        self.meter.clear()
        click.echo(printable(text), err=True)


def _inquiry(command: Callable[..., None]) -> Callable[..., None]:
    """The options that all have. The job is a report's parent's argument."""

    @click.option(
        "--format",
        "form",
        type=click.Choice(tables.FORMATS),
        help="[default: table, or as PATH ends]",
    )
    @click.option("-o", "--output", type=Path, metavar="PATH", help="[default: standard output]")
    @settings_option
    @wraps(command)
    def run(form: str | None, output: Path | None, settings: Settings, **options: Any) -> None:
        job = options.pop("job", None) or click.get_current_context().obj
        Tuning.from_settings(settings)
        ending = output.suffix.lower()[1:] if output else ""
        form = form or (ending if ending in tables.FORMATS else "table")
        inquiry = Inquiry(job, catalogue_of(job), settings, form, output, Meter())
        try:
            command(inquiry, **options)
        finally:
            inquiry.meter.clear()
        if job.roster_path.exists() and len(json.loads(job.roster_path.read_bytes())) > 1:
            inquiry.say("note: other workers' pages are in their own directories: `merge` them.")

    return run


_hosts_option = click.option("--hosts", is_flag=True, help="For hosts, and not for pages.")


@click.command()
@job_argument
@_hosts_option
@click.option("--by", type=click.Choice(_MEASURES), default="pagerank", show_default=True)
@click.option("--top", type=click.IntRange(1), help="How many.  [default: all, or 20 in a table]")
@_inquiry
def rank(inquiry: Inquiry, hosts: bool, by: str, top: int | None) -> None:
    """Rank a job's pages or hosts by PageRank, degree and HITS."""
    from webcrawl.analysis.rank import ranks, suspect_nodes

    graph, suspects, name = inquiry.graph(), None, "host" if hosts else "url"
    if Tuning.from_settings(inquiry.job.manifest().in_force | inquiry.settings).demote_spam:
        from webcrawl.analysis.spam import suspects as find

        urls = {row["url"] for row in find(inquiry.job, inquiry.catalogue, inquiry.meter)[0]}
        graph, suspects = suspect_nodes(graph, urls, hosts=hosts)
    elif hosts:
        graph = graph.of_hosts()
    columns = [*_MEASURES, *(["suspect"] if suspects is not None else []), name]
    top = top or (_RANKS_SHOWN if inquiry.form == "table" else None)
    inquiry.write(Section(columns, ranks(graph, name, by, inquiry.meter, suspects)), top=top)
    size = len(graph.names)
    sizes = f"{counted(size, 'host' if hosts else 'page')}, {counted(graph.links.nnz, 'link')}."
    inquiry.say(sizes + (f" These are the first {top}: see --top." if top and top < size else ""))


class _Reports(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`report NAME JOB` is as good as `report JOB NAME`."""
        if len(args) > 1 and args[0] in self.commands and args[1] not in self.commands:
            args = args if args[1].startswith("-") else [args[1], args[0], *args[2:]]
        return super().parse_args(ctx, args)


@click.group(cls=_Reports, subcommand_metavar="NAME [OPTIONS]")
@job_argument
@click.pass_context
def report(context: click.Context, job: Job) -> None:
    """Report on a job. `webcrawl report JOB NAME --help` has each report's options."""
    context.obj = job


@report.command()
@_hosts_option
@_inquiry
def graph(inquiry: Inquiry, hosts: bool) -> None:
    """The bow-tie, and the degrees with their power law."""
    from webcrawl.analysis import shape

    found, nodes = inquiry.graph(), "hosts" if hosts else "pages"
    found = found.of_hosts() if hosts else found
    inquiry.write(
        Section(
            ("part", "nodes", "share", "example"),
            shape.parts(found),
            "bow_tie",
            f"The bow-tie of {len(found.names):,} {nodes} and {counted(found.links.nnz, 'link')}",
        ),
        Section(
            ("degree", "in_degree", "out_degree"),
            shape.distribution(found, binned=inquiry.form == "table"),
            "degrees",
            f"How many {nodes} have each degree",
        ),
        Section(
            ("of", "exponent", "from_degree", "nodes", "distance"),
            shape.power_laws(found),
            "power_law",
            "The best power law for 50 nodes or more. A large distance is a poor fit",
        ),
    )


@report.command()
@click.option("--plot", type=Path, metavar="PATH", help="[default: reports/orders.svg in the job]")
@_inquiry
def orders(inquiry: Inquiry, plot: Path | None) -> None:
    """The PageRank that each order would have collected, by the pages fetched."""
    from webcrawl.analysis.orders import compared, curves
    from webcrawl.cli.plots import check_name, plot_by_pages

    job, catalogue = inquiry.job, inquiry.catalogue
    check_name(plot := plot or job.reports_dir / "orders.svg")
    if not (found := inquiry.graph()).names:
        raise UserError(f"The job {job.path} has no pages yet. Crawl some, and try again.")
    collected = curves(found, catalogue, job.manifest(), inquiry.settings, inquiry.meter)
    rows = list(compared(collected))
    inquiry.write(Section(list(rows[0]), rows))
    plot_by_pages(plot, "share of PageRank collected", {"": collected})
    inquiry.say(
        f"The share of PageRank collected, of {counted(len(found.names), 'page')}. Plot: {plot}"
    )
    if catalogue.progress()[1] not in ("complete", "merged"):
        inquiry.say(
            "warning: the crawl is incomplete, which favours the order that it was made in."
        )


@report.command()
@click.option(
    "--cloaking",
    type=click.IntRange(1, 100),
    is_flag=False,
    flag_value=10,
    metavar="[N]",
    help="Ask for N pages again, also as a browser.  [default N: 10]",
)
@_inquiry
def spam(inquiry: Inquiry, cloaking: int | None) -> None:
    """Suspect pages, each with its evidence."""
    from webcrawl.analysis.spam import suspects, with_cloaked

    job, catalogue = inquiry.job, inquiry.catalogue
    rows, examined = suspects(job, catalogue, inquiry.meter)
    if cloaking:
        from webcrawl.analysis.cloaking import check, sample

        urls = sample(catalogue, [row["url"] for row in rows], cloaking)
        checked, skipped = check(job, urls, inquiry.settings, inquiry.meter)
        rows = with_cloaked(rows, checked)
        inquiry.say(f"Checked {counted(len(checked), 'page')} for cloaking.")
        for url, why in skipped.items():
            inquiry.say(f"warning: {url} was not checked: {why}.")
    inquiry.write(Section(("kind", "url", "evidence"), rows))
    inquiry.say(
        f"Suspect: {len({row['url'] for row in rows}):,} of {counted(examined, 'HTML page')}."
    )


@report.command()
@click.option("--all", "everything", is_flag=True, help="Login, sign-up and other forms too.")
@_inquiry
def forms(inquiry: Inquiry, everything: bool) -> None:
    """Searchable forms: the entrances to the hidden web. None is ever submitted."""
    from webcrawl.analysis.forms import forms as find

    found = find(inquiry.job, inquiry.catalogue, inquiry.meter)
    searchable = [row for row in found if row["purpose"] == "search"]
    columns = ("purpose", "method", "action", "fields", "pages", "url")
    inquiry.write(Section(columns, found if everything else searchable))
    inquiry.say(f"Searchable: {len(searchable):,} of {counted(len(found), 'form')}.")
