"""The list of hosts, and the page for one host."""

import heapq
import re
import time
from contextlib import closing
from functools import partial

from flask import Blueprint, abort, request

from webcrawl.core.errors import UserError
from webcrawl.dashboard.context import PageData, Served, catalogue, page, served, store
from webcrawl.dashboard.tables import paged
from webcrawl.dashboard.tasks import Result
from webcrawl.frontier.contract import HostQueue
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.stores import open_store
from webcrawl.results.hosts import Hosts

routes = Blueprint("hosts", __name__)

_MOST = 2000


def all_hosts() -> Result:
    return served().tasks.result("hosts", time.time(), partial(_largest, served()), interval=1)


def held_hosts() -> Result:
    return served().tasks.result("held", time.time(), partial(_held, served()), interval=1)


def _held(target: Served) -> list[HostQueue]:
    """Return the held hosts summed by reason, so that each reason has one entry."""
    sums: dict[str, HostQueue] = {}
    with closing(open_store(target.job, target.settings)) as frontier:
        for host in frontier.held():
            before = sums[host.hold].queued if host.hold in sums else 0
            sums[host.hold] = host._replace(queued=before + host.queued)
    return list(sums.values())


def _largest(target: Served) -> list[Row]:
    with (
        closing(open_store(target.job, target.settings)) as frontier,
        closing(Catalogue(target.job.catalogue_path)) as visits,
    ):
        largest = heapq.nlargest(_MOST, frontier.hosts(), key=lambda host: host.queued + host.pages)
        return list(map(Hosts(target.job.manifest(), visits, frontier).summary, largest))


@page(routes, "/hosts", "hosts.html")
def hosts() -> PageData:
    found, wanted = all_hosts(), request.args.get("q", "").strip().lower()
    if found.error:
        raise UserError(found.error)
    rows = [row for row in found.value or () if wanted in row["host"]]
    if wanted and not rows and (state := store().host(wanted)):
        rows = [Hosts(served().job.manifest(), catalogue(), store()).summary(state)]
    is_cut = len(found.value or ()) == _MOST
    data = {"pending": found.is_pending, "made_at": found.made_at, "q": wanted, "is_cut": is_cut}
    return data | paged(rows, "-queued")


@page(routes, "/hosts/<name>", "host.html")
def host(name: str) -> PageData:
    bare_name = re.sub(r":\d+$", "", name.lower())
    found = Hosts(served().job.manifest(), catalogue(), store()).detail(bare_name)
    return found or abort(404, f"The crawl has never queued a URL of {name}.")
