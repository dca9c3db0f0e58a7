"""The commands that check, join and mend jobs. Each imports its code only when it runs."""

import sys
from pathlib import Path

import click

from webcrawl.cli.parameters import (
    Settings,
    directory_argument,
    distinct_jobs,
    job_argument,
    jobs_argument,
    settings_option,
)
from webcrawl.core.terminal import counted, printable
from webcrawl.repository.job import Job
from webcrawl.results.commands import Commands
from webcrawl.results.query import Query, open_source, storage_at

_PROBLEMS_SHOWN = 20


@click.command()
@jobs_argument
@settings_option
def verify(jobs: list[Job], settings: Settings) -> None:
    """Check the catalogue, the archive and the frontier of a job, or of a fleet's JOBS."""
    from webcrawl.repository.maintenance.verify import verify as check

    found = check(jobs, settings)
    for problem in found.problems[:_PROBLEMS_SHOWN]:
        click.echo(printable(problem))
    for part in found.unchecked:
        click.echo(f"Not checked: {printable(part)}.")
    if found.problems:
        click.echo(f"Damaged: {counted(len(found.problems), 'problem')}.")
        sys.exit(1)
    click.echo(f"Sound: {counted(found.visits, 'visit')} checked.")


@click.command()
@click.argument("jobs", nargs=-1, required=True)
@click.option("--into", type=Path, metavar="DIR", required=True, help="The merged job.")
@settings_option
def merge(jobs: tuple[str, ...], into: Path, settings: Settings) -> None:
    """Join a fleet's pages into one job. JOBS are the workers' directories, or their storage."""
    from webcrawl.repository.maintenance.merge import merge as merge_directories
    from webcrawl.repository.maintenance.merge_storage import merge_storage

    target, storage = Job(into), storage_at(jobs[0], settings) if len(jobs) == 1 else None
    if storage:
        merged = merge_storage(storage, target)
    else:
        merged = merge_directories(distinct_jobs(jobs), target)
    visits, workers = counted(merged.visits, "new visit"), counted(merged.workers, "worker")
    click.echo(f"Merged {visits} from {workers} into {into}.")
    for member in merged.left_out:
        click.echo(f"warning: the worker in {printable(member.place)} was left out.", err=True)
    if storage and (queued := merged.left.queued) != 0:
        left = counted(queued, "URL") if queued else "an unknown number of URLs"
        click.echo(f"warning: the crawl is incomplete, with {left} to go.", err=True)
    elif merged.left.is_refreshing:
        click.echo("warning: a refresh is unfinished, so some pages may be out of date.", err=True)
    click.echo(f"Next: {Commands(target).on_job('status')}")


@click.command()
@click.argument("jobs", nargs=-1, required=True)
@click.option("--force", is_flag=True, help="Replace a crawl that Redis still holds.")
@settings_option
def rebuild(jobs: tuple[str, ...], force: bool, settings: Settings) -> None:
    """Make a lost catalogue anew from the archive, and the frontier from all JOBS or a storage."""
    from webcrawl.repository.maintenance.rebuild import rebuild_from_mirror
    from webcrawl.worker.recovery.repair import Repair, repair

    if len(jobs) == 1 and storage_at(jobs[0], settings):
        done = Repair(0, rebuild_from_mirror(open_source(jobs[0], settings), settings, force=force))
    else:
        done = repair(distinct_jobs(jobs), settings, force=force)
    visits, tally, obstacle = done
    if visits:
        click.echo(f"Read {counted(visits, 'visit')} back from the archive.")
    if tally:
        pages = counted(tally.pages, "page")
        click.echo(f"Rebuilt the frontier: {pages} done, {tally.queued:,} queued.")
    else:
        click.echo(printable(f"warning: the frontier stays as it is. {obstacle}"), err=True)
    click.echo(f"Next: {Commands(open_source(jobs[0], settings)).resume()}")


@click.command()
@job_argument
@click.option("--force", is_flag=True, help="Even if URLs are still queued.")
@settings_option
def forget(job: Job, force: bool, settings: Settings) -> None:
    """Delete a finished crawl's keys from Redis. The job directories stay."""
    from webcrawl.repository.maintenance.rebuild import forget as delete

    count = delete(job, settings, force=force)
    click.echo(f"Deleted {counted(count, 'key')} of the crawl {job.manifest().crawl_id}.")


@click.command()
@directory_argument
@click.option("--config", type=Path, metavar="FILE", help="A crawl file with `content` or `drop`.")
@click.option("--keep-repeats", is_flag=True, help="Keep the lines that most pages of a site have.")
def reread(job: Job, config: Path | None, keep_repeats: bool) -> None:
    """Extract the text, Markdown and metadata of the archived pages again, with no request."""
    from webcrawl.worker.recovery.rereading import reread as read_archive

    query = Query(job)
    read, changed, unread = read_archive(job, config, query.meter, keeps_repeats=keep_repeats)
    query.meter.clear()
    click.echo(f"Read {counted(read, 'version')} of pages again. {changed:,} have another text.")
    if unread:
        query.say(f"warning: {unread:,} could not be read, and keep their text.")


COMMANDS = (verify, merge, rebuild, reread, forget)
