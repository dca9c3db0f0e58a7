"""The reports for an audit of a site. Each imports its work late, for the others' sake."""

import re
from collections import Counter
from pathlib import Path

import click

from webcrawl.cli.parameters import checked_by, frontier_of, url_of
from webcrawl.cli.query import Query, querying
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.core.terminal import counted
from webcrawl.core.text_files import decode_file
from webcrawl.options import values
from webcrawl.results.status import read_status
from webcrawl.results.tables import Section

_BROKEN, _INCOMPLETE = 1, 3  # exit statuses


@click.command()
@click.option(
    "--fail", is_flag=True, help="Exit with 1 if any is, and 3 if the crawl is incomplete."
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="REGEX",
    callback=checked_by(values.pattern),
    help="Leave out the URLs in which this is found. May be repeated.",
)
@click.option(
    "--ignore-file", type=Path, metavar="PATH", help="A file with one of those to a line."
)
@click.option("--fragments/--no-fragments", default=True, help="Look for missing #fragments too.")
@querying
def broken(
    query: Query, fail: bool, ignore: tuple[str, ...], ignore_file: Path | None, fragments: bool
) -> int:
    """Broken links, each with the pages that have it."""
    from webcrawl.results.reports.answers import Answers
    from webcrawl.results.reports.broken import broken_links, left_unchecked, why_incomplete

    job, catalogue = query.job, query.catalogue
    patterns = [
        re.compile(one) for one in (*ignore, *(_patterns(ignore_file) if ignore_file else ()))
    ]
    store = frontier_of(job, query.settings)
    status, answers = (
        read_status(job, catalogue, store, running=job.is_running()),
        Answers(catalogue),
    )
    found = list(broken_links(job, catalogue, answers, query.meter, fragments=fragments))
    rows = [row for row in found if not any(one.search(row["url"]) for one in patterns)]
    query.write(Section(("problem", "status", "url"), rows, block="linked_from"))

    ignored = f", and {len(found) - len(rows):,} ignored" if len(found) > len(rows) else ""
    cause = why_incomplete(status)
    query.say(f"{counted(len(rows), 'broken link')}{' so far' if cause else ''}{ignored}.")
    if answers.unverified:
        query.say(f"{counted(answers.unverified, 'outside link')} would not answer a crawler.")
    for rule, count, remedy in left_unchecked(status):
        query.say(f"{rule} kept {counted(count, 'URL')} from being fully checked: see {remedy}.")
    for option, what in (
        ("check_links", "Outside links"),
        ("assets", "Images, styles and scripts"),
    ):
        if not status.manifest.options.get(option):
            query.say(f"{what} were not checked: crawl with --{option.replace('_', '-')}.")
    if cause:
        query.say(f"warning: this is incomplete: {cause}.")
    return (_BROKEN if rows else _INCOMPLETE if cause else 0) if fail else 0


def _patterns(path: Path) -> list[str]:
    try:
        lines = enumerate(map(str.strip, decode_file(path.read_bytes()).splitlines()), 1)
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    patterns = []
    for number, line in lines:
        try:  # a comment has a space after its #, so that a fragment can be named
            patterns += [values.pattern(line)] if line and not re.match(r"#(\s|$)", line) else []
        except ValueError as error:
            raise UserError(f"{path}, line {number}, cannot be used. {error}") from None
    return patterns


@click.command()
@querying
def seeds(query: Query) -> None:
    """Each seed: ok, moved, dead, blocked or queued."""
    from webcrawl.results.reports import audit

    rows = list(audit.seeds(query.job.manifest().seeds, query.catalogue))
    query.write(Section(("state", "status", "reason", "url", "moved_to"), rows))
    states = Counter(row["state"] for row in rows).most_common()
    query.say(f"{counted(len(rows), 'seed')}: {', '.join(f'{n:,} {s}' for s, n in states)}.")


@click.command()
@querying
def redirects(query: Query) -> None:
    """Redirects with their chains: loops first, and then the longest."""
    from webcrawl.results.reports import audit

    rows = audit.redirects(query.catalogue)
    columns = ("hops", "loop", "status", "ends", "final_status", "url")
    query.write(Section(columns, rows, block="chain"))
    loops = sum(row["loop"] for row in rows)
    query.say(f"{counted(len(rows), 'redirect')}, of which {loops:,} never end.")


@click.command()
@click.option("--pair", nargs=2, metavar="URL URL", help="The passages that two pages share.")
@querying
def duplicates(query: Query, pair: tuple[str, str] | None) -> None:
    """Clusters of duplicates, with their similarity."""
    from webcrawl.results.reports.duplicates import clusters, passages

    if pair:
        rows, shares = passages(query.catalogue, list(map(url_of, pair)))
        query.write(Section(("words", "at", "at_other"), rows, block="passage"))
        parts = f"{shares[0]:.0%} of the first text and {shares[1]:.0%} of the second"
        query.say(f"{counted(len(rows), 'shared passage')}: {parts}.")
    else:
        columns = ("cluster_size", "similarity", "reason", "url", "duplicate_of")
        query.write(Section(columns, clusters(query.catalogue)))
        query.say(f"{counted(query.catalogue.outcomes().get('duplicate', 0), 'duplicate')}.")


@click.command()
@querying
def orphans(query: Query) -> None:
    """Pages that a sitemap lists, and no page links to."""
    from webcrawl.results.reports import audit

    rows = list(audit.orphans(query.catalogue, query.job.manifest().seeds))
    query.write(Section(("outcome", "status", "url", "sitemap"), rows))
    query.say(f"{counted(len(rows), 'orphan')}.")
    if query.catalogue.progress()[1] not in ("complete", "merged"):
        query.say("warning: the crawl is incomplete, so their links may be still to come.")


@click.command()
@click.option("--reason", callback=checked_by(values.one_of(list(Reason))), help="List its URLs.")
@querying
def refused(query: Query, reason: str | None) -> None:
    """Refused URLs by reason. A table counts them, and JSON and CSV list them."""
    from webcrawl.results.reports import audit

    if query.form == "table" and not reason:
        rows = audit.refusals_by_reason(query.catalogue)
        query.write(Section(("urls", "reason", "meaning", "example"), rows))
    else:
        rows = audit.refusals(query.catalogue, reason)
        query.write(Section(("reason", "url", "parent", "detail"), rows))
    query.say(f"{counted(query.catalogue.outcomes().get('refused', 0), 'page')} refused in all.")


@click.command()
@querying
def hosts(query: Query) -> None:
    """Each host's URLs by outcome, its bytes and its queue."""
    from webcrawl.results.reports import audit

    rows = audit.hosts(query.catalogue, frontier_of(query.job, query.settings))
    query.write(Section(list(rows[0]) if rows else ["host"], rows))
    query.say(f"{counted(len(rows), 'host')}.")


COMMANDS = (broken, seeds, redirects, duplicates, orphans, refused, hosts)
