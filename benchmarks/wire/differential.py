"""Serving a case to curl and to our client. Each asks for it, and then for a plain page."""

import asyncio
import socket
import socketserver
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.wire.cases import case
from webcrawl.fetch.client import Client, Fetch
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.connection import Limits
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import FetchError, NotNowError
from webcrawl.fetch.tls import Tls

Result = tuple[int, bytes] | None  # This is the status and the content, or None if not whole.

NEXT = (200, b"next")
# A case with one of these traits may come out otherwise than with curl, for this reason.
DIFFERENCES = {
    "unasked part": "curl takes an unasked 206 for the whole. We mark it as partial.",
    "line without colon": "curl fails. We skip the line, as browsers do.",
    "blank line first": "curl fails. We skip the line, as RFC 9112, 2.2 lets a server do.",
    "false coding": "curl fails. We keep a body that was never compressed.",
    "unknown coding": "curl fails. We keep the body as it is, as browsers do.",
    "zstd frames": "curl may stop after the first frame. We read all, by RFC 8878, 3.",
    "bare deflate": "curl fails if the first piece is very short. We wait for the whole body.",
    "gzip in chunks": "curl may undo the codings in the wrong order. We undo the transfer's first.",
}


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        late = b""
        with suppress(OSError):
            while line := self.rfile.readline():
                while self.rfile.readline().strip():
                    pass
                if late or (name := line.split()[1][1:]) == b"next":
                    self.wfile.write(late or b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nnext")
                    return
                served = case(int(name))
                for piece in served.pieces:
                    self.wfile.write(piece)
                if served.closes:
                    return
                late = served.late


@contextmanager
def server() -> Iterator[str]:
    """Yield the origin of a server that answers /SEED with that case."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as listening:
        listening.daemon_threads = True
        threading.Thread(target=listening.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listening.server_address[1]}"
        finally:
            listening.shutdown()


def by_curl(url: str, *options: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        command = ["curl", "-q", "-s", "--http1.1", "--compressed", "--tr-encoding", "-m", "60"]
        command += [*(options or ("--noproxy", "*")), "-w", "%{http_code}"]
        done = subprocess.run([*command, "-o", f"{folder}/body", url], capture_output=True)
        body = Path(folder, "body")
        return (
            None
            if done.returncode
            else (int(done.stdout), body.read_bytes() if body.exists() else b"")
        )


def by_us(*urls: str, tls: Tls | None = None, **details: object) -> list[Result]:
    """Fetch the URLs with one client, as a crawl does."""

    async def fetch(client: Client, url: str) -> Result:
        fields = [(b"Accept-Encoding", b"gzip, deflate, br")]
        try:
            exchange = await client.fetch(Fetch(url, Limits(2**26, 60), fields, **details))
        except NotNowError:  # The crawl puts the URL back.
            return await fetch(client, url)
        except FetchError:
            return None
        content, flaw = unpack(exchange.body, exchange.head.tokens("content-encoding"), 2**26)
        return None if exchange.cut_by or flaw else (exchange.head.status, content)

    async def fetch_all() -> list[Result]:
        with closing(Client(Guard([], ["127.0.0.0/8", "::1"]), tls or Tls(), 10)) as client:
            return [await fetch(client, url) for url in urls]

    return asyncio.run(fetch_all())


def compare(origin: str, seed: int) -> str:
    """Return "same", the trait that explains a difference, or a text that begins with "wrong"."""
    served, url = case(seed), f"{origin}/{seed}"
    (ours, following), curls = by_us(url, f"{origin}/next"), by_curl(url)
    is_whole = served.traits.isdisjoint({"cut short", "unasked part"})
    if (ours and ours[1]) != (served.content if is_whole else None) or following != NEXT:
        return f"wrong: seed {seed}, {sorted(served.traits)}"
    if ours == curls:
        return "same"
    unexplained = f"wrong: seed {seed} differs from curl, {sorted(served.traits)}"
    return next((trait for trait in DIFFERENCES if trait in served.traits), unexplained)
