"""The list of hosts, and the page for one host."""

import heapq
import re
import time

from flask import Blueprint, abort, request

from webcrawl.core.errors import UserError
from webcrawl.dashboard.context import PageData, page, query, tasks
from webcrawl.dashboard.tables import paged
from webcrawl.dashboard.tasks import Result
from webcrawl.frontier.contract import HostQueue
from webcrawl.repository.catalogue import Row
from webcrawl.results.hosts import Hosts
from webcrawl.urls.resolve import host_of, resolve_site

routes = Blueprint("hosts", __name__)

_MOST = 2000


def all_hosts() -> Result:
    return tasks().result("hosts", time.time(), _largest, interval=1)


def held_hosts() -> Result:
    return tasks().result("held", time.time(), _held, interval=1)


def _held() -> list[HostQueue]:
    """Return the held hosts summed by reason, so that each reason has one entry."""
    sums: dict[str, HostQueue] = {}
    for host in query().store.held():
        before = sums[host.hold].queued if host.hold in sums else 0
        sums[host.hold] = host._replace(queued=before + host.queued)
    return list(sums.values())


def _largest() -> list[Row]:
    largest = heapq.nlargest(_MOST, query().store.hosts(), key=lambda one: one.queued + one.pages)
    return list(map(Hosts(query()).summary, largest))


@page(routes, "/hosts", "hosts.html")
def hosts() -> PageData:
    found, typed = all_hosts(), request.args.get("q", "").strip()
    wanted = _name_in(typed)
    if found.error:
        raise UserError(found.error)
    rows = [row for row in found.value or () if wanted in row["host"]]
    if wanted and not rows and (state := query().store.host(wanted)):
        rows = [Hosts(query()).summary(state)]
    is_cut = len(found.value or ()) == _MOST
    data = {"pending": found.is_pending, "made_at": found.made_at, "q": typed, "is_cut": is_cut}
    return data | paged(rows, "-queued")


@page(routes, "/hosts/<name>", "host.html")
def host(name: str) -> PageData:
    found = Hosts(query()).detail(_name_in(name))
    return found or abort(404, f"The crawl has never queued a URL of {name}.")


def _name_in(text: str) -> str:
    """Return the host of a URL, of a name with a port or of one in any script, or else the text."""
    url = resolve_site(text) if re.search(r"[:/]|[^ -~]", text) else None
    return host_of(url) if url else text.lower()
