"""`webcrawl export`. Each format's writer is imported late, for the others' sake."""

import math
import pkgutil
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import click

from webcrawl.cli.parameters import (
    Settings,
    at_option,
    job_argument,
    output_option,
    settings_option,
)
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Outcome
from webcrawl.core.progress import tracked
from webcrawl.core.terminal import counted
from webcrawl.options import values
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.job import Job
from webcrawl.repository.page import FIELDS, exported
from webcrawl.results import tables
from webcrawl.results.exports.rows import as_of, every_url
from webcrawl.results.exports.selection import Filters, Selection
from webcrawl.results.option_types import checked
from webcrawl.results.output import opened, write_json_lines, writing
from webcrawl.results.query import Query
from webcrawl.results.tables import Section

_TO_A_FOLDER = {"markdown": "folders:write_markdown", "files": "folders:write_files"}
_LACKS = {"markdown": "text", "files": "archived body", "sitemap": "place in a sitemap"}
_TO_A_FILE = {name: f"{name}:write_{name}" for name in ("parquet", "cdxj", "wacz", "graphml")}
FORMATS = ("jsonl", "csv", *_TO_A_FOLDER, *_TO_A_FILE, "sitemap")
_NEED_A_PATH = (*_TO_A_FOLDER, "parquet", "wacz")
_NOT_OURS = ("gz", "bz2", "xz", "zst", "zip", "md", "warc", "html", "xlsx", "tsv")
_UNITS = {"cdxj": "record", "wacz": "record", "jsonl": "row", "csv": "row", "parquet": "row"}


def _filter(
    flag: str, name: str, parse: values.Parser, about: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        flag,
        name,
        type=checked(values.list_of(parse)),
        multiple=True,
        metavar="LIST",
        callback=lambda _, __, lists: tuple(chain(*lists)),
        help=about,
    )


@click.command()
@job_argument
@click.option(
    "--format", "form", type=click.Choice(FORMATS), help="[default: jsonl, or as PATH ends]"
)
@output_option
@click.option("--all", "everything", is_flag=True, help="Every URL fetched, refused or queued.")
@click.option("--items", is_flag=True, help="The items that a spider of your own yielded.")
@at_option
@_filter("--host", "hosts", values.host, "Only these hosts, with their subdomains.")
@_filter("--type", "types", values.media_type, "Only these types, such as html,pdf or image/*.")
@_filter("--language", "languages", values.language, "Only these languages, such as en,de.")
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
    settings: Settings,
    max_length: int | None,
    **others: Any,
) -> None:
    """Write a job's pages, its archive or its links."""
    query = Query(job, settings)
    catalogue, output = query.catalogue, None if str(output) == "-" else output
    filters = Filters(max_length=math.inf if max_length is None else max_length, **others)
    form = form or _format_of(output)
    _check(job, form, output, filters, everything=everything)
    if items and (at or everything or form != "jsonl" or filters != Filters()):
        raise UserError("--items gives the latest items as JSON Lines, and takes no other option.")
    store, meter = query.frontier() if everything and not at else None, query.meter
    with as_of(at, catalogue, Similarity.of(Tuning.from_settings(job.manifest().in_force))):
        states = every_url(catalogue, store) if everything else catalogue.pages(Outcome.STORED)
        if output or not sys.stdout.isatty():
            states = tracked(states, meter, "exporting", catalogue.pages_fetched())
        selection = Selection(job, catalogue, states, filters, at)
        count = (
            write_json_lines(catalogue.items(), output)
            if items
            else _write(selection, form, output)
        )
    meter.clear()
    query.note_other_workers()
    if output:
        click.echo(f"Wrote {counted(count, _UNITS.get(form, 'page'))} to {output}", err=True)
    if not (count or output) and (at or filters != Filters()):
        click.echo("note: the job has no such pages.", err=True)
    if selection.skipped:
        click.echo(
            f"Left out {counted(selection.skipped, 'URL')} with no {_LACKS.get(form, 'content')}.",
            err=True,
        )
    if everything and not (store or at) and catalogue.progress()[1] != "complete":
        raise UserError("The export lacks the queued URLs, which only Redis knows.")


def _format_of(output: Path | None) -> str:
    ending = output.suffix.lower()[1:] if output else ""
    if ending in _NOT_OURS:
        raise UserError(f"No format ends in .{ending}. Choose another name, or one with --format.")
    return {"xml": "sitemap"}.get(ending, ending if ending in FORMATS else "jsonl")


def _check(job: Job, form: str, output: Path | None, filters: Filters, *, everything: bool) -> None:
    if form in _NEED_A_PATH and output is None:
        raise UserError(f"{form} needs -o and a {'folder' if form in _TO_A_FOLDER else 'file'}.")
    if everything and form == "sitemap":
        raise UserError("A sitemap lists live pages only, so it cannot go with --all.")
    options = job.manifest().options
    if filters.min_relevance is not None and not (options.get("topic") or options.get("examples")):
        raise UserError(f"--min-relevance needs a crawl with a topic, and {job.path} has none.")
    if form == "parquet":
        _writer("parquet:check_installed")()


def _write(selection: Selection, form: str, output: Path | None) -> int:
    rows = map(exported, selection.rows())
    if form == "jsonl":
        return write_json_lines(rows, output)
    if form == "csv":
        return tables.write([Section(FIELDS, rows)], "csv", output)
    if form in _TO_A_FOLDER:
        with writing(output):
            return int(_writer(_TO_A_FOLDER[form])(selection, output))
    with opened(output) as file:
        if form == "sitemap":
            return int(_writer("sitemap:write_sitemap")(selection, file, output))
        return int(_writer(_TO_A_FILE[form])(selection, file))


def _writer(name: str) -> Any:
    return pkgutil.resolve_name(f"webcrawl.results.exports.{name}")
