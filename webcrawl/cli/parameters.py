"""Arguments and options that several commands take."""

from pathlib import Path

import click

from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job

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
