"""What `rank` and every report have in common."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webcrawl.cli.parameters import Settings, catalogue_of, note_other_workers, settings_option
from webcrawl.core.terminal import printable
from webcrawl.options.tuning import Tuning
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results import tables
from webcrawl.results.meter import Meter
from webcrawl.results.tables import Section

if TYPE_CHECKING:
    from webcrawl.results.link_graph import Graph


@dataclass
class Query:
    job: Job
    catalogue: Catalogue
    settings: Settings
    form: str
    output: Path | None
    meter: Meter

    def graph(self) -> "Graph":
        from webcrawl.results.link_graph import link_graph

        return link_graph(self.catalogue, self.meter)

    def write(self, *sections: Section, top: int | None = None) -> None:
        if self.output is None:
            self.meter.clear()
        tables.write(sections, self.form, self.output, top)

    def say(self, text: str) -> None:
        self.meter.clear()
        click.echo(printable(text), err=True)


def querying(command: Callable[..., int | None]) -> Callable[..., None]:
    """The options that all have. The job is a report's parent's argument.

    A command may return an exit status.
    """

    @click.option(
        "--format",
        "form",
        type=click.Choice(tables.FORMATS),
        help="[default: table, or as PATH ends]",
    )
    @click.option("-o", "--output", type=Path, metavar="PATH", help="[default: standard output]")
    @settings_option
    @wraps(command)
    def run(form: str | None, output: Path | None, settings: Settings, **options: Any) -> None:
        job = options.pop("job", None) or click.get_current_context().obj
        Tuning.from_settings(settings)
        ending = output.suffix.lower()[1:] if output else ""
        form = form or (ending if ending in tables.FORMATS else "table")
        query = Query(job, catalogue_of(job), settings, form, output, Meter())
        try:
            status = command(query, **options)
        finally:
            query.meter.clear()
        note_other_workers(job)
        if status:
            sys.exit(status)

    return run
