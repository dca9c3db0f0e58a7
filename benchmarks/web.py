"""A made-up web on loopback, served by a process of its own that logs when it was asked."""

import asyncio
import json
import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, NamedTuple

import uvloop

from benchmarks.servers import free_port

_VOCABULARY = [
    "".join(random.Random(n).choices("bcdfghklmnprstvaeiou", k=3 + n % 7)) for n in range(20_000)
]
_WORDS = 400


@dataclass(frozen=True)
class Web:
    """Each host is a tree of pages, with 400 words of their own and a menu that all share."""

    hosts: int  # each at an address of its own. With 0, it is served under any *.localhost
    pages: int  # of each host
    links: int  # from a page to its children
    menu: int = 10  # links that all of a host's pages have
    latency: float = 0.0
    troubles: dict[str, str] = field(default_factory=dict)  # by address: hanging, dead or slow
    port: int = field(default_factory=free_port)

    @property
    def addresses(self) -> list[str]:
        return [address(n) for n in range(self.hosts)]

    @property
    def seeds(self) -> list[str]:
        return [f"http://{host}:{self.port}/page/0" for host in self.addresses]

    def answer(self, host: str, target: str) -> tuple[int, str]:
        if target == "/robots.txt":
            return 200, "User-agent: *\n" + "Crawl-delay: 30\n" * (
                self.troubles.get(host) == "slow"
            )
        if not target.startswith("/page/"):
            return 404, ""
        number = int(target.removeprefix("/page/"))
        words = random.Random(f"{host} {number}").choices(_VOCABULARY, k=_WORDS)
        children = range(number * self.links + 1, min((number + 1) * self.links + 1, self.pages))
        links = "".join(f'<li><a href="/page/{n}">{words[n % _WORDS]}</a>' for n in children)
        main = f"<main><h1>{words[0]}</h1><p>{' '.join(words)}</p><ul>{links}</ul></main>"
        return (
            200,
            f"<!doctype html><title>{words[0]} {number}</title><nav>{_menu(self.menu)}</nav>{main}",
        )


@cache
def _menu(size: int) -> str:
    return "".join(f'<li><a href="/page/{n}">Section {n}</a>' for n in range(1, size + 1))


class Hit(NamedTuple):
    host: str
    arrived: float  # by the monotonic clock, which all processes share
    answered: float


def address(number: int) -> str:
    return f"127.1.{number // 250}.{number % 250 + 1}"


@contextmanager
def serving(web: Web) -> Iterator[list[Hit]]:
    """Yields a list that holds the server's log once the block has ended."""
    command = [sys.executable, "-m", __name__, json.dumps(asdict(web))]
    log: list[Hit] = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if not server.stdout.readline():
            sys.exit("The server did not start.")
        try:
            yield log
        finally:
            server.stdin.close()
            log += sorted(map(Hit._make, json.load(server.stdout)), key=lambda hit: hit.arrived)


class _Connection(asyncio.Protocol):
    def __init__(self, web: Web, log: list[Hit]) -> None:
        self._web, self._log, self._buffer = web, log, b""

    def connection_made(self, transport: Any) -> None:
        self._transport, self._host = transport, transport.get_extra_info("sockname")[0]

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if self._buffer.endswith(b"\r\n\r\n"):
            target, self._buffer = self._buffer.split()[1].decode(), b""
            if self._web.troubles.get(self._host) != "hanging" or target == "/robots.txt":
                later = asyncio.get_running_loop().call_later
                later(self._web.latency, self._answer, target, time.monotonic())

    def _answer(self, target: str, arrived: float) -> None:
        status, body = self._web.answer(self._host, target)
        head = f"HTTP/1.1 {status} -\r\nContent-Type: text/html\r\nContent-Length: {len(body)}"
        self._log.append(Hit(self._host, arrived, time.monotonic()))
        if not self._transport.is_closing():
            self._transport.write(f"{head}\r\n\r\n{body}".encode())


async def _serve(web: Web) -> None:
    log: list[Hit] = []
    alive = [host for host in web.addresses if web.troubles.get(host) != "dead"] or ["127.0.0.1"]
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Connection(web, log), alive, web.port, backlog=1024)
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    server.close()
    json.dump(log, sys.stdout)


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
    uvloop.run(_serve(Web(**json.loads(sys.argv[1]))))
