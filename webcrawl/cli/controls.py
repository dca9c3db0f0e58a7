"""The commands that control a crawl, whether it is running or not."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import Any

import click

from webcrawl.cli.parameters import Settings, job_argument, settings_option
from webcrawl.core.errors import UserError
from webcrawl.core.terminal import counted, printable
from webcrawl.frontier.contract import Store
from webcrawl.repository.job import Job
from webcrawl.results import controls
from webcrawl.results.query import Query
from webcrawl.results.retry import Selection, queue_again
from webcrawl.urls.seeds import read_seeds


def _command(control: Callable[..., str], *parameters: click.Parameter) -> click.Command:
    """Make a command of a function that changes a job's frontier and returns what it did."""

    @click.command()
    @job_argument
    @settings_option
    @wraps(control)
    def run(job: Job, settings: Settings, **options: Any) -> None:
        with closing(Query.for_writing(job, settings)) as query:
            click.echo(printable(controls.concluded(query, control(query.store, **options))))

    run.params += parameters
    return run


def add(store: Store, seeds: tuple[str, ...]) -> str:
    """Add SEEDS (URLs or files of them), each with a scope of the crawl's kind."""
    found = read_seeds("\n".join(seeds))
    for problem in found.problems:
        click.echo(f"warning: {printable(problem)}", err=True)
    return controls.add(store, found, trusted=True)


@click.command()
@job_argument
@click.option("--reason", "reasons", multiple=True, metavar="NAME", help="A reason or a warning.")
@click.option("--status", "statuses", multiple=True, metavar="CODE", help="Such as 403, or 5xx.")
@click.option("--match", "pattern", metavar="REGEX", help="Only URLs that match this.")
@settings_option
def retry(
    job: Job, reasons: list[str], statuses: list[str], pattern: str | None, settings: Settings
) -> None:
    """Queue what failed or was cut off, for the next resume to fetch again."""
    selection = Selection.of(reasons, statuses, pattern)
    if job.manifest().own_spider:
        raise UserError(
            "A job does not keep the failed requests of your own spider, which went to its "
            "errbacks. Run the spider again, with a new JOBDIR."
        )
    with closing(Query.for_writing(job, settings)) as query:
        if count := queue_again(query.catalogue, query.store, selection):
            click.echo(printable(controls.concluded(query, f"Queued {counted(count, 'URL')}.")))
        else:
            click.echo("Queued 0 URLs: no such fetch has failed.")


_WHAT = click.Argument(["what"], metavar="HOST")
_PATTERN = click.Option(
    ["--pattern", "is_pattern"], is_flag=True, help="HOST is a regular expression for URLs."
)

COMMANDS = (
    retry,
    _command(controls.pause),
    _command(controls.resume),
    _command(add, click.Argument(["seeds"], nargs=-1, required=True)),
    _command(controls.block, _WHAT, _PATTERN),
    _command(controls.unblock, _WHAT, _PATTERN),
    _command(controls.delay, click.Argument(["host"]), click.Argument(["seconds"])),
)
