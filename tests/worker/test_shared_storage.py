"""Workers that publish their pages to a shared folder or a bucket."""

import fcntl
import gzip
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
from webcrawl.repository.job import Job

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


def read(job, *words, status=0):
    return job.command("webcrawl", *words).wait(status)


def chain(length, edition="first"):
    paths = ["/", *(f"/{n}" for n in range(1, length))]
    return {path: article(f"{edition} {n}", *paths[n + 1 : n + 2]) for n, path in enumerate(paths)}


def back_up(folder):
    return shutil.copytree(folder, folder.with_suffix(".backup"))


def restore(backup, folder):
    """Put the backup's files back in the same directory, as a file system's snapshot does."""
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(backup, folder, dirs_exist_ok=True)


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
    assert "The storage holds back 1 worker" in Dashboard(one).json("/overview")["why"][0]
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


def test_an_older_state_of_a_job_does_not_go_on_beside_later_pieces(serve, crawl, storage):
    crawl(serve(maze(10)), max_pages=3, WEBCRAWL_STORAGE=storage)
    backup = back_up(crawl.path)
    crawl(max_pages=6)
    restore(backup, crawl.path)

    assert "older copy" in crawl(status=2).err


def test_a_copy_of_a_job_publishes_a_series_of_its_own(serve, crawl, reader, storage):
    crawl(serve(chain(6)), max_pages=2, WEBCRAWL_STORAGE=storage)
    copy = back_up(crawl.path)
    crawl(max_pages=4)

    crawl(JOBDIR=copy, max_pages="none")

    assert "from 2 workers" in merge(storage, reader).out
    assert len(reader.rows()) == 6


def test_a_merge_notices_that_its_storage_went_on_from_a_backup(serve, crawl, reader, storage):
    crawl(serve(chain(8)), max_pages=2, WEBCRAWL_STORAGE=storage)
    backups = {path: back_up(path) for path in (crawl.path, storage)}
    crawl(max_pages=4)
    merge(storage, reader)
    assert [len(read(reader, "export", one).out.splitlines()) for one in backups.values()] == [2, 2]
    for path, backup in backups.items():
        restore(backup, path)

    crawl(max_pages=3)
    crawl(max_pages="none")

    assert "older copy" in read(reader, "merge", storage, "--into", reader.path, status=2).err


@pytest.mark.parametrize("part", ["warc", "jsonl"])
def test_a_missing_file_is_named_and_a_resume_mends_it(part, serve, crawl, reader, storage):
    crawl(serve(chain(6)), max_pages=3, WEBCRAWL_STORAGE=storage)
    min(storage.rglob(f"*.{part}.gz")).unlink()
    assert "is missing" in read(reader, "merge", storage, "--into", reader.path, status=2).err

    assert "all is published again" in crawl(max_pages="none").err

    merge(storage, reader)
    assert contents(reader) == contents(crawl)


def test_a_storage_that_falls_back_under_a_worker_is_filled_again(serve, crawl, reader, storage):
    site = serve(chain(8))
    site.hold_after(5)
    process = crawl.start(site, WEBCRAWL_STORAGE=storage, WEBCRAWL_PIECE_AGE=0.1)
    wait_until(lambda: site.is_holding and any(storage.rglob("00000002-*.jsonl.gz")))
    with Job(crawl.path).publishing_lock_path.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for piece in sorted(storage.rglob("*.gz"))[1:]:
            piece.unlink()
    site.release()

    assert "all is published again" in process.wait().err
    merge(storage, reader)
    assert contents(reader) == contents(crawl)


def test_a_damaged_piece_is_not_merged(serve, crawl, reader, storage):
    crawl(serve(chain(2)), WEBCRAWL_STORAGE=storage)
    command = ("merge", storage, "--into", reader.path)
    records = (archive := min(storage.rglob("*.warc.gz"))).read_bytes()
    archive.write_bytes(bytes(len(records)))
    assert "does not match its digest" in read(reader, *command, status=2).err

    archive.write_bytes(records)
    rows = archive.with_name(archive.name.replace("warc", "jsonl"))
    text = gzip.decompress(rows.read_bytes()).replace(b'["webcrawl-', b'["../webcrawl-')
    rows.write_bytes(gzip.compress(text))
    assert "not the name of a WARC file" in read(reader, *command, status=2).err


def test_a_cut_warc_file_costs_only_the_bodies_that_it_lost(serve, crawl, reader, storage):
    crawl(serve(chain(6)))
    [(name, cut)] = crawl.query("SELECT warc_file, max(warc_offset) FROM visits")
    os.truncate(crawl.path / "warc" / name, cut)

    crawl(WEBCRAWL_STORAGE=storage)

    [warning] = json.loads(read(reader, "status", storage, "--format=json").out)["warnings"]
    assert (warning["name"], warning["count"]) == ("lost_bodies", 1)
    assert sum(piece.stat().st_size for piece in storage.rglob("*.warc.gz")) == cut


