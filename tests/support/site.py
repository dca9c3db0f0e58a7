"""A small site on a loopback address of its own, which keeps a log of what it was asked."""

import contextlib
import itertools
import math
import os
import random
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus

_addresses = (f"127.{os.getpid() % 200 + 20}.{n // 250}.{n % 250 + 1}" for n in itertools.count())
_USUAL_TARGETS = ("/robots.txt", "/sitemap.xml")


@dataclass
class Reply:
    """A response. The server holds it until `until()` is true, and then for `after` seconds."""

    body: str | bytes = b""
    status: int = 200
    headers: dict | list = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"
    until: Callable[[], object] | None = None
    after: float = 0.0

    def encode(self):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = list(self.headers.items()) if isinstance(self.headers, dict) else self.headers
        fields = [("Content-Type", self.type), ("Content-Length", len(body)), *headers]
        lines = [f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}"]
        lines += [f"{name}: {value}" for name, value in fields if value is not None]
        return "\r\n".join([*lines, "", ""]).encode("latin-1") + body


NO_ANSWER = Reply(until=lambda: False)


@dataclass
class Raw:
    """Bytes to send as they are, or pieces of them, before hanging up."""

    pieces: object


@dataclass
class Hit:
    method: str
    target: str
    headers: dict
    body: bytes
    arrived: float
    answered: float = float("inf")  # noted before the reply is sent, so gaps are never understated


def redirect(location, status=302, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status=status, headers={"Location": location, **named})


def plain(body):
    return Reply(body, type="text/plain")


def links(*targets):
    return "".join(f'<a href="{target}">{target}</a> ' for target in targets)


def prose(seed, words=200):
    """A text that shares no shingle with that of another seed."""
    choose = random.Random(seed).choice
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return " ".join("".join(choose(syllables) for _ in range(3)) for _ in range(words))


def article(seed, *targets):
    return f"<title>{seed}</title><p>{prose(seed)}</p>{links(*targets)}"


def in_turn(*replies):
    """Each reply once, and then the last for ever."""
    remaining = list(replies)
    return lambda hit: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def dripping(start=b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"):
    """Return a page that never ends, and is never silent for long enough to time out."""

    def pieces():
        yield start
        while True:
            yield b"x"
            time.sleep(0.05)

    return lambda hit: Raw(pieces())


def endless(until=lambda: False):
    """Return pages that each link to a new one, so that a crawl goes on until `until()` is true."""
    numbers = itertools.count()

    def answer(hit):
        if hit.target in _USUAL_TARGETS:
            return None
        return article(hit.target, *([] if until() else [f"/more-{next(numbers)}"]))

    return answer


class Site:
    """`pages` maps a request target to HTML, a Reply, a Raw, or a function from a Hit to one.

    `otherwise` is such a function for all other targets. None stands for a 404.
    """

    def __init__(self, pages=None, otherwise=None, *, address=None, port=0, name=None, tls=None):
        self.pages = dict(pages or {})
        self.otherwise = otherwise
        self.log = []
        self.connections = 0
        self.peers = set()
        self.address = address or ("127.0.0.1" if name else next(_addresses))
        self.host = name or (f"[{self.address}]" if ":" in self.address else self.address)
        self.port = port
        self._tls = tls
        self._most_answers = math.inf
        self._stopped = threading.Event()
        self.start()

    def start(self):
        self._stopped.clear()
        self._server = _Server(self)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if not self._stopped.is_set():
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()
            for connection in list(self._server.connections):
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def url(self, target="/"):
        return f"{'https' if self._tls else 'http'}://{self.host}:{self.port}{target}"

    @property
    def asked(self):
        """The targets asked for, in order, without those that every crawl asks for."""
        hits = (hit for hit in self.log if hit.method != "HEAD")
        return [hit.target for hit in hits if hit.target not in _USUAL_TARGETS]

    def hits(self, target):
        return [hit for hit in self.log if hit.target == target]

    @property
    def gaps(self):
        """The seconds from each answer to the next request."""
        return [b.arrived - a.answered for a, b in itertools.pairwise(self.log)]

    @property
    def most_at_once(self):
        return most_at_once(self.log)

    def hold_after(self, count):
        """Answer that many more requests, and hold the later ones until `release` is called."""
        self._most_answers = len(self.log) + count

    def release(self):
        self._most_answers = math.inf

    @property
    def is_holding(self):
        return len(self.log) > self._most_answers

    def answer(self, hit):
        self.log.append(hit)
        number = len(self.log)
        reply = self.pages.get(hit.target, self.otherwise)
        reply = reply(hit) if callable(reply) else reply
        if reply is None:
            reply = Reply("<p>Nothing here.</p>", 404)
        elif isinstance(reply, str | bytes):
            reply = Reply(reply)
        self._wait_until(lambda: number <= self._most_answers)
        if isinstance(reply, Reply) and reply.until:
            self._wait_until(reply.until)
        if self._stopped.wait(getattr(reply, "after", 0)):
            reply = Raw(b"")
        hit.answered = time.monotonic()
        return reply

    def _wait_until(self, condition):
        while not (condition() or self._stopped.wait(0.01)):
            pass


def most_at_once(log):
    return max(sum(a.arrived <= b.arrived < a.answered for a in log) for b in log)


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 256

    def __init__(self, site):
        self.site = site
        self.connections = set()
        self.address_family = socket.AF_INET6 if ":" in site.address else socket.AF_INET
        super().__init__((site.address, site.port), _Handler)


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        site, connection = self.server.site, self.request
        site.connections += 1
        site.peers.add(self.client_address[0])
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if site._tls:
                connection = site._tls.wrap_socket(connection, server_side=True)
            self.server.connections.add(connection)
            with connection, connection.makefile("rb") as file:
                while hit := _read_request(file):
                    reply = site.answer(hit)
                    if isinstance(reply, Raw):
                        pieces = reply.pieces
                        for piece in [pieces] if isinstance(pieces, bytes) else pieces:
                            connection.sendall(piece)
                        break
                    message = reply.encode()
                    head_size = message.index(b"\r\n\r\n") + 4
                    connection.sendall(message[:head_size] if hit.method == "HEAD" else message)
        self.server.connections.discard(connection)


def _read_request(file):
    words = file.readline().decode("latin-1").split(" ")
    if len(words) != 3:
        return None
    arrived, headers = time.monotonic(), {}
    while line := file.readline().decode("latin-1").strip():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    body = file.read(int(headers.get("content-length", 0)))
    return Hit(words[0], words[1], headers, body, arrived)
