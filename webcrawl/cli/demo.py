"""A small practice site on loopback, with one of each thing that a crawler meets."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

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


class _Handler(BaseHTTPRequestHandler):
    pages = _pages()

    def do_GET(self) -> None:
        if self.path == "/robots.txt":
            self._send(200, _ROBOTS, "text/plain")
        elif self.path == "/moved":
            self._send(301, "", Location="/birds/avocet")
        elif self.path in self.pages:
            self._send(200, self.pages[self.path])
        else:
            self._send(404, _page("Not found", ""))

    def _send(self, status: int, body: str, media_type: str = "text/html", **headers: str) -> None:
        self.send_response(status)
        headers |= {"Content-Type": media_type, "Content-Length": str(len(body))}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args: Any) -> None:
        """Log nothing, so that the terminal shows only the crawl's output."""


@contextmanager
def practice_site() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
