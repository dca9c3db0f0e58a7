"""Real servers on loopback, for the length of a `with` block."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

MANUALS = {
    "python3.11-doc": Path("/usr/share/doc/python3.11/html"),
    "postgresql-doc-15": Path("/usr/share/doc/postgresql-doc-15/html"),
    "sqlite3-doc": Path("/usr/share/doc/sqlite3"),
    "git-doc": Path("/usr/share/doc/git-doc"),
}

_NGINX = """
daemon off; master_process off; pid {work}/nginx.pid; error_log {work}/nginx.log;
events {{ worker_connections 1024; }}
http {{
    types {{
        text/html html; text/plain txt; text/css css; text/javascript js; application/xml xml;
        image/png png; image/gif gif; image/jpeg jpg; image/svg+xml svg; application/pdf pdf;
    }}
    default_type application/octet-stream; access_log off; sendfile on; keepalive_requests 100000;
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    {servers}
}}
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command: Sequence[str], host: str, port: int) -> Iterator[subprocess.Popen]:
    if not shutil.which(command[0]):
        sys.exit(f"{command[0]} is not installed. See docs/benchmarks.md.")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if probe.connect_ex((host, port)) == 0:
                        break
                time.sleep(0.05)
            else:
                sys.exit(f"{command[0]} did not start.")
            yield process
        finally:
            process.terminate()


@contextmanager
def manuals(work: Path) -> Iterator[list[str]]:
    """The four manuals, each behind nginx on an address of its own. Yields their seeds."""
    if missing := [package for package, root in MANUALS.items() if not root.is_dir()]:
        sys.exit(f"Install the Debian packages {' '.join(missing)}.")
    roots = {f"127.0.1.{n}": root for n, root in enumerate(MANUALS.values(), 1)}
    with nginx(work, roots) as origins:
        yield [f"{origin}/index.html" for origin in origins]


@contextmanager
def nginx(work: Path, roots: dict[str, Path]) -> Iterator[list[str]]:
    """Serve each folder at its address, and yield the origins."""
    port, config = free_port(), work / "nginx.conf"
    servers = "".join(f"server {{ listen {a}:{port}; root {root}; }}" for a, root in roots.items())
    config.write_text(_NGINX.format(work=work, servers=servers))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with running([program, "-e", f"{work}/nginx.log", "-c", str(config)], min(roots), port):
        yield [f"http://{address}:{port}" for address in roots]


@contextmanager
def redis_server(work: Path) -> Iterator[str]:
    """Redis with an append-only file, as a fleet should run it."""
    port = free_port()
    options = ["--port", str(port), "--bind", "127.0.0.1", "--dir", str(work), "--save", ""]
    with running(["redis-server", *options, "--appendonly", "yes"], "127.0.0.1", port):
        yield f"redis://127.0.0.1:{port}"
