"""A small practice site on loopback, with one of each thing that a crawler meets."""

import logging
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug import Request, Response
from werkzeug.serving import make_server

_BIRDS = ("avocet", "bittern", "curlew", "dunlin", "egret", "fulmar", "godwit", "heron")
_VERBS = ("feeds", "rests", "nests", "calls", "wades", "preens", "roosts", "hunts")
_PLACES = ("on the mudflats", "in the reeds", "by the sea wall", "near the hide", "in the creek")
_TIMES = ("at dawn", "at low tide", "after rain", "in spring", "at dusk", "in hard winters")
_ROBOTS = "User-agent: *\nDisallow: /wardens/\n"


def _page(title: str, body: str, head: str = "") -> str:
    return (
        f"<!doctype html><title>{title}</title>{head}"
        '<nav><a href="/">Home</a> <a href="https://example.org/tides">Tides</a></nav>'
        f"<main><h1>{title}</h1>{body}</main><footer>Saltmarsh nature reserve</footer>"
    )


def _sightings(bird: str) -> str:
    choose = random.Random(bird).choice
    return "".join(
        f"<p>On day {day} the {bird} {choose(_VERBS)} {choose(_PLACES)} {choose(_TIMES)}.</p>"
        for day in range(1, 25)
    )


def _pages() -> dict[str, str]:
    pages = {f"/birds/{bird}": _page(bird.title(), _sightings(bird)) for bird in _BIRDS}
    pages["/print/heron"] = _page("Heron", _sightings("heron") + "<p>Printed for visitors.</p>")
    pages["/draft"] = _page("Draft", "<p>Not ready.</p>", '<meta name="robots" content="noindex">')
    pages["/wardens/rota"] = _page("Rota", "<p>For wardens only.</p>")
    links = "".join(f'<li><a href="{path}">{path}</a>' for path in [*pages, "/moved", "/missing"])
    return pages | {"/": _page("Birds of the saltmarsh", f"<ul>{links}</ul>")}


@Request.application
def _answer(request: Request) -> Response:
    if request.path == "/robots.txt":
        return Response(_ROBOTS)
    if request.path == "/moved":
        return Response(status=301, headers={"Location": "/birds/avocet"}, mimetype="text/html")
    page = _pages().get(request.path)
    return Response(page or _page("Not found", ""), 200 if page else 404, mimetype="text/html")


@contextmanager
def practice_site() -> Iterator[str]:
    """Serve the site for the length of the block, and yield its URL."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # It would log every request.
    with make_server("127.0.0.1", 0, _answer, threaded=True) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
