"""Arguments and options that several commands take."""

import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from webcrawl.core.errors import UserError
from webcrawl.options.tuning import Tuning
from webcrawl.repository.job import Job
from webcrawl.repository.storage.storage import is_storage
from webcrawl.results import tables
from webcrawl.results.option_types import moment
from webcrawl.results.query import Query, open_job, open_source

Settings = dict[str, str]


def _parse_settings(context: click.Context, option: click.Parameter, pairs: list[str]) -> Settings:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def job_directory(place: str) -> Job:
    if "://" in place or (not Job(Path(place)).exists() and is_storage(Path(place))):
        raise UserError(
            "This needs a job directory, and not a storage. Make one with "
            "`webcrawl merge STORAGE --into DIR`."
        )
    return open_job(Path(place))


def distinct_jobs(places: Iterable[str]) -> list[Job]:
    return list(map(job_directory, {Path(place).resolve(): place for place in places}.values()))


def _source(context: click.Context, option: click.Parameter, place: str) -> Job:
    job = open_source(place, context.params.get("settings", {}))
    for worker in upstream.lacking if (upstream := job.upstream()) else ():
        Query(job).say(f"warning: the storage lacks pages of the worker in {worker}.")
    return job


job_argument = click.argument("job", callback=_source)  # It may be a shared storage too.
directory_argument = click.argument("job", callback=lambda _, __, place: job_directory(place))
jobs_argument = click.argument(
    "jobs", nargs=-1, required=True, callback=lambda _, __, places: distinct_jobs(places)
)
output_option = click.option("-o", "--output", type=Path, help="[default: standard output]")
at_option = click.option(
    "--at", type=moment, metavar="TIME", help="As it was then, such as 2026-03-01T12:00 or 7d."
)
settings_option = click.option(
    "-s",
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_settings,
    is_eager=True,  # Opening a storage may need them.
    help="A Scrapy or WEBCRAWL_* setting, such as REDIS_URL. May be repeated.",
)


def writes_rows(command: Callable[..., int | None]) -> Callable[..., None]:
    """Give a command the options --format, --output and --set, and pass them to it as a `Query`.

    The job is the argument of the command or of its group. The command may return an exit status.
    """
    about = "[default: table, or as PATH ends]"

    @click.option("--format", "form", type=click.Choice(tables.FORMATS), help=about)
    @output_option
    @settings_option
    @wraps(command)
    def run(form: str | None, output: Path | None, settings: Settings, **options: Any) -> None:
        job = options.pop("job", None) or click.get_current_context().obj
        Tuning.from_settings(settings)  # This raises if a setting is bad.
        ending = output.suffix.lower()[1:] if output else ""
        form = form or (ending if ending in tables.FORMATS else "table")
        query = Query(job, settings, form, output)
        try:
            sys.exit(command(query, **options))
        finally:
            query.meter.clear()

    return run
