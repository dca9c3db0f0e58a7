"""This program makes the stored jobs of the present format, and adds them to SHA256SUMS.

    ./run python -m tests.formats.make [KIND...]

It makes only those that are missing, and never replaces one.

Tests use these jobs for years, in which leases run out, robots.txt goes stale and pages come due.
Jobs that are made by a clock which is two years behind are in that state from their first day:

    LD_PRELOAD="/usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1 libc.so.6" FAKETIME=-730d

Naming libc there keeps Redis from using jemalloc, which does not start under libfaketime.
"""

import gzip
import json
import shutil
import socket
import sys
import tarfile
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import redis

from tests.formats import scenarios
from tests.formats.scenarios import (
    KINDS,
    NEUTRAL_JOB,
    NEUTRAL_MACHINE,
    NEUTRAL_REDIS,
    STORES,
    export,
    lines_of,
    version_of_site,
)
from tests.support.crawling import ROOT, Crawl, wait_until
from tests.support.servers import RedisServer
from webcrawl.repository.job import FORMAT

# The other lines of `status` depend on the time, or on where the job is.
FACTS = (
    *("all workers", "worker", "fetched", "in the job", "run", "harvest rate", "queued"),
    *("seeds to take in", "blocked", "delays", "waiting", "refused"),
)


def audit_options(outside):
    return {"assets": "on", "check_links": "on", "WEBCRAWL_ALLOW_NETWORKS": outside.address}


def finished(crawl, main, outside, _):
    crawl(main, **audit_options(outside))
    crawl.webcrawl("search", "lighthouse")


def paused(crawl, main, outside, _):
    main.hold_after(10)
    process = crawl.start(main, **audit_options(outside))
    wait_until(lambda: main.is_holding)
    process.interrupt()
    crawl.webcrawl("search", "lighthouse")


def killed(crawl, main, second, _):
    main.hold_after(9)
    second.hold_after(6)
    process = crawl.start(main, second)
    wait_until(lambda: main.is_holding and second.is_holding)
    with crawl.store() as store:
        wait_until(lambda: store.tally().leased == 2)
    time.sleep(3)  # A worker reports to the roster every two seconds.
    process.kill()


def refreshed(crawl, main, *_):
    main.pages = version_of_site(1)
    crawl(main)
    main.pages = version_of_site(2)
    crawl(refresh="all", WEBCRAWL_REFRESH_BUDGET=100)
    main.pages = version_of_site(3)
    main.hold_after(11)
    process = crawl.start(refresh="all")
    wait_until(lambda: main.is_holding)
    process.interrupt()


def topic(crawl, main, *_):
    crawl(
        main,
        topic=scenarios.TOPIC,
        examples=main.url("/example"),
        max_pages=12,
        WEBCRAWL_LEARN_LINKS=1,
    )


def pagerank(crawl, main, *_):
    crawl(main, order="pagerank", max_pages=12, delay=0.5)  # The delay gives a rescoring its time.
    crawl(delay=0)


def controls(crawl, main, blocked, added):
    crawl(main, blocked, max_pages_per_host=4)
    crawl.webcrawl("pause")
    crawl.webcrawl("block", blocked.host)
    crawl.webcrawl("block", "--pattern", scenarios.BLOCKED_PATTERN)
    crawl.webcrawl("delay", main.host, scenarios.DELAY)
    crawl.webcrawl("add", added.url())


def spider(crawl, shop, *_):
    store = {name: value for name, value in crawl.defaults.items() if name == "REDIS_URL"}
    scenarios.start_books(crawl, shop, 7, **store).wait()


MAKERS = {
    maker.__name__: maker
    for maker in (finished, paused, killed, refreshed, topic, pagerank, controls, spider)
}


def neutral(text, crawl, redis_url):
    text = text.replace(f"{socket.gethostname()}:/", f"{NEUTRAL_MACHINE}:/")
    return text.replace(str(crawl.path), NEUTRAL_JOB).replace(redis_url, NEUTRAL_REDIS)


def observe(crawl, redis_url):
    status = neutral(crawl.webcrawl("status").out, crawl, redis_url)
    headline, *table = status.partition("\n\n")[0].splitlines()
    facts = [headline, *(line for line in table if line.strip().split("  ")[0] in FACTS)]
    return {
        "rows": export(crawl),
        "items": export(crawl, "--items"),
        "status": status,
        "facts": lines_of("\n".join(facts)),
    }


