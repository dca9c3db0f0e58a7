"""The hosts, and one of them."""

import heapq
import re
import time
from contextlib import closing
from functools import partial

from flask import Blueprint, abort, request

from webcrawl.core.errors import UserError
from webcrawl.dashboard.context import Facts, Site, catalogue, page, site, store
from webcrawl.dashboard.tables import paged
from webcrawl.dashboard.tasks import Result
from webcrawl.frontier.contract import HostQueue
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.stores import open_store
from webcrawl.results.hosts import Hosts

routes = Blueprint("hosts", __name__)

_MOST = 2000


def all_hosts() -> Result:
    return site().tasks.result("hosts", time.time(), partial(_survey, site()), rest=1)


def held_hosts() -> Result:
    return site().tasks.result("held", time.time(), partial(_held, site()), rest=1)


def _held(place: Site) -> list[HostQueue]:
    """As one host for each reason."""
    sums: dict[str, HostQueue] = {}
    with closing(open_store(place.job, place.settings)) as frontier:
        for host in frontier.held():
            before = sums[host.hold].queued if host.hold in sums else 0
            sums[host.hold] = host._replace(queued=before + host.queued)
    return list(sums.values())


def _survey(place: Site) -> list[Row]:
    with (
        closing(open_store(place.job, place.settings)) as frontier,
        closing(Catalogue(place.job.catalogue_path)) as visits,
    ):
        largest = heapq.nlargest(_MOST, frontier.hosts(), key=lambda host: host.queued + host.pages)
        return list(map(Hosts(place.job.manifest(), visits, frontier).summary, largest))


@page(routes, "/hosts", "hosts.html")
def hosts() -> Facts:
    found, wanted = all_hosts(), request.args.get("q", "").strip().lower()
    if found.error:
        raise UserError(found.error)
    rows = [row for row in found.value or () if wanted in row["host"]]
    if wanted and not rows and (state := store().host(wanted)):
        rows = [Hosts(site().job.manifest(), catalogue(), store()).summary(state)]
    is_cut = len(found.value or ()) == _MOST
    facts = {"pending": found.is_pending, "made_at": found.made_at, "q": wanted, "is_cut": is_cut}
    return facts | paged(rows, "-queued")


@page(routes, "/hosts/<name>", "host.html")
def host(name: str) -> Facts:
    found = Hosts(site().job.manifest(), catalogue(), store()).detail(
        re.sub(r":\d+$", "", name.lower())
    )
    return found or abort(404, f"The crawl has never queued a URL of {name}.")
