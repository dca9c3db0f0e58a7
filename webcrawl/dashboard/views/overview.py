"""The overview, and its charts."""

import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from flask import Blueprint, Response, abort, current_app, request

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.core.terminal import counted, moment
from webcrawl.dashboard import charts, reporting
from webcrawl.dashboard.context import PageData, page, query, store_if_any, tasks
from webcrawl.dashboard.row_store import View
from webcrawl.dashboard.views.hosts import held_hosts
from webcrawl.dashboard.views.pace import Pace
from webcrawl.repository.catalogue import Row
from webcrawl.results.commands import Commands
from webcrawl.results.status import BUDGETS, Status, read_status
from webcrawl.results.summary import headline
from webcrawl.results.warnings.model import CrawlWarning

routes = Blueprint("overview", __name__)

_UNITS = {"pages": "", "bytes": "B"}
_ENDINGS = {"shutdown": "paused", None: "interrupted"} | dict.fromkeys(
    (*BUDGETS, "error"), "stopped"
)
_MANY_HOSTS = 2000
_MANY_PAGES = 20_000


def current_status() -> Status:
    job, store = query().job, store_if_any()
    tally, catalogue = store and store.tally(), query().catalogue
    held = held_hosts().value or () if tally and tally.hosts > _MANY_HOSTS else None
    warnings = None
    if tally and (tally.pages > _MANY_PAGES or held is not None):
        warnings = tasks().result("warnings", time.time(), _warnings, interval=1).value or ()
    running = job.is_running()
    return read_status(job, catalogue, store, running=running, held=held, warnings=warnings)


def _warnings() -> list[CrawlWarning]:
    return query().status().warnings


@page(routes, "/", "overview.html")
def overview() -> PageData:
    status, timeline = current_status(), _timeline()
    outcomes, (scored, on_topic) = status.outcomes, status.catalogue.harvest()
    kept = outcomes.get(Outcome.STORED, 0) + outcomes.get(Outcome.DUPLICATE, 0)
    commands, pace = Commands(status.job, status.manifest), Pace(status)
    needs_start = status.state != "complete" and not status.is_at_work
    return {
        "job": Path(status.job.name).resolve().name,
        "state": status.state,
        "badge": _badge(status),
        "headline": headline(status),
        "why": list(_why(status, pace)),
        **pace.data(),
        "start_with": status.resumed_by(commands) if needs_start else None,
        "warnings": [warning.shown(commands) for warning in status.warnings],
        "pages": status.tally.pages if status.tally else query().catalogue.pages_fetched(),
        "bytes": status.tally.size if status.tally else timeline[-1]["bytes"] if timeline else 0,
        "archive_bytes": status.catalogue.archive_size(),
        "seconds": status.working_seconds,
        "queued": status.queued if status.tally else None,
        "hosts": status.tally.hosts if status.tally else None,
        "outcomes": {outcome: outcomes[outcome] for outcome in Outcome if outcome in outcomes},
        "refusals": dict(sorted(status.refusals.items(), key=lambda pair: -pair[1])),
        "duplicate_share": outcomes.get(Outcome.DUPLICATE, 0) / kept if kept else None,
        "harvest_rate": on_topic / scored if scored else None,
        "freshness": _freshness(status),
        "run": {**status.run._asdict(), "found": status.findings} if status.run.started else None,
        "paused": status.controls.paused,
        "workers": [
            {"place": member.place, "state": state, "pages": member.pages}
            for member, state in status.workers
        ],
        "timeline": timeline,
    }


def _badge(status: Status) -> str:
    """Return the state in the headline's own word."""
    if status.state == "complete" and status.warnings:
        return "finished"
    if status.state == "stopped":
        return _ENDINGS.get(status.ending, "incomplete")
    return status.state


def _why(status: Status, pace: Pace) -> Iterator[str]:
    """Yield sentences on what the crawl is waiting for, or on what bounds its speed."""
    if trouble := current_app.config.get("STORAGE_TROUBLE"):
        yield f"No new pages can be shown. {trouble}"
    if status.tally is None:
        yield "Redis is not answering, so any worker waits, and this shows the job directory alone."
        return
    for reason, count in status.waiting.items():
        yield f"{counted(count, 'URL')} must wait: {Reason(reason).meaning}."
    for member in (member for member, state in status.workers if state == "silent"):
        yield f"The worker in {member.place} has fallen silent. Others take over its URLs."
    if status.controls.paused or not status.is_at_work:
        return
    if held := status.held_back:
        yield f"The storage holds back {counted(len(held), 'worker')}: {held[0].trouble}."
    elif status.tally.active:
        yield from pace.sentences()
    elif status.run.is_continuous and status.next_due:
        yield f"Nothing is due. The next revisit is at {moment(status.next_due)}."
    else:
        yield "Nothing is queued, and the workers are waiting for more."


def _freshness(status: Status) -> float | None:
    is_known = status.run.started and status.tally
    if not (finished := is_known and reporting.latest("freshness").value):
        return None
    with finished.open() as store:
        return float(next(store.rows(View(), most=1))["freshness"])


def _timeline() -> list[Row]:
    """Return the running totals of pages and bytes over time, starting at zero."""
    steps, rows = query().catalogue.timeline(), list[Row]()
    if steps:
        rows.append({"time": f"{steps[0]['since'][:19]}Z", **dict.fromkeys(_UNITS, 0)})
    for step in steps:
        totals = {name: rows[-1][name] + step[name] for name in _UNITS}
        rows.append({"time": f"{step['until'][:19]}Z", **totals})
    return rows


@routes.get("/charts/<measure>.svg")
def chart(measure: str) -> Response:
    rows = tuple(tuple(row.items()) for row in _timeline())
    if measure not in _UNITS or not rows:
        abort(404)
    return Response(_drawn(measure, rows, charts.Look.of(request.args)), mimetype="image/svg+xml")


@lru_cache(maxsize=8)
def _drawn(
    measure: str, rows: tuple[tuple[tuple[str, object], ...], ...], look: charts.Look
) -> bytes:
    draw = charts.over_time(measure, _UNITS[measure])
    return charts.svg(
        draw, list(map(dict, rows)), dark=look.is_dark, size=(3.6 if look.is_narrow else 5.6, 2.3)
    )
