"""The `webcrawl` command."""

import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path

import click

from webcrawl import __version__
from webcrawl.analysis.explain import explain as read_story
from webcrawl.analysis.export import every_url, pages, pages_at
from webcrawl.analysis.status import read_status
from webcrawl.cli import refresh_reports, reports, upkeep
from webcrawl.cli.commands import Commands
from webcrawl.cli.launch import launch
from webcrawl.cli.output import write_json_lines
from webcrawl.cli.parameters import (
    Settings,
    catalogue_of,
    job_argument,
    settings_option,
    time_option,
)
from webcrawl.cli.story import tell
from webcrawl.cli.summary import summary
from webcrawl.cli.terminal import counted, report_error
from webcrawl.errors import UserError
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.options.arguments import OPTIONS, parse_options
from webcrawl.options.tuning import Tuning
from webcrawl.repository.job import Job, unused_path
from webcrawl.repository.stores import open_store
from webcrawl.urls.resolve import try_resolve
from webcrawl.urls.seeds import read_seeds


def _crawl_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, option in reversed(OPTIONS.items()):
        about = option.metadata["about"] + (
            f"  [default: {option.default}]" if option.default else ""
        )
        command = click.option(f"--{name.replace('_', '-')}", metavar="VALUE", help=about)(command)
    return command


_job_option = click.option("--job", type=Path, metavar="DIR", help="The job directory.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="webcrawl")
def cli() -> None:
    """A polite web crawler that never loses a page. To try it: webcrawl demo"""


@cli.command()
@click.argument("seeds", nargs=-1)
@_job_option
@click.option("--fresh", is_flag=True, help="Set an old job in that directory aside first.")
@_crawl_options
@settings_option
def crawl(
    seeds: tuple[str, ...], job: Path | None, fresh: bool, settings: Settings, **options: str | None
) -> None:
    """Crawl from SEEDS (URLs or files of them), or resume a job."""
    arguments = {name: value for name, value in options.items() if value is not None}
    if job:
        settings["JOBDIR"] = str(job)
    if fresh and (old := Job(Path(settings.get("JOBDIR", "")))).exists():
        _set_aside(old, seeds, arguments)
    launch({"seeds": "\n".join(seeds)} | arguments, settings)


def _set_aside(job: Job, seeds: tuple[str, ...], arguments: dict[str, str]) -> None:
    if not seeds:
        raise UserError("--fresh starts a new job, so it needs seeds.")
    read_seeds("\n".join(seeds))  # bad input must not cost the user their job's place
    old = job.manifest()
    if parse_options(arguments).get("crawl_id") == old.crawl_id and old.redis_url:
        raise UserError(
            f"Redis remembers the crawl {old.crawl_id!r}. Give --fresh a new --crawl-id."
        )
    click.echo(f"The old job is now {job.set_aside()}", err=True)


@cli.command()
@_job_option
@settings_option
def demo(job: Path | None, settings: Settings) -> None:
    """Serve a small practice site on loopback, and crawl it."""
    from webcrawl.cli.demo import practice_site

    with practice_site() as url:
        click.echo(f"Serving a practice site at {url}", err=True)
        job = job or unused_path(Path("jobs"), "demo")
        launch({"seeds": url, "delay": "0.1"}, {"JOBDIR": str(job)} | settings)


@cli.command()
@job_argument
@settings_option
def status(job: Job, settings: Settings) -> None:
    """Show a job's progress."""
    catalogue, store = catalogue_of(job), _frontier(job, settings)
    state = read_status(job, catalogue, store, running=job.is_running())
    click.echo(summary(state, Commands(job, state.manifest)))


@cli.command()
@job_argument
@click.argument("url")
@settings_option
def explain(job: Job, url: str, settings: Settings) -> None:
    """Tell what happened to one URL, and why."""
    address = try_resolve(url)
    if address is None:
        raise UserError(f"{url!r} is not a URL. Give the whole of it, with http:// or https://.")
    story = read_story(address, catalogue_of(job), _frontier(job, settings))
    click.echo(tell(address, story, Commands(job, job.manifest())))
    if story.state is None and not story.visits:
        _note_other_workers(job)
        sys.exit(1)


@cli.command()
@job_argument
@click.option("--all", "everything", is_flag=True, help="Every URL fetched, refused or queued.")
@click.option("--items", is_flag=True, help="The items that a spider of your own yielded.")
@time_option("--at", "The site as it was then, such as 2026-03-01T12:00 or 7d.")
@click.option("--format", "form", type=click.Choice(["jsonl"]), default="jsonl", show_default=True)
@click.option("-o", "--output", type=Path, metavar="PATH", help="[default: standard output]")
@settings_option
def export(
    job: Job,
    everything: bool,
    items: bool,
    at: str | None,
    form: str,
    output: Path | None,
    settings: Settings,
) -> None:
    """Write a job's pages as JSON Lines."""
    catalogue = catalogue_of(job)
    if at and items:
        raise UserError("Only the latest items are kept, so --at cannot go with --items.")
    store = _frontier(job, settings) if everything and not at else None
    if at:
        likeness = Tuning.from_settings(job.manifest().in_force).likeness
        rows = pages_at(at, catalogue, likeness, every=everything)
    else:
        rows = every_url(catalogue, store) if everything else pages(catalogue)
    count = write_json_lines(catalogue.items() if items else rows, output)
    _note_other_workers(job)
    if output:
        click.echo(f"Wrote {counted(count, 'row')} to {output}", err=True)
    if everything and not (store or at) and catalogue.progress()[1] != "complete":
        raise UserError("The export lacks the queued URLs, which only Redis knows.")


for command in (refresh_reports.changes, refresh_reports.freshness):
    reports.report.add_command(command)
for command in (
    *(reports.rank, reports.report),
    *(upkeep.verify, upkeep.merge, upkeep.rebuild, upkeep.forget),
):
    cli.add_command(command)


def _note_other_workers(job: Job) -> None:
    if job.manifest().redis_url:
        click.echo(
            "note: other workers' pages are in their own directories, which `merge` joins.",
            err=True,
        )


def _frontier(job: Job, settings: Settings) -> Store | None:
    """The job directory is worth reading even when its Redis is gone."""
    try:
        return open_store(job, settings)
    except UserError as error:
        # The crawl was perhaps forgotten, and nothing of it is queued in any case.
        if catalogue_of(job).progress()[1] != "complete":
            click.echo(f"warning: showing the job directory alone. {error}", err=True)
        return None


def main() -> None:
    try:
        cli(prog_name="webcrawl")
    except UserError as error:
        report_error(str(error))
        sys.exit(2)
    except (sqlite3.DatabaseError, StoreUnavailableError) as error:
        report_error(f"The job could not be read: {error}.")
        sys.exit(1)
