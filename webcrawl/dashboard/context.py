"""What every view has at hand. A request has connections of its own, and each page a JSON twin."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any

from flask import Blueprint, current_app, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from webcrawl.core.errors import UserError
from webcrawl.dashboard.tasks import Tasks
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.stores import open_store

Facts = dict[str, Any]


class Site:
    def __init__(self, job: Job, settings: Mapping[str, str]) -> None:
        self.job = job
        self.settings = settings
        self.tasks = Tasks(job, settings)


def site() -> Site:
    found: Site = current_app.extensions["webcrawl"]
    return found


def catalogue() -> Catalogue:
    if "catalogue" not in g:
        g.catalogue = Catalogue(site().job.catalogue_path)
    opened: Catalogue = g.catalogue
    return opened


def store() -> Store:
    if "store" not in g:
        g.store = open_store(site().job, site().settings)
    opened: Store = g.store
    return opened


def store_if_any() -> Store | None:
    """The job directory is worth showing even when its Redis is gone."""
    with suppress(UserError, StoreUnavailableError):
        return store()
    return None


def close_connections(error: BaseException | None) -> None:
    for name in ("catalogue", "store", "index"):
        if connection := g.pop(name, None):
            connection.close()


def wants_json() -> bool:
    return request.path.startswith("/api/")


def page(routes: Blueprint, path: str, template: str) -> Callable[[Callable[..., Facts]], None]:
    """Serve a view's facts as that page, and as they are under /api."""

    def register(view: Callable[..., Facts]) -> None:
        @wraps(view)
        def answer(**arguments: str) -> ResponseReturnValue:
            facts = view(**arguments)
            status = 202 if facts.get("pending") else 200
            return (jsonify(facts), status) if wants_json() else render_template(template, **facts)

        routes.add_url_rule(path, view_func=answer)
        routes.add_url_rule(
            f"/api{path}" if path != "/" else "/api/overview", f"{view.__name__}_api", answer
        )

    return register


def show_error(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, str(error.description)
    elif isinstance(error, StoreUnavailableError | sqlite3.DatabaseError):
        status, message = 503, f"The job could not be read: {error}."
    else:
        status, message = 503, str(error)
    if wants_json() or request.path == "/metrics":
        return jsonify(error=message), status
    if status == 421:  # a stranger's page may be reading this
        return message, status, {"Content-Type": "text/plain"}
    return render_template("error.html", status=status, message=message), status
