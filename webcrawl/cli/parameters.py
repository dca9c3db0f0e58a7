"""Arguments and options that several commands take."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from webcrawl.options.tuning import Tuning
from webcrawl.repository.job import Job
from webcrawl.results import tables
from webcrawl.results.option_types import moment
from webcrawl.results.query import Query, open_job

Settings = dict[str, str]


def _parse_settings(context: click.Context, option: click.Parameter, pairs: list[str]) -> Settings:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _distinct_jobs(context: click.Context, option: click.Parameter, paths: list[Path]) -> list[Job]:
    return list(map(open_job, {path.resolve(): path for path in paths}.values()))


job_argument = click.argument("job", type=Path, callback=lambda _, __, path: open_job(path))
jobs_argument = click.argument("jobs", nargs=-1, required=True, type=Path, callback=_distinct_jobs)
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
