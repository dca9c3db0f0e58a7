"""Arguments and options that several commands take."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from webcrawl.options import values
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.visit import iso_time

Settings = dict[str, str]


def _parse_settings(context: click.Context, option: click.Parameter, pairs: list[str]) -> Settings:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _existing_job(context: click.Context, argument: click.Parameter, path: Path) -> Job:
    job = Job(path)
    job.manifest()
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
