"""Arguments and options that several commands take."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import click

from webcrawl.core.errors import UserError
from webcrawl.core.times import iso_time
from webcrawl.frontier.contract import Store
from webcrawl.options import values
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.stores import open_store
from webcrawl.urls.resolve import allow_schemes, try_resolve

Settings = dict[str, str]


def _parse_settings(context: click.Context, option: click.Parameter, pairs: list[str]) -> Settings:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _existing_job(context: click.Context, argument: click.Parameter, path: Path) -> Job:
    job = Job(path)
    allow_schemes(job.manifest().schemes)
    return job


def _existing_jobs(
    context: click.Context, argument: click.Parameter, paths: list[Path]
) -> list[Job]:
    distinct = {path.resolve(): path for path in paths}.values()
    return [_existing_job(context, argument, path) for path in distinct]


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    """In the form of the catalogue's times."""
    if text is None:
        return None
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(text.strip())
        return iso_time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    with suppress(ValueError, OverflowError, OSError):
        if (span := text.removesuffix("ago").strip())[-1:].isalpha():
            return iso_time(max(time.time() - values.seconds(span), 0))
    raise click.BadParameter(
        f"{text!r} is not a time. Give one in UTC, such as 2026-03-01 or 2026-03-01T12:30, or how "
        "long ago it was, such as 36h or 7d."
    )


def time_option(name: str, about: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, metavar="TIME", callback=_moment, help=about)


def catalogue_of(job: Job) -> Catalogue:
    if not job.catalogue_path.exists():
        job.check_whole()
    return Catalogue(job.catalogue_path)


def frontier_of(job: Job, settings: Settings) -> Store | None:
    """The job directory is worth reading even when its Redis is gone."""
    try:
        return open_store(job, settings)
    except UserError as error:
        # The crawl was perhaps forgotten, and nothing of it is queued in any case.
        if catalogue_of(job).progress()[1] != "complete":
            click.echo(f"warning: showing the job directory alone. {error}", err=True)
        return None


def note_other_workers(job: Job) -> None:
    if job.roster_path.exists() and len(json.loads(job.roster_path.read_bytes())) > 1:
        note = "note: other workers' pages are in their own directories, which `merge` joins."
        click.echo(note, err=True)


def url_of(text: str) -> str:
    if url := try_resolve(text):
        return url
    raise UserError(f"{text!r} is not a URL. Give the whole of it, with http:// or https://.")


def checked_by(parse: values.Parser, *, flatten: bool = False) -> Callable[..., Any]:
    """A callback for an option that may be repeated. To `flatten` joins its lists."""

    def check(context: click.Context, option: click.Parameter, given: Any) -> Any:
        try:
            if not isinstance(given, tuple):
                return None if given is None else parse(given)
            return tuple(chain(*map(parse, given)) if flatten else map(parse, given))
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return check


job_argument = click.argument("job", type=Path, callback=_existing_job)
jobs_argument = click.argument("jobs", nargs=-1, required=True, type=Path, callback=_existing_jobs)
settings_option = click.option(
    "-s",
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_settings,
    help="A Scrapy or WEBCRAWL_* setting, such as REDIS_URL. May be repeated.",
)
