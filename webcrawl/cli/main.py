"""The `webcrawl` command."""

import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import click

from webcrawl import __version__
from webcrawl.cli import audit, controls, exporting, maintenance, reading, reports
from webcrawl.cli.launch import launch
from webcrawl.cli.parameters import Settings, job_argument, settings_option
from webcrawl.core.errors import UserError
from webcrawl.core.files import unused_path
from webcrawl.core.terminal import printable, report_error, table
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.options.arguments import OPTIONS, parse_options
from webcrawl.options.crawl_file import CrawlFile, read_crawl_file
from webcrawl.options.tuning import Tuning
from webcrawl.repository.job import Job
from webcrawl.results.commands import Commands
from webcrawl.results.explain import Explanation
from webcrawl.results.option_types import whole_url
from webcrawl.results.output import as_json
from webcrawl.results.query import Query, open_source
from webcrawl.results.summary import as_object, summary
from webcrawl.urls.seeds import read_seeds


def _crawl_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, option in reversed(OPTIONS.items()):
        about = option.metadata["about"]
        if option.default not in (None, (), "", False, "off"):
            about += f"  [default: {option.default}]"
        flag = f"--{name.replace('_', '-')}"
        if isinstance(option.default, bool):
            command = click.option(f"{flag}/--no-{flag[2:]}", default=None, help=about)(command)
        else:
            command = click.option(flag, metavar="VALUE", help=about)(command)
    return command


_job_option = click.option("--job", type=Path, metavar="DIR", help="The job directory.")


_COMMANDS = [exporting.export, reading.search, reading.show, reports.rank, reports.report]
_COMMANDS += [audit.audit, *maintenance.COMMANDS, *controls.COMMANDS]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="webcrawl")
def cli() -> None:
    """A polite web crawler that never loses a page. To try it: webcrawl demo"""


@cli.command()
@click.argument("seeds", nargs=-1)
@_job_option
@click.option("--config", type=Path, metavar="FILE", help="A crawl file, in TOML.")
@click.option("--fresh", is_flag=True, help="Set an old job in that directory aside first.")
@_crawl_options
@settings_option
def crawl(
    seeds: tuple[str, ...], job: Path | None, fresh: bool, settings: Settings, **options: object
) -> None:
    """Crawl from SEEDS (URLs or files of them), or resume a job."""
    arguments = {name: str(value) for name, value in options.items() if value is not None}
    if job:
        settings["JOBDIR"] = str(job)
    if fresh:
        _set_aside(settings.get("JOBDIR"), seeds, dict(arguments))
    launch({"seeds": "\n".join(seeds)} | arguments, settings)


def _set_aside(directory: str | None, seeds: tuple[str, ...], arguments: dict[str, str]) -> None:
    """Move the old job away, once the input for the new one is known to be good."""
    config = arguments.pop("config", None)
    file = read_crawl_file(Path(config).expanduser()) if config else CrawlFile()
    if not (job := Job(Path(directory or file.job or ""))).exists():
        return
    if not (read_seeds("\n".join([*seeds, *file.seeds])).urls or file.sites):
        raise UserError("--fresh starts a new job, so it needs seeds.")
    old, options = job.manifest(), file.options | parse_options(arguments)
    if options.get("crawl_id") == old.crawl_id and old.redis_url:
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
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
@settings_option
def status(job: Job, format_: str, settings: Settings) -> None:
    """Show a job's progress and its warnings."""
    found, commands = Query(job, settings).status(), Commands(job)
    click.echo(
        as_json(as_object(found, commands)) if format_ == "json" else summary(found, commands)
    )


@cli.command()
@job_argument
@click.argument("url")
@settings_option
def explain(job: Job, url: str, settings: Settings) -> None:
    """Tell what happened to one URL, and why."""
    address, query = whole_url(url), Query(job, settings)
    found = Explanation(address, query.catalogue, query.frontier())
    click.echo("\n".join([printable(address), *table(found.details(Commands(job)))]))
    if found.state is None and not found.visits:
        query.note_other_workers()
        sys.exit(1)


@cli.command()
@job_argument
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 for any."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--token", envvar="WEBCRAWL_TOKEN", show_envvar=True, help="Needed beyond loopback.")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A name that it goes by."
)
@settings_option
def serve(
    job: Job, port: int, host: str, token: str | None, names: tuple[str, ...], settings: Settings
) -> None:
    """Serve a dashboard and a search page for a job."""
    from webcrawl.dashboard import server
    from webcrawl.dashboard.safety import AccessControl, is_loopback

    if not (token or is_loopback(host := host.strip("[]"))):
        raise UserError(
            f"On {host}, others could control the crawl. Give a token in WEBCRAWL_TOKEN or --token."
        )
    Tuning.from_settings(settings)
    Query(job).catalogue.close()
    app = server.make_app(job, settings, AccessControl(token, [host, *names]))
    if job.upstream():
        threading.Thread(target=_follow, args=(job, settings, app.config), daemon=True).start()
    server.serve(app, host, port)


def _follow(job: Job, settings: Settings, config: dict[str, object]) -> None:
    """Keep a storage's mirror current, in no more than a fifth of the time."""
    while True:
        began, trouble = time.monotonic(), ""
        try:
            open_source(job.name, settings)
        except (UserError, sqlite3.OperationalError) as error:
            trouble = str(error)
        if trouble != config.get("STORAGE_TROUBLE", ""):
            news = f"warning: no new pages can be shown. {trouble}"
            click.echo(printable(news) if trouble else "The storage can be read again.", err=True)
        config["STORAGE_TROUBLE"] = trouble
        time.sleep(max(4 * (time.monotonic() - began), 2.0))


def main() -> None:
    try:
        cli(prog_name="webcrawl")
    except UserError as error:
        report_error(str(error))
        sys.exit(2)
    except PermissionError as error:
        report_error(f"{error.filename} cannot be used: permission denied.")
        sys.exit(2)
    except StoreUnavailableError as error:
        report_error(f"Redis is not answering: {error}. Try again when it is back.")
        sys.exit(1)
    except sqlite3.DatabaseError as error:
        report_error(f"The job could not be read: {error}. `webcrawl verify` tells more.")
        sys.exit(1)
