"""Workers that publish their pages to a shared folder or a bucket."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from tests.support.crawling import BIN, scaled, wait_until
from tests.support.dashboard import Dashboard
from tests.support.maze import maze, outcome
from tests.support.servers import Minio
from tests.support.site import article, endless
from webcrawl.core.errors import UserError
from webcrawl.options.crawl_file import read_crawl_file
from webcrawl.options.tuning import Tuning

NEVER_BY_AGE = {"WEBCRAWL_PIECE_AGE": "1h"}


@pytest.fixture
def storage(tmp_path):
    return tmp_path / "storage"


@pytest.fixture
def worker(new_crawl, redis_url, storage, tmp_path):
    def make(**more):
        fleet = {"REDIS_URL": redis_url, "crawl_id": tmp_path.name, "WEBCRAWL_STORAGE": storage}
        return new_crawl(**fleet | more)

    return make


@pytest.fixture
def reader(new_crawl, tmp_path):
    """A job to merge into, whose commands have a cache of their own."""
    reader = new_crawl()
    reader.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    return reader


def merge(storage, job):
    done = job.command("webcrawl", "merge", storage, "--into", job.path).wait()
    assert "Sound" in job.webcrawl("verify").out
    return done


def contents(job):
    """Return what a merge must keep. It may choose other originals, and knows of no budget."""
    rows = job.rows()
    fetched = {url: row for url, row in rows.items() if row["outcome"] != "queued"}
    visits = {url: (row["fetched_at"], row["text"], row["parent"]) for url, row in rows.items()}
    return outcome(fetched), visits


def unpublished(worker):
    with worker.store() as store:
        return store.tally().unpublished


def test_what_a_vanished_worker_had_not_published_is_fetched_by_another(
    serve, new_crawl, worker, reader, storage
):
    site = serve(maze(60))
    (alone := new_crawl())(site)
    site.log.clear()
    first = worker(WEBCRAWL_LEASE_TIME=scaled(2), **NEVER_BY_AGE)
    site.hold_after(20)
    process = first.start(site)
    wait_until(lambda: site.is_holding and unpublished(first) >= 15)
    process.kill()
    shutil.rmtree(first.path)
    site.release()

    second = worker(WEBCRAWL_STORAGE=None)  # It takes the storage over from the fleet.
    assert "finished and complete" in second(site, WEBCRAWL_PIECE_SIZE="20kB").err
    shutil.rmtree(second.path)

    assert "warning" not in merge(storage, reader).err
    assert outcome(reader.rows()) == outcome(alone.rows())
    assert len(site.hits("/")) >= 2
    pieces = list(storage.rglob("*.warc.gz"))
    assert len(pieces) > 3
    assert max(piece.stat().st_size for piece in pieces) < 25_000
    assert subprocess.run([BIN / "warcio", "check", *pieces]).returncode == 0
    assert not [path for path in storage.rglob("*.*") if path.read_bytes().startswith(b"SQLite")]


def test_a_budget_counts_what_is_not_published_yet(serve, worker, reader, storage):
    sites = [serve(maze(40, salt=n)) for n in range(2)]

    worker(workers=2, max_pages=30, **NEVER_BY_AGE)(*sites)

    assert "incomplete" in merge(storage, reader).err
    assert reader.query(
        "SELECT sum(urls) FROM outcomes WHERE outcome NOT IN ('redirect', 'refused')"
    ) == [(30,)]


def test_one_machine_keeps_a_copy_that_a_merge_reads_once(serve, crawl, reader, storage):
    site = serve(maze(30))
    crawl(site, max_pages=10)
    crawl(max_pages=20, WEBCRAWL_STORAGE=storage)
    merge(storage, reader)
    assert contents(reader) == contents(crawl)
    for piece in storage.rglob("*.gz"):
        piece.write_text("This is never read again.")

    crawl(max_pages="none")

    assert "warning" not in merge(storage, reader).err
    assert contents(reader) == contents(crawl)
    assert len(reader.records()) == len(crawl.records())
    assert "Merged 0 new visits" in merge(storage, reader).out
    refused = reader.command("webcrawl", "merge", storage, "--into", "anew").wait(2)
    assert "piece 1 of" in refused.err


def test_a_storage_that_has_lost_its_pieces_gets_them_again(serve, crawl, reader, storage):
    crawl(serve(maze(10)), max_pages=5, WEBCRAWL_STORAGE=storage)
    merge(storage, reader)
    shutil.rmtree(storage)

    assert "all is published again" in crawl(max_pages="none").err

    merge(storage, reader)
    assert reader.query("SELECT count(*) FROM visits") == crawl.query("SELECT count(*) FROM visits")
    assert contents(reader) == contents(crawl)


def test_a_worker_holds_back_while_the_folder_is_gone(serve, worker, reader, storage):
    may_end = threading.Event()
    site, one = serve(otherwise=endless(until=may_end.is_set)), worker(WEBCRAWL_PIECE_AGE=0.1)
    process = one.start(site, delay=0.02)
    wait_until(lambda: len(site.log) > 5)

    storage.rename(away := storage.with_name("away"))
    wait_until(lambda: "holds back" in one.webcrawl("status").out)
    one.wait_until_paused()
    asked = len(site.log)
    time.sleep(0.5)
    assert len(site.log) == asked
    assert "not mounted" in process.err
    assert "holds none of them" in worker()(site, status=2).err
    shutil.rmtree(storage, ignore_errors=True)
    away.rename(storage)
    may_end.set()

    assert "caught up" in process.wait().err
    merge(storage, reader)
    assert contents(reader) == contents(one)
    assert len(site.asked) == len(set(site.asked))


def test_a_storage_that_hangs_holds_a_worker_back_but_not_its_exit(serve, worker, reader, storage):
    may_end = threading.Event()
    site, one = serve(otherwise=endless(until=may_end.is_set)), worker(WEBCRAWL_PIECE_AGE=0.1)
    process = one.start(site, delay=0.02)
    wait_until(lambda: len(site.log) > 5)
    label = (path := storage / "storage.json").read_text()
    os.mkfifo(pipe := storage / "pipe")  # Opening it hangs, as on a file server that has stopped.
    pipe.replace(path)

    wait_until(lambda: "it is too slow" in process.err)
    process.popen.send_signal(signal.SIGTERM)

    assert "Nothing is lost" in process.wait(1).err
    assert unpublished(one) == 0
    shutil.rmtree(one.path)
    path.unlink()
    path.write_text(label)
    may_end.set()
    worker()(site)
    merge(storage, reader)
    assert set(reader.rows()) == {site.url(target) for target in site.asked}


def test_sigterm_publishes_what_was_fetched(serve, worker, reader, storage):
    site, one = serve(maze(40)), worker(**NEVER_BY_AGE)
    site.hold_after(12)
    process = one.start(site)
    wait_until(lambda: site.is_holding and unpublished(one) >= 10)

    process.popen.send_signal(signal.SIGTERM)
    process.wait()

    assert unpublished(one) == 0
    assert "incomplete" in merge(storage, reader).err
    assert contents(reader) == contents(one)


def test_the_commands_follow_a_running_fleet(serve, worker, reader, storage):
    may_end = threading.Event()
    site = serve({"/": article("heron", "/more")}, otherwise=endless(until=may_end.is_set))
    process = worker(WEBCRAWL_PIECE_AGE=0.2, delay=0.1).start(site)

    def run(command, *more, status=0):
        return reader.command("webcrawl", command, storage, *more).wait(status)

    wait_until(lambda: len(list(storage.rglob("*.warc.gz"))) > 3 and len(site.log) > 8)
    assert json.loads(run("status", "--format", "json").out)["state"] == "running"
    assert site.url() in run("search", "heron").out
    assert "needs a job directory" in run("reread", status=2).err
    run("pause")
    wait_until(lambda: "paused by its controls" in process.err)
    dashboard = Dashboard(reader, of=storage)
    may_end.set()
    run("resume")
    process.wait()

    wait_until(lambda: dashboard.json("/overview")["outcomes"]["stored"] == len(site.asked))
    assert "finished and complete" in run("status").out
    run("forget")
    assert "finished and complete" in run("status").out
    assert len(run("export").out.splitlines()) == len(site.asked)
    assert "only through its Redis" in run("pause", status=2).err
    assert "missing_description" in run("audit").out


def test_a_storage_holds_one_crawl(serve, new_crawl, storage):
    site = serve({"/": "home"})
    new_crawl()(site, WEBCRAWL_STORAGE=storage)

    assert "of its own" in new_crawl()(site, WEBCRAWL_STORAGE=storage, status=2).err
    assert (
        "Not a directory"
        in new_crawl()(site, WEBCRAWL_STORAGE=storage / "storage.json", status=2).err
    )
    assert len(site.asked) == 1


def test_an_older_copy_of_a_job_does_not_overwrite_later_pieces(serve, crawl, storage):
    crawl(serve(maze(10)), max_pages=3, WEBCRAWL_STORAGE=storage)
    shutil.copytree(crawl.path, crawl.directory / "copy")
    crawl(max_pages=6)

    assert "older copy" in crawl(JOBDIR=crawl.directory / "copy", status=2).err


def test_a_bucket(launch, serve, worker, reader):
    server, may_end = launch(Minio), threading.Event()
    site, open_ended = serve(maze(30)), serve(otherwise=endless(until=may_end.is_set))
    one = worker(WEBCRAWL_STORAGE="s3://crawls/news/", WEBCRAWL_PIECE_AGE=0.2, delay=0.02)
    one.env = {"AWS_ENDPOINT_URL": server.url}
    secret = server.variables["AWS_SECRET_ACCESS_KEY"]

    for wrong, cause in [
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "no credentials"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "secret key is wrong"),
        ({"WEBCRAWL_STORAGE": "s3://other/news"}, "no such bucket"),
    ]:
        assert cause in one(site, **server.variables | wrong, status=2).err
    assert not site.log
    process = one.start(site, open_ended, LOG_LEVEL="DEBUG", **server.variables)
    wait_until(lambda: len(site.log) > 10)
    server.kill()
    wait_until(lambda: "Holding back" in process.err)
    server.start()
    may_end.set()
    process.wait()

    reader.env |= server.variables
    merge("s3://crawls/news", reader)
    assert contents(reader) == contents(one)
    assert len(outcome(reader.rows(), [site])[1]) == 24
    assert [secret in process.err, one.holds(secret), reader.holds(secret)] == [False] * 3


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("S3://crawls//news/ ", "s3://crawls/news"),
        ("s3://crawls", "s3://crawls"),
        ("file:///mnt/crawls/", "/mnt/crawls"),
        ("~/crawls", str(Path.home() / "crawls")),
    ],
)
def test_the_ways_to_write_a_storage(typed, meant, tmp_path):
    (path := tmp_path / "crawl.toml").write_text(f'[settings]\nWEBCRAWL_STORAGE = "{typed}"')

    assert Tuning.from_settings(read_crawl_file(path).settings).storage == meant


@pytest.mark.parametrize(
    "typed", ["gs://crawls", "s3://key:hunter2@crawls/x", "s3://", "http://s3/x"]
)
def test_a_storage_of_another_kind_is_refused(typed):
    with pytest.raises(UserError, match="Give a folder, or s3://BUCKET") as refusal:
        Tuning.from_settings({"WEBCRAWL_STORAGE": typed})
    assert "hunter2" not in str(refusal.value)
