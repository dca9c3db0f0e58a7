"""`webcrawl audit`."""

import sys
from pathlib import Path
from typing import Any

import click

from webcrawl.cli.parameters import Settings, job_argument, output_option, settings_option
from webcrawl.options import values
from webcrawl.repository.job import Job
from webcrawl.results.audit.checks import Check, Severity
from webcrawl.results.option_types import checked
from webcrawl.results.query import Query

_BY_ENDING = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html", ".xml": "junit"}


@click.command()
@job_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", *dict.fromkeys(_BY_ENDING.values())]),
    help="[default: table, or as PATH ends]",
)
@output_option
@click.option(
    "--fail-on",
    type=click.Choice([severity.value for severity in Severity]),
    help="Exit with 1 for a finding this bad, and else with 3 if the crawl is incomplete.",
)
@click.option(
    "--check",
    "checks",
    type=checked(values.one_of(list(Check))),
    multiple=True,
    metavar="NAME",
    help="Show only this check, with all of its rows. May be repeated.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="RULE",
    help="Leave out a check, a URL or a regex, or a check at one of those. May be repeated.",
)
@click.option("--ignore-file", type=Path, help="A file with one such rule on each line.")
@click.option("--baseline", type=Path, help="An earlier audit in JSON. Its findings are left out.")
@settings_option
def audit(
    job: Job, form: str | None, output: Path | None, settings: Settings, **options: Any
) -> None:
    """Say what is wrong with a crawled site, worst first. It makes no request."""
    from webcrawl.results.audit import run  # Its parsers are slow to import.

    form = form or _BY_ENDING.get(output.suffix.lower() if output else "", "table")
    sys.exit(run.audit(Query(job, settings, form, output), **options))
