"""A reverse proxy that logs every request to an application, and changes none."""

import threading
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple

from benchmarks.ground.handler import Request, Response
from benchmarks.ground.processes import BACK


class Hit(NamedTuple):
    method: str
    target: str
    status: int


class Recorder:
    def __init__(self, log: Path) -> None:
        self.log = log
        self.hits: list[Hit] = []
        # It is called before the client has the answer, so the client's next request comes after.
        self.on_hit: Callable[[Hit], None] = lambda hit: None
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.hits.clear()
        self.log.write_text("")

    def answer(self, request: Request) -> Response:
        try:
            response = _forward(request)
        except (OSError, HTTPException) as error:
            response = Response(502, [("Content-Type", "text/plain")], repr(error).encode())
        hit = Hit(request.method, request.target, response.status)
        with self._lock, self.log.open("a") as log:
            self.hits.append(hit)
            print(*hit, file=log)
            self.on_hit(hit)
        return response


def _forward(request: Request) -> Response:
    with closing(HTTPConnection(*BACK, timeout=120)) as back:
        back.putrequest(request.method, request.target, skip_host=True, skip_accept_encoding=True)
        for name, value in request.headers:
            back.putheader(name, value)
        if request.body:
            back.putheader("Content-Length", str(len(request.body)))
        back.endheaders(request.body)
        answer = back.getresponse()
        return Response(answer.status, answer.getheaders(), answer.read())
