"""Memory with a large file on each of many hosts, and the speed of the Markdown export."""

import os
import tempfile
from pathlib import Path

from benchmarks.measure import table, timed, watched
from benchmarks.servers import manuals, nginx

_HOSTS, _SIZE = 100, 60 * 10**6


def files() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for n in range(_HOSTS):  # They differ, since the archive would store copies once.
            (work / f"{n}.mp4").write_bytes(os.urandom(_SIZE))
        with nginx(work, {f"127.0.1.{n + 1}": work for n in range(_HOSTS)}) as origins:
            seeds = [f"{origin}/{n}.mp4" for n, origin in enumerate(origins)]
            run = watched(["webcrawl", "crawl", *seeds, "--job", work / "job", "--strict"])
    figures = [_HOSTS, f"{run.seconds:.0f} s", f"{max(run.memory):.0f} MB"]
    table(["files of 60 MB", "time", "most memory, all processes"], [figures])


def markdown() -> None:
    with tempfile.TemporaryDirectory() as work, manuals(Path(work)) as seeds:
        job = Path(work, "job")
        crawl = ["webcrawl", "crawl", *seeds, "--job", job, "--delay=0", "--host-concurrency=8"]
        rows = [["crawl", timed(crawl)]]
        as_markdown = ["--format=markdown", "-o", Path(work, "corpus")]
        commands = {
            "export --format markdown": as_markdown,
            "the same, with --update": [*as_markdown, "--update"],
            "export --format chunks": ["--format=chunks", "-o", Path(work, "chunks")],
        }
        rows += [[n, timed(["webcrawl", "export", job, *more])] for n, more in commands.items()]
        rows.append(["reread", timed(["webcrawl", "reread", job])])
        table(["command", "time"], ([name, f"{seconds:.1f} s"] for name, seconds in rows))
