"""`webcrawl report JOB changes` and `webcrawl report JOB freshness`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

import click

from webcrawl.cli.parameters import time_option
from webcrawl.cli.query import Query, querying
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Change
from webcrawl.core.terminal import counted
from webcrawl.options.tuning import Tuning, with_one_aim
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.catalogue import Row
from webcrawl.repository.stores import open_store
from webcrawl.results.reports.changes import changes as find_changes
from webcrawl.results.reports.freshness import prospects, take_stock
from webcrawl.results.tables import Section


@click.command()
@time_option("--since", "Such as 2026-03-01 or 7d.  [default: the start of the latest run]")
@click.option("--diff", is_flag=True, help="With the lines of text that have changed.")
@querying
def changes(query: Query, since: str | None, diff: bool) -> None:
    """The pages that are new, changed or gone."""
    counts = Counter(dict.fromkeys((Change.NEW, Change.CHANGED, Change.GONE), 0))

    def counting(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            counts[row["change"]] += 1
            yield row

    rows = counting(find_changes(query.catalogue, since, with_diffs=diff))
    columns = ("change", "fetched_at", "status", "outcome", "url", "title")
    query.write(Section(columns, rows, block="diff" if diff else ""))
    period = f"Since {since[:19]}Z" if since else f"In run {query.catalogue.latest_run()[0]}"
    query.say(f"{period}: {', '.join(f'{n:,} {change}' for change, n in counts.items())}.")
    if unknown := query.catalogue.findings(query.catalogue.latest_run()[0]).get("unknown"):
        query.say(f"warning: {counted(unknown, 'revisit')} of the latest run had no verdict.")
    if query.catalogue.progress()[1] not in ("complete", "merged"):
        query.say("warning: the latest run is incomplete, so more may have changed.")


@click.command()
@click.option(
    "--target",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    show_default=True,
    help="The share of the pages that should be up to date.",
)
@querying
def freshness(query: Query, target: float) -> None:
    """Expected freshness and age, and the budget that a target would take."""
    job = query.job
    if math.isnan(target):
        raise UserError("--target needs a number between 0 and 1.")
    tuning = Tuning.from_settings(job.manifest().in_force | with_one_aim(query.settings))
    tuning.check_intervals()
    with closing(open_store(job, query.settings)) as store:
        stock = take_stock(store, Policy.of(tuning), query.meter)
    if not stock.pages:
        raise UserError(f"The job {job.path} has no live pages that a refresh would revisit.")
    rows = list(prospects(stock, tuning, target))
    query.write(Section(list(rows[0]), rows))
    query.say(f"{counted(stock.pages, 'live page')}, of which {stock.due:,} are due.")
    if guessed := stock.pages - stock.revisited:
        query.say(f"The rates of {guessed:,} are guesses, until a revisit has a verdict.")
    if rows[-1]["freshness"] < target:
        query.say(f"A freshness of {target:g} is out of reach: lower WEBCRAWL_MIN_INTERVAL.")
    else:
        setting = f"WEBCRAWL_REFRESH_BUDGET={rows[-1]['fetches_a_day']}"
        query.say(f"For a freshness of {target:g}, refresh with -s {setting}")
