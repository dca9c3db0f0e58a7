"""`webcrawl export`."""

import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import click

from webcrawl.cli.parameters import at_option, job_argument, output_option, settings_option
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Outcome
from webcrawl.core.progress import tracked
from webcrawl.core.terminal import counted
from webcrawl.options import values
from webcrawl.repository.job import Job
from webcrawl.results.exports.formats import FORMATS, format_of
from webcrawl.results.exports.rows import every_url
from webcrawl.results.exports.selection import Filters, Selection
from webcrawl.results.option_types import checked
from webcrawl.results.output import write_json_lines
from webcrawl.results.query import Query


def _list_option(flag: str, name: str, parse: values.Parser, about: str) -> Callable[..., Any]:
    """Return an option that takes a list and may be repeated. Its value is all lists joined."""

    def join(context: click.Context, option: click.Parameter, lists: Any) -> tuple[str, ...]:
        return tuple(chain(*map(checked(values.list_of(parse)), lists)))

    return click.option(flag, name, multiple=True, metavar="LIST", callback=join, help=about)


@click.command()
@job_argument
@click.option(
    "--format", "form", type=click.Choice(FORMATS), help="[default: jsonl, or as PATH ends]"
)
@output_option
@click.option("--all", "everything", is_flag=True, help="Every URL fetched, refused or queued.")
@click.option("--items", is_flag=True, help="The items that a spider of your own yielded.")
@at_option
@_list_option("--host", "hosts", values.host, "Only these hosts, with their subdomains.")
@_list_option("--type", "types", values.media_type, "Only such types, as in html,pdf or image/*.")
@_list_option("--language", "languages", values.language, "Only these languages, such as en,de.")
@click.option(
    "--match", "pattern", metavar="REGEX", type=checked(values.pattern), help="Only such URLs."
)
@click.option("--min-length", type=click.IntRange(0), default=0, help="In characters of text.")
@click.option("--max-length", type=click.IntRange(0), help="In characters of text.")
@click.option("--min-relevance", type=click.FloatRange(0, 1), help="To the crawl's topic.")
@settings_option
def export(
    job: Job,
    form: str | None,
    output: Path | None,
    everything: bool,
    items: bool,
    at: str | None,
    settings: dict[str, str],
    **limits: Any,
) -> None:
    """Write a job's pages, its archive or its links."""
    query, output = Query(job, settings), None if str(output) == "-" else output
    catalogue, filters, form = query.catalogue, Filters(**limits), form or format_of(output)
    _check(job, form, output, filters, everything=everything)
    if items and (at or everything or form != "jsonl" or filters != Filters()):
        raise UserError("--items gives the latest items as JSON Lines, and takes no other option.")
    store, chosen = query.frontier() if everything and not at else None, FORMATS[form]
    with query.as_of(at):
        states = every_url(catalogue, store) if everything else catalogue.pages(Outcome.STORED)
        if output or not sys.stdout.isatty():
            states = tracked(states, query.meter, "exporting", catalogue.pages_fetched())
        selection = Selection(job, catalogue, states, filters, at)
        if items:
            count = write_json_lines(catalogue.items(), output)
        else:
            count = chosen.write(selection, output)
    query.meter.clear()
    query.note_other_workers()
    if job.committed_visits() > catalogue.last_visit():
        query.say("warning: the catalogue is older than the archive. A resume reads the rest back.")
    if output:
        query.say(f"Wrote {counted(count, chosen.unit)} to {output}")
    elif not count and (at or filters != Filters()):
        query.say("note: the job has no such pages.")
    if selection.skipped:
        query.say(f"Left out {counted(selection.skipped, 'URL')} with no {chosen.lacks}.")
    if everything and not (store or at) and catalogue.progress()[1] != "complete":
        raise UserError("The export lacks the queued URLs, which only Redis knows.")


def _check(job: Job, form: str, output: Path | None, filters: Filters, *, everything: bool) -> None:
    if FORMATS[form].needs and output is None:
        raise UserError(f"{form} needs -o and a {FORMATS[form].needs}.")
    if everything and form == "sitemap":
        raise UserError("A sitemap lists live pages only, so it cannot go with --all.")
    options = job.manifest().options
    if filters.min_relevance is not None and not (options.get("topic") or options.get("examples")):
        raise UserError(f"--min-relevance needs a crawl with a topic, and {job.path} has none.")
