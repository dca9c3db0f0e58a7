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


def _command(control: Callable[..., str], *parameters: click.Parameter) -> click.Command:
    """Make a command of a function that changes a job's frontier and returns what it did."""

    @click.command()
    @job_argument
    @settings_option
    @wraps(control)
    def run(job: Job, settings: Settings, **options: Any) -> None:
        with closing(open_store(job, settings, write=True)) as store:
            click.echo(printable(f"{control(store, **options)} {controls.when(job, store)}"))

    run.params += parameters
    return run


def add(store: Store, seeds: tuple[str, ...]) -> str:
    """Add SEEDS (URLs or files of them), each with a scope of the crawl's kind."""
    found = read_seeds("\n".join(seeds))
    for problem in found.problems:
        click.echo(f"warning: {printable(problem)}", err=True)
    return controls.add(store, found, trusted=True)


_WHAT = click.Argument(["what"], metavar="HOST")
_PATTERN = click.Option(
    ["--pattern", "is_pattern"], is_flag=True, help="HOST is a regular expression for URLs."
)

COMMANDS = (
    _command(controls.pause),
    _command(controls.resume),
    _command(add, click.Argument(["seeds"], nargs=-1, required=True)),
    _command(controls.block, _WHAT, _PATTERN),
    _command(controls.unblock, _WHAT, _PATTERN),
    _command(controls.delay, click.Argument(["host"]), click.Argument(["seconds"])),
)
