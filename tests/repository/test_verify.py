"""`verify` and `rebuild` on damaged jobs, and a job of a newer format."""

import json
import os
import secrets
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.crawling import Crawl
from tests.support.maze import maze, outcome
from tests.support.site import Site, article, plain
from webcrawl.repository.job import FORMAT


@pytest.fixture(scope="module")
def paused(tmp_path_factory):
    site, crawl = Site(maze(60)), Crawl(tmp_path_factory.mktemp("paused"))
    crawl(site, max_pages=30)
    yield crawl
    site.stop()


@pytest.fixture
def copy(paused, crawl):
    shutil.copytree(paused.path, crawl.path)
    return crawl


def sql(name, statement):
    def damage(job):
        with closing(sqlite3.connect(job / f"{name}.sqlite")) as db:
            db.executescript(statement)

    return damage


def overwrite(pattern, share):
    def damage(job):
        with (path := next(job.glob(pattern))).open("r+b") as file:
            file.seek(int(path.stat().st_size * share) // 4096 * 4096)
            file.write(b"damage" * 10)

    return damage


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        (overwrite("warc/*", 0.5), "damaged or cut short at offset"),
        (lambda job: os.truncate(next(job.glob("warc/*")), 9000), "damaged or cut short"),
        (lambda job: next(job.glob("warc/*")).unlink(), "warc.gz is missing"),
        (overwrite("catalogue.sqlite", 0.1), "catalogue.sqlite is damaged"),
        (lambda job: (job / "frontier.sqlite").unlink(), "frontier.sqlite is missing"),
        (sql("catalogue", "UPDATE visits SET warc_offset = 7 WHERE id = 9"), "no record of"),
        (sql("catalogue", "UPDATE visits SET payload_digest = 'x' WHERE id = 9"), "does not agree"),
        (sql("catalogue", "DELETE FROM visits WHERE id > 20"), "more pages as done"),
        (sql("catalogue", "UPDATE urls SET duplicate_of = url WHERE visit = 9"), "of itself"),
        (sql("frontier", "DELETE FROM queue"), "for done, but no catalogue has it"),
        (sql("frontier", "DELETE FROM queue; DELETE FROM seen"), "The frontier has lost"),
    ],
)
def test_verify_fails_on_a_damaged_job(copy, damage, finding):
    damage(copy.path)

    assert finding in copy.webcrawl("verify", status=1).out


def test_a_lost_frontier_is_not_taken_for_an_empty_one_and_can_be_rebuilt(paused, copy):
    (copy.path / "frontier.sqlite").unlink()
    assert "webcrawl rebuild" in copy(status=2).err

    copy.webcrawl("rebuild")

    assert copy.rows() == paused.rows()
    copy(max_pages="none")
    assert len(outcome(copy.rows())[1]) == 48
    assert (
        copy.query("SELECT key FROM visits WHERE role = 'page' GROUP BY 1 HAVING count(*) > 1")
        == []
    )


def test_a_rebuild_keeps_the_pages_that_were_queued_under_an_alias(serve, crawl):
    def board(hit):
        path = hit.target.partition("?")[0]
        children = (
            [4 * int(path[1:] or 0) + n for n in range(1, 5)]
            if path[1:].isdigit() or path == "/"
            else []
        )
        targets = (f"/{n}?zq={secrets.token_hex(12)}" for n in [1, 2, 3, 4, *children] if n < 120)
        return article(path) + "".join(f'<a href="{target}">topic</a>' for target in targets)

    site = serve({"/robots.txt": plain(""), "/sitemap.xml": None}, board)
    crawl(site, max_pages=80)

    crawl.webcrawl("rebuild")
    crawl(max_pages=600)

    assert len({target.partition("?")[0] for target in site.asked}) == 120


def test_a_copy_of_a_job_is_not_merged_with_it(paused, copy):
    assert "is a copy of" in copy.webcrawl("merge", paused.path, "--into", "m", status=2).err


def test_a_job_of_a_newer_format_is_refused_and_left_alone(copy):
    manifest = copy.path / "job.json"
    newer = json.dumps(json.loads(manifest.read_text()) | {"format": FORMAT + 1, "novelty": 1})
    manifest.write_text(newer)

    for done in (copy(status=2), copy.webcrawl("export", status=2)):
        assert "made by a newer release: upgrade webcrawl" in done.err
    assert manifest.read_text() == newer
