"""The application, and the server that runs it."""

import contextlib
import logging
import os
import signal
import sqlite3
import sys
from collections.abc import Mapping
from typing import Any

import waitress
from flask import Flask
from jinja2 import PackageLoader, StrictUndefined
from werkzeug.exceptions import HTTPException

from webcrawl.core.errors import UserError
from webcrawl.dashboard import formatting
from webcrawl.dashboard.context import close_connections, show_error
from webcrawl.dashboard.safety import AccessControl
from webcrawl.dashboard.tasks import Tasks
from webcrawl.dashboard.views import (
    audit,
    compare,
    controls,
    hosts,
    metrics,
    overview,
    reports,
    search,
    url,
)
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.repository.job import Job

_NICENESS = 10  # This lets a crawl on the same machine come first.


def make_app(job: Job, settings: Mapping[str, str], access: AccessControl) -> Flask:
    app = Flask(__package__)
    app.config |= {"MAX_CONTENT_LENGTH": 1024**2, "SESSION_COOKIE_SAMESITE": "Strict"}
    app.extensions["webcrawl"] = Tasks(app, job, settings)
    app.jinja_options = {
        "loader": PackageLoader(__package__),
        "undefined": StrictUndefined,
        "finalize": formatting.shown,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters |= formatting.FILTERS
    app.jinja_env.globals["is_merged"] = job.manifest().merged and not job.upstream()
    access.install(app)
    for view in (overview, hosts, url, compare, search, audit, reports, controls, metrics):
        app.register_blueprint(view.routes)
    for kind in (HTTPException, UserError, StoreUnavailableError, sqlite3.DatabaseError):
        app.register_error_handler(kind, show_error)
    app.teardown_appcontext(close_connections)
    return app


def serve(app: Flask, host: str, port: int) -> None:
    """Print the address, and serve until the process is interrupted or terminated."""
    tasks = app.extensions["webcrawl"]
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server: Any = waitress.create_server(app, host=host, port=port, threads=8, ident="webcrawl")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Choose another.") from None
    with contextlib.suppress(OSError):
        os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    address = f"[{host}]" if ":" in host else host
    port = getattr(server, "effective_port", port)
    print(f"Serving {tasks.job.name} at http://{address}:{port}/", flush=True)
    try:
        server.run()
    finally:
        tasks.stop()
