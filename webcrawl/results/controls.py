"""The controls of a crawl, as the command and the dashboard offer them.

Each function checks what the operator typed, changes the frontier, and says what it has done. The
docstrings of `pause`, `resume`, `block`, `unblock` and `delay` are the help of their commands.
"""

import re
from itertools import islice
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.core.terminal import counted
from webcrawl.core.times import DAY
from webcrawl.frontier import controls, roster
from webcrawl.frontier.contract import Done, Store
from webcrawl.frontier.controls import Controls
from webcrawl.options import values
from webcrawl.policy.entry import Entry
from webcrawl.repository.controls import keep_controls
from webcrawl.results.commands import Commands
from webcrawl.results.query import Query
from webcrawl.results.status import read_status
from webcrawl.urls.resolve import host_of, resolve_site, target_of, without_www
from webcrawl.urls.seeds import Seeds

_MOST_SEARCHED = 100_000  # A pattern is tried on this many queued URLs, to count what it blocks.
_HOST_NAME = re.compile(r"[\w-]+(\.[\w-]+)*\.?|\[[0-9a-f:.]+\]")


def pause(store: Store) -> str:
    """Have every worker wait, and make no more requests."""
    controls.pause(store, True)
    return f"The crawl is paused, with {counted(store.tally().queued, 'URL')} queued."


def resume(store: Store) -> str:
    """Have paused workers go on."""
    if not Controls.of(store).paused:
        return "The crawl is not paused by its controls."
    controls.pause(store, False)
    return f"The crawl is no longer paused, and has {counted(store.tally().queued, 'URL')} queued."


def add(store: Store, seeds: Seeds, *, trusted: bool) -> str:
    if seeds.credentials:
        raise UserError("A seed that is added cannot hold a password. Use WEBCRAWL_CREDENTIALS.")
    if not (urls := list(dict.fromkeys(seeds.urls))):
        raise UserError("No seed was given. One looks like https://example.org/.")
    controls.add_seeds(store, urls, trusted=trusted)
    said, now = f"Added {counted(len(urls), 'seed')}.", Controls.of(store)
    entries = [Done(entry.id, entry.host) for entry in map(Entry.of, urls)]
    if known := len(urls) - len(store.unknown(entries)):
        said += f" The crawl has met {known:,} already, and fetches no URL twice."
    if blocked := sum(now.block_on(url) is not None for url in urls):
        said += f" A block holds {blocked:,} back."
    return said


def block(store: Store, what: str, is_pattern: bool) -> str:
    """Fetch no more from a host and its subdomains. Its URLs are kept."""
    what = parsed(what.strip(), values.pattern if is_pattern else _host)
    controls.block(store, what, is_pattern=is_pattern, blocked=True)
    if is_pattern:
        urls = [Entry.decode(payload).url for payload in islice(store.pending(), _MOST_SEARCHED)]
        count = sum(re.search(what, url) is not None for url in urls)
        among = f"the {'first ' * (len(urls) == _MOST_SEARCHED)}{counted(len(urls), 'queued URL')}"
        return f"The pattern {what} is blocked, which holds back {count:,} of {among}."
    covers = Controls(hosts=(what,)).block_at
    if not (queues := [host.queued for host in store.hosts() if covers(host.name)]):
        return f"{what} is blocked, but that holds back 0 URLs: the crawl has met no such host."
    held = counted(sum(queues), "queued URL")
    return f"{what} is blocked, with its subdomains and at any port, which holds back {held}."


def unblock(store: Store, what: str, is_pattern: bool) -> str:
    """Lift a block, and queue what it had refused."""
    now, what = Controls.of(store), what.strip()
    blocks = now.patterns if is_pattern else now.hosts
    what = what if what in blocks else parsed(what, values.pattern if is_pattern else _host)
    if what not in blocks:
        raise UserError(f"{what} is not blocked. `webcrawl status` lists what is.")
    controls.block(store, what, is_pattern=is_pattern, blocked=False)
    left, refused = Controls.of(store), (p for p in store.parked() if p.reason == Reason.BLOCKED)
    count = sum(not left.block_on(Entry.decode(one.payload).url) for one in refused)
    return f"{what} is no longer blocked, which frees {counted(count, 'URL')} that it had refused."


def delay(store: Store, host: str, seconds: str) -> str:
    """Set a host's delay. `none` gives it the crawl's own again."""
    host = parsed(host.strip(), _host)
    wait = None if seconds.strip().lower() in ("", "none") else parsed(seconds, _delay)
    controls.set_delay(store, host, wait)
    queues = list(filter(None, map(store.host, [bare := without_www(host), f"www.{bare}"])))
    said = f"{host} has {'the usual delay' if wait is None else f'a delay of {wait:g} s'}"
    if not queues:
        return f"{said}, though the crawl has not met that host."
    return f"{said}, for {counted(sum(queue.queued for queue in queues), 'queued URL')}."


def concluded(query: Query, said: str) -> str:
    """Keep the job's copy of the controls, and add to `said` when the change takes effect."""
    job, store = query.job, query.store
    keep_controls(job, store)
    if job.is_running() or roster.running(store):
        return f"{said} Workers follow within seconds."
    if Controls.of(store).paused:
        return f"{said} No worker is running, and one that starts will wait."
    status = read_status(job, query.catalogue, store, running=False, warnings=())
    return f"{said} No worker is running. To start one: {status.resumed_by(Commands(job))}"


def parsed(text: str, parse: values.Parser) -> Any:
    try:
        if not text:
            raise ValueError("It is empty.")
        return parse(text)
    except ValueError as error:
        raise UserError(f"{text!r} cannot be used. {error}") from None


def _host(text: str) -> str:
    """Parse one whole host. A URL parser would ignore a path, and take 123 for an address."""
    url = None if text.startswith("/") else resolve_site(text.lstrip("*."))
    if text.startswith("/") or (url and target_of(url) != "/"):
        raise ValueError(
            "It has a path. Name a whole host, such as example.org, or block a part of one by a "
            "pattern."
        )
    name = host_of(url) if url else ""
    if not _HOST_NAME.fullmatch(name) or (name.replace(".", "").isdigit() and name not in text):
        raise ValueError("Name one host, such as example.org.")
    return name


def _delay(text: str) -> float:
    if (seconds := values.seconds(text)) > DAY:
        raise ValueError("A delay may be a day at most. To stop asking a host, block it.")
    return seconds
