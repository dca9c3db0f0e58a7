"""Steering the crawl."""

from dataclasses import asdict

from flask import Blueprint, abort, flash, jsonify, redirect, request
from flask.typing import ResponseReturnValue

from webcrawl.cli import steering
from webcrawl.dashboard.context import Facts, page, site, store, wants_json
from webcrawl.errors import UserError
from webcrawl.frontier.controls import Controls
from webcrawl.urls.seeds import Seeds, without_passwords

routes = Blueprint("controls", __name__)


@page(routes, "/controls", "controls.html")
def controls() -> Facts:
    now = asdict(Controls.of(store()))
    return {name: now[name] for name in ("paused", "hosts", "patterns", "delays")} | {
        "waiting_seeds": list(now["seeds"])
    }


@routes.post("/controls/<action>")
@routes.post("/api/controls/<action>")
def act(action: str) -> ResponseReturnValue:
    given = request.get_json(silent=True) if request.is_json else request.form.to_dict()
    fields = (
        {name: _text(value) for name, value in given.items()} if isinstance(given, dict) else {}
    )
    try:
        said = f"{_carry_out(action, fields)} {steering.when(site().job, store())}"
    except UserError as error:
        if wants_json():
            raise
        flash(str(error)[:500], "problem")
    else:
        if wants_json():
            return jsonify(message=said)
        flash(said[:500], "done")
    return redirect(_way_back(), 303)


def _carry_out(action: str, fields: dict[str, str]) -> str:
    match action:
        case "pause" | "resume":
            return steering.pause(store(), paused=action == "pause")
        case "add":
            return steering.add(
                store(), _seeds(fields.get("seeds", "")), trusted="found" not in fields
            )
        case "block" | "unblock":
            what = fields.get("pattern") or fields.get("host", "")
            is_pattern = bool(fields.get("pattern"))
            return steering.block(store(), what, is_pattern=is_pattern, blocked=action == "block")
        case "delay":
            return steering.delay(store(), fields.get("host", ""), fields.get("seconds", ""))
    return abort(404, f"There is no control called {action}.")


def _seeds(text: str) -> Seeds:
    """Unlike the command, this never takes a word for the name of a file."""
    seeds = Seeds()
    for word in (word for word in text.split() if not seeds.add(word)):
        raise UserError(f"{without_passwords(word)!r} is not a URL, so none was added.")
    return seeds


def _text(value: object) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.encode(errors="replace").decode()


def _way_back() -> str:
    here = request.referrer or ""
    return here if here.startswith(request.host_url) else "/controls"
