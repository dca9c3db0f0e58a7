"""What the views share: the job, connections for one request, and a JSON twin for each page."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple, cast

from flask import Blueprint, current_app, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from webcrawl.core.errors import UserError
from webcrawl.dashboard.tasks import Tasks
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.stores import open_store

PageData = dict[str, Any]


class Served(NamedTuple):
    """The job that this dashboard serves. Unlike a connection, it may be passed to a thread."""

    job: Job
    settings: Mapping[str, str]
    tasks: Tasks


def served() -> Served:
    return cast(Served, current_app.extensions["webcrawl"])


def catalogue() -> Catalogue:
    if "catalogue" not in g:
        g.catalogue = Catalogue(served().job.catalogue_path)
    return cast(Catalogue, g.catalogue)


def store() -> Store:
    if "store" not in g:
        g.store = open_store(served().job, served().settings)
    return cast(Store, g.store)


def store_if_any() -> Store | None:
    """Return the frontier, or None if its Redis is gone. The directory is still worth showing."""
    with suppress(UserError, StoreUnavailableError):
        return store()
    return None


def close_connections(error: BaseException | None) -> None:
    for name in ("catalogue", "store", "index"):
        if connection := g.pop(name, None):
            connection.close()


def wants_json() -> bool:
    return request.path.startswith("/api/")


def page(routes: Blueprint, path: str, template: str) -> Callable[[Callable[..., PageData]], None]:
    """Return a decorator that serves a view's data through a template, and as JSON under /api."""

    def register(view: Callable[..., PageData]) -> None:
        @wraps(view)
        def answer(**arguments: str) -> ResponseReturnValue:
            data = view(**arguments)
            status = 202 if data.get("pending") else 200
            return (jsonify(data), status) if wants_json() else render_template(template, **data)

        routes.add_url_rule(path, view_func=answer)
        api_path = f"/api{path}" if path != "/" else "/api/overview"
        routes.add_url_rule(api_path, f"{view.__name__}_api", answer)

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
    if status == 421:  # Another site's page may be reading this, so it shows nothing of the job.
        return message, status, {"Content-Type": "text/plain"}
    return render_template("error.html", status=status, message=message), status