def pack(directory, path, names=("job", "redis.json", "expected.json")):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(path, "w:xz") as archive:
        for name in names:
            archive.add(directory / name, name, filter=anonymous)


def check_neutral(path, work):
    traces = (work, ROOT, sys.prefix, f"{socket.gethostname()}:/")
    with tarfile.open(path) as archive:
        for member in (member for member in archive if member.isfile()):
            content = archive.extractfile(member).read()
            content = gzip.decompress(content) if member.name.endswith(".gz") else content
            for trace in traces:
                assert str(trace).encode() not in content, f"{member.name} names {trace}."


def make(kind, store, work):
    """Make one archive in `work`, and return its path."""
    with ExitStack() as stack:
        server = RedisServer(work / "redis")
        stack.callback(server.kill)
        given = {"REDIS_URL": server.url} if store == "redis" else {}
        crawl = Crawl(work / "made", **given)
        stack.callback(lambda: [process.kill() for process in crawl.processes])
        MAKERS[kind](crawl, *stack.enter_context(scenarios.serving(kind, store)))

        (crawl.directory / "redis.json").write_text(json.dumps(scenarios.dump(server.url)))
        (crawl.directory / "expected.json").write_text("{}")
        texts = [crawl.directory / "redis.json", *crawl.path.glob("*.json")]
        for file in (*texts, crawl.path / "crawl.log"):
            file.write_text(neutral(file.read_text(), crawl, server.url))
        pack(crawl.directory, path := work / "job.tar.xz")

        # A copy is read, so that the archive holds the job just as the crawl left it.
        if (kind, store) == ("killed", "redis"):
            time.sleep(21)  # By then the worker counts as silent, and its leases have run out.
        with redis.from_url(server.url) as client:
            client.flushall()
        scenarios.unpack_archive(path, copy := Crawl(work / "copy"), server.url)
        expected = json.dumps(observe(copy, server.url), indent=1)
    (crawl.directory / "expected.json").write_text(expected)
    pack(crawl.directory, path)
    check_neutral(path, work)
    return path


def make_storage(work):
    """Make the archive of a storage in `work`, and return its path."""
    with ExitStack() as stack:
        server, storage = RedisServer(work / "redis"), work / "storage"
        stack.callback(server.kill)
        site = stack.enter_context(scenarios.published_site())
        fleet = {"REDIS_URL": server.url, "crawl_id": "stored", "WEBCRAWL_STORAGE": storage}
        for pages in (6, 12):
            Crawl(work / f"w{pages}", **fleet)(site, max_pages=pages)
    for path in storage.rglob("*.jsonl.gz"):
        text = gzip.decompress(path.read_bytes()).decode().replace(server.url, NEUTRAL_REDIS)
        text = text.replace(f"{socket.gethostname()}:/", f"{NEUTRAL_MACHINE}:/")
        path.write_bytes(gzip.compress(text.replace(str(work), "/jobs").encode()))
    merged = Crawl(work / "merged")
    merged.command("webcrawl", "merge", storage, "--into", merged.path).wait()
    (work / "expected.json").write_text(json.dumps(export(merged), indent=1))
    pack(work, path := work / "storage.tar.xz", ("storage", "expected.json"))
    check_neutral(path, work)
    return path


def main(kinds):
    makers = {scenarios.archive(k, s, FORMAT): partial(make, k, s) for k in kinds for s in STORES}
    makers[scenarios.HERE / str(FORMAT) / "storage.tar.xz"] = make_storage
    missing = {path: maker for path, maker in makers.items() if not path.exists()}
    if not missing:
        sys.exit(f"Format {FORMAT} has all of its stored jobs, and none is ever replaced.")
    for path, maker in missing.items():
        path.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as directory:
            shutil.copyfile(maker(Path(directory).resolve()), path)
        with (scenarios.HERE / "SHA256SUMS").open("a") as sums:
            print(f"{scenarios.checksum_of(path)}  {path.relative_to(scenarios.HERE)}", file=sums)
        print(f"Made {path}.")


if __name__ == "__main__":
    main(sys.argv[1:] or KINDS)
