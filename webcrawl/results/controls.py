"""The controls of a crawl, as the command and the dashboard offer them.

Each function checks what the operator typed, changes the frontier, and says what it has done. The
docstrings of `pause`, `resume`, `block`, `unblock` and `delay` are the help of their commands.
"""

from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.terminal import counted
from webcrawl.frontier import controls, roster
from webcrawl.frontier.contract import Store
from webcrawl.frontier.controls import Controls
from webcrawl.options import values
from webcrawl.repository.job import Job
from webcrawl.results.commands import Commands
from webcrawl.urls.resolve import without_www
from webcrawl.urls.seeds import Seeds


def pause(store: Store) -> str:
    """Have every worker wait, and make no more requests."""
    controls.pause(store, True)
    return "The crawl is paused."


def resume(store: Store) -> str:
    """Have paused workers go on."""
    controls.pause(store, False)
    return "The crawl is no longer paused."


def add(store: Store, seeds: Seeds, *, trusted: bool) -> str:
    if seeds.credentials:
        raise UserError("A seed that is added cannot hold a password. Use WEBCRAWL_CREDENTIALS.")
    if not seeds.urls:
        raise UserError("No seed was given. One looks like https://example.org/.")
    controls.add_seeds(store, seeds.urls, trusted=trusted)
    return f"Added {counted(len(seeds.urls), 'seed')}."


def block(store: Store, what: str, is_pattern: bool) -> str:
    """Fetch no more from a host and its subdomains. Its URLs are kept."""
    what = parsed(what.strip(), values.pattern if is_pattern else values.host)
    controls.block(store, what, is_pattern=is_pattern, blocked=True)
    return f"{what} is blocked."


def unblock(store: Store, what: str, is_pattern: bool) -> str:
    """Lift a block, and queue what it had refused."""
    what = parsed(what.strip(), values.pattern if is_pattern else values.host)
    now = Controls.of(store)
    if what not in (now.patterns if is_pattern else now.hosts):
        raise UserError(f"{what} is not blocked. `webcrawl status` lists what is.")
    controls.block(store, what, is_pattern=is_pattern, blocked=False)
    return f"{what} is no longer blocked."


def delay(store: Store, host: str, seconds: str) -> str:
    """Set a host's delay. `none` gives it the crawl's own again."""
    host = parsed(host.strip(), values.host)
    wait = None if seconds.strip().lower() in ("", "none") else parsed(seconds, values.seconds)
    controls.set_delay(store, host, wait)
    is_known = any(store.host(name) for name in (host, f"www.{host}", without_www(host)))
    said = f"{host} has {'the usual delay' if wait is None else f'a delay of {wait:g} s'}"
    return f"{said}{'' if is_known else ', though the crawl has not met that host'}."


def when(job: Job, store: Store) -> str:
    """Return a sentence on when a change of the controls takes effect."""
    if job.is_running() or roster.running(store):
        return "Workers follow within seconds."
    if Controls.of(store).paused:
        return "No worker is running, and one that starts will wait."
    return f"No worker is running. To start one: {Commands(job).resume()}"


def parsed(text: str, parse: values.Parser) -> Any:
    try:
        if not text:
            raise ValueError("It is empty.")
        return parse(text)
    except ValueError as error:
        raise UserError(f"{text!r} cannot be used. {error}") from None
