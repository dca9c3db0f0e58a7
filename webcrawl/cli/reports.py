"""`webcrawl rank` and `webcrawl report`. Each imports its work late, for the others' sake."""

from pathlib import Path

import click

from webcrawl.cli.parameters import job_argument
from webcrawl.cli.query import Query, querying
from webcrawl.core.errors import UserError
from webcrawl.core.terminal import counted
from webcrawl.options.tuning import Tuning
from webcrawl.repository.job import Job
from webcrawl.results.tables import Section

_MEASURES = ("pagerank", "in_degree", "out_degree", "hub", "authority")
_RANKS_SHOWN = 20


_hosts_option = click.option("--hosts", is_flag=True, help="For hosts, and not for pages.")


@click.command()
@job_argument
@_hosts_option
@click.option("--by", type=click.Choice(_MEASURES), default="pagerank", show_default=True)
@click.option("--top", type=click.IntRange(1), help="How many.  [default: all, or 20 in a table]")
@querying
def rank(query: Query, hosts: bool, by: str, top: int | None) -> None:
    """Rank a job's pages or hosts by PageRank, degree and HITS."""
    from webcrawl.results.reports.rank import ranks, suspect_nodes

    graph, suspects, name = query.graph(), None, "host" if hosts else "url"
    if Tuning.from_settings(query.job.manifest().in_force | query.settings).demote_spam:
        from webcrawl.results.reports.spam import suspects as find

        urls = {row["url"] for row in find(query.job, query.catalogue, query.meter)[0]}
        graph, suspects = suspect_nodes(graph, urls, hosts=hosts)
    elif hosts:
        graph = graph.of_hosts()
    columns = [*_MEASURES, *(["suspect"] if suspects is not None else []), name]
    top = top or (_RANKS_SHOWN if query.form == "table" else None)
    query.write(Section(columns, ranks(graph, name, by, query.meter, suspects)), top=top)
    size = len(graph.names)
    sizes = f"{counted(size, 'host' if hosts else 'page')}, {counted(graph.links.nnz, 'link')}."
    query.say(sizes + (f" These are the first {top}: see --top." if top and top < size else ""))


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
@querying
def graph(query: Query, hosts: bool) -> None:
    """The bow-tie, and the degrees with their power law."""
    from webcrawl.results.reports import shape

    found, nodes = query.graph(), "hosts" if hosts else "pages"
    found = found.of_hosts() if hosts else found
    query.write(
        Section(
            ("part", "nodes", "share", "example"),
            shape.parts(found),
            "bow_tie",
            f"The bow-tie of {len(found.names):,} {nodes} and {counted(found.links.nnz, 'link')}",
        ),
        Section(
            ("degree", "in_degree", "out_degree"),
            shape.distribution(found, binned=query.form == "table"),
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


@report.command("host-graph")
@querying
def host_graph(query: Query) -> None:
    """The links from each host to each other, the most first."""
    from webcrawl.results.reports.shape import links_between_hosts

    rows = links_between_hosts(query.catalogue, query.meter)
    query.write(Section(("links", "source", "target"), rows))
    query.say(f"{counted(len(rows), 'pair')} of hosts.")


@report.command()
@click.option("--plot", type=Path, metavar="PATH", help="[default: reports/orders.svg in the job]")
@querying
def orders(query: Query, plot: Path | None) -> None:
    """The PageRank that each order would have collected, by the pages fetched."""
    from webcrawl.results.plots import check_name, plot_by_pages
    from webcrawl.results.reports.orders import compared, curves

    job, catalogue = query.job, query.catalogue
    check_name(plot := plot or job.reports_dir / "orders.svg")
    if not (found := query.graph()).names:
        raise UserError(f"The job {job.path} has no pages yet. Crawl some, and try again.")
    collected = curves(found, catalogue, job.manifest(), query.settings, query.meter)
    rows = list(compared(collected))
    query.write(Section(list(rows[0]), rows))
    plot_by_pages(plot, "share of PageRank collected", {"": collected})
    query.say(
        f"The share of PageRank collected, of {counted(len(found.names), 'page')}. Plot: {plot}"
    )
    if catalogue.progress()[1] not in ("complete", "merged"):
        query.say("warning: the crawl is incomplete, which favours the order that it was made in.")


@report.command()
@click.option(
    "--cloaking",
    type=click.IntRange(1, 100),
    is_flag=False,
    flag_value=10,
    metavar="[N]",
    help="Ask for N pages again, also as a browser.  [default N: 10]",
)
@querying
def spam(query: Query, cloaking: int | None) -> None:
    """Suspect pages, each with its evidence."""
    from webcrawl.results.reports.spam import suspects, with_cloaked

    job, catalogue = query.job, query.catalogue
    rows, examined = suspects(job, catalogue, query.meter)
    if cloaking:
        from webcrawl.results.reports.cloaking import check, sample

        urls = sample(catalogue, [row["url"] for row in rows], cloaking)
        checked, skipped = check(job, urls, query.settings, query.meter)
        rows = with_cloaked(rows, checked)
        query.say(f"Checked {counted(len(checked), 'page')} for cloaking.")
        for url, why in skipped.items():
            query.say(f"warning: {url} was not checked: {why}.")
    query.write(Section(("kind", "url", "evidence"), rows))
    query.say(
        f"Suspect: {len({row['url'] for row in rows}):,} of {counted(examined, 'HTML page')}."
    )


@report.command()
@click.option("--all", "everything", is_flag=True, help="Login, sign-up and other forms too.")
@querying
def forms(query: Query, everything: bool) -> None:
    """Searchable forms: the entrances to the hidden web. None is ever submitted."""
    from webcrawl.results.reports.forms import forms as find

    found = find(query.job, query.catalogue, query.meter)
    searchable = [row for row in found if row["purpose"] == "search"]
    columns = ("purpose", "method", "action", "fields", "pages", "url")
    query.write(Section(columns, found if everything else searchable))
    query.say(f"Searchable: {len(searchable):,} of {counted(len(found), 'form')}.")
