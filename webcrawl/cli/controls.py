"""The commands that control a crawl, whether it is running or not."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import Any

import click

from webcrawl.cli.parameters import Settings, job_argument, settings_option
from webcrawl.core.terminal import printable
from webcrawl.frontier.contract import Store
from webcrawl.repository.job import Job
from webcrawl.repository.stores import open_store
from webcrawl.results import controls
from webcrawl.urls.seeds import read_seeds


def _control(command: Callable[..., str]) -> click.Command:
    """Make a command of a function that changes a job's frontier and returns what it did."""

    @click.command()
    @job_argument
    @settings_option
    @wraps(command)
    def run(job: Job, settings: Settings, **options: Any) -> None:
        with closing(open_store(job, settings, write=True)) as store:
            said = command(store, **options)
            click.echo(printable(f"{said} {controls.when(job, store)}"))

    return run


_what = click.argument("what", metavar="HOST")
_pattern = click.option("--pattern", is_flag=True, help="HOST is a regular expression for URLs.")


@_control
def pause(store: Store) -> str:
    """Have every worker wait, and make no more requests."""
    return controls.pause(store, paused=True)


@_control
def resume(store: Store) -> str:
    """Have paused workers go on."""
    return controls.pause(store, paused=False)


@_control
@click.argument("seeds", nargs=-1, required=True)
def add(store: Store, seeds: tuple[str, ...]) -> str:
    """Add SEEDS (URLs or files of them), each with a scope of the crawl's kind."""
    found = read_seeds("\n".join(seeds))
    for problem in found.problems:
        click.echo(f"warning: {printable(problem)}", err=True)
    return controls.add(store, found, trusted=True)


@_control
@_what
@_pattern
def block(store: Store, what: str, pattern: bool) -> str:
    """Fetch no more from a host and its subdomains. Its URLs are kept."""
    return controls.block(store, what, is_pattern=pattern, blocked=True)


@_control
@_what
@_pattern
def unblock(store: Store, what: str, pattern: bool) -> str:
    """Lift a block, and queue what it had refused."""
    return controls.block(store, what, is_pattern=pattern, blocked=False)


@_control
@click.argument("host")
@click.argument("seconds")
def delay(store: Store, host: str, seconds: str) -> str:
    """Set a host's delay. `none` gives it the crawl's own again."""
    return controls.delay(store, host, seconds)


COMMANDS = (pause, resume, add, block, unblock, delay)
