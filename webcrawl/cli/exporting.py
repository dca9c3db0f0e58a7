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
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.exports.formats import FORMATS, format_of
from webcrawl.results.exports.rows import every_url
from webcrawl.results.exports.selection import Filters, Selection
from webcrawl.results.option_types import checked, moment
from webcrawl.results.output import write_json_lines
from webcrawl.results.query import Query

_TABLES = ("jsonl", "csv", "parquet", "chunks")
_FORMATS_OF = {
    "since": _TABLES,
    "fields": _TABLES,
    "update": ("markdown",),
    "chunk_size": ("chunks",),
}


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
@click.option(
    "--since", metavar="RUN_OR_TIME", help="Only what is new, changed or gone since then."
)
@_list_option("--fields", "fields", str, "The columns, such as url,headline,markdown.")
@click.option("--update", is_flag=True, help="Bring a folder of Markdown up to date.")
@click.option("--chunk-size", type=click.IntRange(20), help="In characters.  [default: 2000]")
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
    since: str | None,
    fields: tuple[str, ...],
    update: bool,
    chunk_size: int | None,
    settings: dict[str, str],
    **limits: Any,
) -> None:
    """Write a job's pages, its archive or its links."""
    query, output = Query(job, settings), None if str(output) == "-" else output
    catalogue, filters, form = query.catalogue, Filters(**limits), form or format_of(output)
    _check(job, form, output, filters, everything=everything)
    _check_formats(form, since=since, fields=fields, update=update, chunk_size=chunk_size)
    if everything and (since or update):
        raise UserError("--since and --update are for pages, so they cannot go with --all.")
    if items and (at or since or fields or everything or form != "jsonl" or filters != Filters()):
        raise UserError("--items gives the latest items as JSON Lines, and takes no other option.")
    store, chosen = query.frontier() if everything and not at else None, FORMATS[form]
    then = _time_of(since, catalogue) if since else None
    before = _pages_at(then, query) if then else {}
    with query.as_of(at):
        states = every_url(catalogue, store) if everything else catalogue.pages(Outcome.STORED)
        if then:
            from webcrawl.results.exports.changes import changes_since  # It is slow to import.

            states = changes_since(then, before, job, catalogue)
        if output or not sys.stdout.isatty():
            states = tracked(states, query.meter, "exporting", catalogue.pages_fetched())
        selection = Selection(job, catalogue, states, filters, at, fields, bool(since), update)
        selection.chunk_size = chunk_size or selection.chunk_size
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
    elif not count and since:
        query.say("note: nothing has changed since then.")
    for remark in selection.remarks:
        query.say(remark)
    if selection.skipped:
        query.say(f"Left out {counted(selection.skipped, 'URL')} with no {chosen.lacks}.")
    if everything and not (store or at) and catalogue.progress()[1] != "complete":
        raise UserError("The export lacks the queued URLs, which only Redis knows.")


def _time_of(since: str, catalogue: Catalogue) -> str:
    """Return the time that the user gave, or the end of the run."""
    run = since.lower().removeprefix("run").strip()
    if not (run.isdecimal() and len(run) < 8):
        return moment(since)
    if int(run) > (latest := catalogue.latest_run()[0]):
        raise UserError(f"There is no run {run}. The latest is run {latest}.")
    return catalogue.end_of_run(int(run)) or "0"


def _pages_at(time: str, query: Query) -> dict[str, int]:
    """Return the visit of each page that an export had at a time."""
    catalogue = query.catalogue
    latest = catalogue.end_of_run(catalogue.latest_run()[0]) or ""
    with query.as_of(None if time >= latest else time):
        return {state["key"]: state["visit"] for state in catalogue.pages(Outcome.STORED)}


def _check_formats(form: str, **given: object) -> None:
    for name in (name for name, value in given.items() if value and form not in _FORMATS_OF[name]):
        hint = " For a folder of Markdown, use --update." * (name == "since")
        flag, formats = name.replace("_", "-"), ", ".join(_FORMATS_OF[name])
        raise UserError(f"--{flag} needs one of these formats, and not {form}: {formats}.{hint}")


def _check(job: Job, form: str, output: Path | None, filters: Filters, *, everything: bool) -> None:
    if FORMATS[form].needs and output is None:
        raise UserError(f"{form} needs -o and a {FORMATS[form].needs}.")
    if everything and form == "sitemap":
        raise UserError("A sitemap lists live pages only, so it cannot go with --all.")
    options = job.manifest().options
    if filters.min_relevance is not None and not (options.get("topic") or options.get("examples")):
        raise UserError(f"--min-relevance needs a crawl with a topic, and {job.path} has none.")
