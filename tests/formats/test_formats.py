"""A job that any release stored opens whole, in its directory and in Redis."""

import json
import shutil
from contextlib import ExitStack

import pytest
import redis

from tests.formats.make import HERE, PORTS, site_for
from tests.support.maze import outcome
from webcrawl.repository.job import FORMAT


@pytest.mark.parametrize("store", PORTS)
def test_a_paused_job_of_each_format_is_read_and_finished(store, new_crawl, own_redis):
    for version in range(1, FORMAT + 1):
        with ExitStack() as stack:
            given = {"REDIS_URL": own_redis().url} if store == "redis" else {}
            crawl, site = new_crawl(**given), site_for(store)
            stack.callback(site.stop)
            shutil.unpack_archive(HERE / f"{version}-{store}.tar.xz", crawl.path, filter="data")
            for command in json.loads((crawl.path / "redis.json").read_text()):
                redis.from_url(given["REDIS_URL"]).execute_command(*command)
            before = json.loads((crawl.path / "expected.json").read_text())

            rows = crawl.rows()
            assert {
                url: {name: rows[url][name] for name in row} for url, row in before.items()
            } == before
            crawl(max_pages="none", **given)

            assert not {site.url(t) for t in site.asked} & {
                u for u, row in before.items() if row["status"]
            }
            assert len(outcome(crawl.rows())[1]) == 16
            assert "Sound" in crawl.webcrawl("verify").out
