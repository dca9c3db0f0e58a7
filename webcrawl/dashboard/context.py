"""What the views share: the job, one request's connections, and each page's JSON form."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, cast

from flask import Blueprint, current_app, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from webcrawl.core.errors import UserError
from webcrawl.dashboard.tasks import Tasks
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.results.query import Query

PageData = dict[str, Any]


def tasks() -> Tasks:
    return cast(Tasks, current_app.extensions["webcrawl"])


def query() -> Query:
    """Return the job with the connections of this request, or of this background task."""
    return cast(Query, g.setdefault("query", Query(tasks().job, tasks().settings)))


def store_if_any() -> Store | None:
    """Return the frontier, or None if its Redis is gone. The directory is still worth showing."""
    with suppress(UserError, StoreUnavailableError):
        return query().store
    return None


def close_connections(error: BaseException | None) -> None:
    for name in ("query", "index"):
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
