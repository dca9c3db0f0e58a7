"""The page of controls, and the routes that change them."""

import secrets

from flask import Blueprint, abort, flash, g, jsonify, redirect, request, session
from flask.typing import ResponseReturnValue

from webcrawl.core.containers import Recent
from webcrawl.core.errors import UserError
from webcrawl.dashboard.context import PageData, page, query, tasks, wants_json
from webcrawl.frontier.contract import Store
from webcrawl.frontier.controls import Controls
from webcrawl.results import controls
from webcrawl.results.query import Query
from webcrawl.urls.seeds import Seeds, without_passwords, words_in

routes = Blueprint("controls", __name__)

_SHOWN = ("paused", "hosts", "patterns", "delays", "waiting_seeds")
# This holds each visitor's rejected form until the next page shows it. A cookie would be too small.
_rejected: Recent[str, dict[str, dict[str, str]]] = Recent(20)


@routes.app_template_global()
def typed(action: str, field: str) -> str:
    """Return what the visitor had typed into a field of the form that was just rejected."""
    if "rejected" not in g:
        is_live = "X-Live" in request.headers
        g.rejected = {} if is_live else _rejected.pop(session.get("visitor", ""), {})
    return str(g.rejected.get(action, {}).get(field, ""))


@page(routes, "/controls", "controls.html")
def show_controls() -> PageData:
    now = Controls.of(query().store)
    return {name: getattr(now, name) for name in _SHOWN}


@routes.post("/controls/<action>")
@routes.post("/api/controls/<action>")
def act(action: str) -> ResponseReturnValue:
    given = request.get_json(silent=True) if request.is_json else request.form.to_dict()
    if not isinstance(given, dict):
        abort(400, "The body must be a JSON object, such as {}.")
    fields = {name: _text(value) for name, value in given.items()}
    g.query = Query.for_writing(tasks().job, tasks().settings)
    try:
        said = controls.concluded(query(), _carry_out(query().store, action, fields))
    except UserError as error:
        if wants_json():
            abort(400, str(error))
        flash(str(error)[:500], "problem")
        _rejected[session.setdefault("visitor", secrets.token_hex(8))] = {action: fields}
    else:
        if wants_json():
            return jsonify(message=said)
        flash(said[:500], "done")
    return redirect(_way_back() + "#pause" * (action in ("pause", "resume")), 303)


def _carry_out(store: Store, action: str, fields: dict[str, str]) -> str:
    match action:
        case "pause" | "resume":
            return controls.pause(store) if action == "pause" else controls.resume(store)
        case "add":
            return _add(store, fields.get("seeds", ""), trusted="found" not in fields)
        case "block" | "unblock":
            if not (what := fields.get("pattern") or fields.get("host")):
                raise UserError("Give a `host` or a `pattern`.")
            change = controls.block if action == "block" else controls.unblock
            return change(store, what, is_pattern=bool(fields.get("pattern")))
        case "delay" if "seconds" not in fields:
            raise UserError("`seconds` is missing. Give a number, or null for the usual delay.")
        case "delay":
            return controls.delay(store, fields.get("host", ""), fields.get("seconds", ""))
    return abort(404, f"There is no control called {action}.")


def _add(store: Store, text: str, *, trusted: bool) -> str:
    """Add the URLs in a text as seeds. Unlike the command, never read a line as a file's name."""
    seeds = Seeds()
    others: list[str] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        words = list(words_in(line))
        left = [word for word in words if not seeds.add(word)]
        others += [line] if left == words else left
    remark = f"Left out, as no URL: {', '.join(map(repr, map(without_passwords, others)))}."
    if others and not seeds.urls:
        raise UserError(remark)
    return controls.add(store, seeds, trusted=trusted) + f" {remark}" * bool(others)


def _text(value: object) -> str:
    if value is None:
        return ""
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.encode(errors="replace").decode()


def _way_back() -> str:
    here = request.referrer or ""
    return here if here.startswith(request.host_url) else "/controls"
