"""The parts that the proving ground's own HTTP servers share."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_FRAMING = {"connection", "content-length", "keep-alive", "transfer-encoding"}

Headers = list[tuple[str, str]]


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: Headers
    body: bytes


@dataclass(frozen=True)
class Response:
    status: int
    headers: Headers
    body: bytes


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    answer: Callable[[Request], Response]

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A crawler may hang up early.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def _reply(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, _end_to_end(self.headers.items()), body)
        response = self.server.answer(request)
        self.send_response_only(response.status)
        for name, value in _end_to_end(response.headers):
            self.send_header(name, value)
        has_body = self.command != "HEAD" and response.status not in (204, 304)
        if has_body:
            self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        if has_body:
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _reply


def _end_to_end(headers: Headers) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _FRAMING]


@contextmanager
def listening(address: tuple[str, int], answer: Callable[[Request], Response]) -> Iterator[None]:
    with _Server(address, _Handler) as server:
        server.answer = answer
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