def test_a_later_crawl_of_the_same_name_is_kept_apart(serve, worker, reader, storage):
    site, earlier, later = serve(chain(2)), worker(), worker()
    earlier(site)
    merge(storage, reader)
    earlier.webcrawl("forget")

    assert "holds an earlier crawl named" in later(site, status=2).err
    later(site, WEBCRAWL_STORAGE=(other := storage.with_name("other")))

    assert "belongs to an earlier crawl" in earlier(status=2).err
    assert "belongs to an earlier crawl" in earlier.webcrawl("forget", status=2).err
    assert "another crawl" in read(reader, "merge", other, "--into", reader.path, status=2).err


@pytest.mark.parametrize("has_published", [False, True])
def test_pages_that_the_storage_lacks_are_warned_of_and_fetched_again(
    has_published, serve, worker, reader, storage
):
    site, first = serve(chain(6)), worker(WEBCRAWL_STORAGE=storage if has_published else None)
    first(site, max_pages=3)
    shutil.rmtree(first.path)
    for piece in sorted(storage.rglob("*.gz"))[1:]:
        piece.unlink()
    worker()(site, max_pages="none")

    assert "the storage lacks pages" in read(reader, "export", storage).err
    status = read(reader, "status", storage).out
    assert "may lack pages" in status
    assert f"webcrawl rebuild {storage} --force" in status
    read(reader, "rebuild", storage, "--force")
    worker()(site)

    assert "finished and complete" in read(reader, "status", storage).out
    assert len(read(reader, "export", storage).out.splitlines()) == 6


def test_a_fleet_goes_on_from_its_storage_alone(serve, worker, own_redis, reader, storage):
    site, server = serve(chain(6)), own_redis()
    (first := worker(REDIS_URL=server.url))(site, max_pages=3)
    first.webcrawl("forget", "--force")
    shutil.rmtree(first.path)

    assert "3 pages done, 1 queued" in read(reader, "rebuild", storage).out
    worker(REDIS_URL=server.url, WEBCRAWL_STORAGE=None)(site, max_pages="none")

    assert "warning" not in merge(storage, reader).err
    assert len(reader.rows()) == len(site.asked) == 6


def test_a_fleet_fills_a_new_storage_after_a_rebuild(serve, worker, reader, storage):
    (one := worker())(serve(chain(4)), max_pages=2)
    shutil.rmtree(storage)
    assert "rebuild --force" in one(status=2).err

    one.webcrawl("rebuild", "--force")
    one(max_pages="none")

    merge(storage, reader)
    assert contents(reader) == contents(one)


def test_a_refresh_that_was_interrupted_goes_on_in_a_merge(serve, crawl, reader, storage):
    crawl(site := serve(chain(6)), WEBCRAWL_STORAGE=storage)
    site.pages = chain(6, "second")
    site.hold_after(3)
    process = crawl.start(refresh="all")
    wait_until(lambda: site.is_holding)
    process.interrupt()
    site.release()

    assert "incomplete" in read(reader, "status", storage).out
    assert "a refresh is unfinished" in merge(storage, reader).err
    reader()
    assert {row["title"] for row in reader.rows().values()} == {f"second {n}" for n in range(6)}


def test_a_new_worker_refreshes_short_pages_that_it_has_never_seen(serve, worker, reader, storage):
    worker()(site := serve(chain(8)))
    site.pages = chain(8, "second")

    worker()(site, refresh="all")

    merge(storage, reader)
    assert {row["title"] for row in reader.rows().values()} == {f"second {n}" for n in range(8)}


def test_a_bucket(launch, serve, worker, reader):
    server, may_end = launch(Minio), threading.Event()
    site, open_ended = serve(maze(30)), serve(otherwise=endless(until=may_end.is_set))
    one = worker(WEBCRAWL_STORAGE="s3://crawls/news/", WEBCRAWL_PIECE_AGE=0.2, delay=0.02)
    one.env = {"AWS_ENDPOINT_URL": server.url}
    secret = server.variables["AWS_SECRET_ACCESS_KEY"]

    for wrong, cause in [
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "no credentials"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "secret key is wrong"),
        ({"AWS_ENDPOINT_URL": server.url.replace("//", f"//key:{secret}@")}, "cannot hold a login"),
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
    "typed", ["gs://crawls", "s3://key:hunter2@crawls/x", "s3://", "s3:/crawls", "http://s3/x"]
)
def test_a_storage_of_another_kind_is_refused(typed):
    with pytest.raises(UserError, match="Give a folder, or s3://BUCKET") as refusal:
        Tuning.from_settings({"WEBCRAWL_STORAGE": typed})
    assert "hunter2" not in str(refusal.value)
