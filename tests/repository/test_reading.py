"""No report and no export writes to an old job, though a kill has left its write-ahead logs.

tests/formats runs the common reading commands on every stored job.
"""

import sqlite3
from contextlib import closing

import pytest

from tests.formats import scenarios
from tests.formats.test_formats import contents
from webcrawl.results.exports.formats import FORMATS
from webcrawl.results.reports.registry import REPORTS


@pytest.mark.parametrize("store", scenarios.STORES)
def test_reports_and_exports_leave_a_killed_job_as_it_is(store, crawl, own_redis, tmp_path_factory):
    redis_url = own_redis().url if store == "redis" else None
    scenarios.unpack("killed", store, crawl, redis_url, version=1)
    assert (crawl.path / "catalogue.sqlite-wal").stat().st_size
    before, out = contents(crawl, redis_url), tmp_path_factory.mktemp("out")
    # `report orders` is asked to draw a plot, which goes into the job unless it is sent elsewhere.
    more = {"orders": ["--plot", out / "orders.svg"]}
    commands = [["report", name, *more.get(name, ())] for name in REPORTS if name != "rank"]
    commands += [["export", "--format", name, "-o", out / name] for name in FORMATS]
    commands += [["rank"], ["export", "--at", "2100-01-01"]]

    for command in commands:
        crawl.webcrawl(*command)
        assert contents(crawl, redis_url) == before, command


def test_a_job_that_was_killed_as_it_began_its_log_can_be_read(crawl, serve):
    crawl(serve({"/": "home"}))
    log, index = (crawl.path / f"catalogue.sqlite-{ending}" for ending in ("wal", "shm"))
    with closing(sqlite3.connect(crawl.path / "catalogue.sqlite")) as db:
        db.executescript("UPDATE progress SET seconds = 1")
        header, size = log.read_bytes()[:32], index.stat().st_size
    log.write_bytes(header)
    index.write_bytes(bytes(size))

    assert "Sound" in crawl.webcrawl("verify").out
