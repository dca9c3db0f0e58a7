"""Migrations of the stored jobs of format 1: cut short, contested, and refused."""

import itertools
import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from tests.formats import scenarios
from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.formats import FORMAT
from webcrawl.documents.model import Document
from webcrawl.frontier import roster
from webcrawl.frontier.contract import Done
from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.duplicates.index import DuplicateClassifier, Original
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.duplicates.sketch import sign
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.migrations.to_2 import redis as to_2
from webcrawl.repository.migrations.to_2.state import RULES
from webcrawl.repository.stores import open_store

SQL_WRITES = ("ALTER", "CREATE", "DELETE", "DROP", "INSERT", "UPDATE", "PRAGMA user_version =")
REDIS_WRITES = ("EVAL", "HDEL", "HSET", "HSETNX", "SET")


class Stored:
    """A stored job of format 1, with a Redis server of its own if it needs one."""

    def __init__(self, kind, store, crawl, own_redis):
        self.kind, self.store, self.crawl = kind, store, crawl
        self.url = own_redis().url if store == "redis" else None
        self.client = self.url and redis.from_url(self.url, decode_responses=True)
        self.job = Job(crawl.path)
        self.unpack()

    def unpack(self):
        shutil.rmtree(self.crawl.path, ignore_errors=True)
        if self.client:
            self.client.flushall()
        scenarios.unpack(self.kind, self.store, self.crawl, self.url)

    @property
    def shared_key(self):
        return f"webcrawl:{{{self.job.manifest().crawl_id}}}:shared"

    def migrate(self):
        open_store(Job(self.crawl.path), {}, write=True).close()

    def contents(self):
        """Return all that is stored, whichever format it has."""
        files = {path.name: rows_of(path) for path in self.crawl.path.glob("*.sqlite")}
        keys = sorted(scenarios.dump(self.url), key=str) if self.url else None
        return files | {"job.json": self.job.manifest().format, "keys": keys}

    def seen(self):
        """Return what a command that only reads can learn from the frontier."""
        with closing(open_store(self.job, {})) as store:
            hosts = sorted(host.name for host in store.hosts())
            pending = sorted(store.pending())
            asked = [Done(entry.id, entry.host) for entry in map(Entry.decode, pending)]
            return {
                "tally": store.tally(),
                "pending": pending,
                "unknown": store.unknown([*asked, Done(1, "a.test")]),
                "schedule": sorted(itertools.chain(*store.schedule.batches())),
                "hosts": {host: sorted(store.host_state(host).values()) for host in hosts},
                "crawl": {rule.section: store.crawl_state(rule.section) for rule in RULES},
            }


@pytest.fixture
def stored(crawl, own_redis):
    return lambda kind, store: Stored(kind, store, crawl, own_redis)


def rows_of(path):
    with closing(sqlite3.connect(path)) as db:
        return [*db.execute("PRAGMA user_version"), *db.iterdump()]


def layout_of(path):
    """Return the version of a file, and the kind and columns of everything that it stores."""
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone(), {
            (kind, name): db.execute(
                f"PRAGMA {'index_xinfo' if kind == 'index' else 'table_xinfo'}('{name}')"
            ).fetchall()
            for kind, name in db.execute("SELECT type, name FROM sqlite_master").fetchall()
        }


def migrate_and_die(job, writes):
    """Migrate in this process, and kill it straight after that many writes of any kind."""
    count = itertools.count(1)

    def fatal(owner, name, is_write):
        function = getattr(owner, name)

        def call(*args, **kwargs):
            result = function(*args, **kwargs)
            if is_write(*args) and next(count) == writes:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        setattr(owner, name, call)

    fatal(Job, "save", lambda *_: True)
    fatal(shutil, "rmtree", lambda *_: True)
    fatal(Database, "execute", lambda _, sql, *__: sql.startswith(SQL_WRITES))
    fatal(redis.Redis, "execute_command", lambda _, command, *__: command in REDIS_WRITES)
    fatal(redis.client.Pipeline, "execute", lambda *_: True)
    job.migrate()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("kind", "store"), [("killed", "embedded"), ("refreshed", "redis")])
def test_a_migration_survives_a_kill_after_any_write(stored, kind, store):
    job = stored(kind, store)
    seen, original = job.seen(), job.contents()
    job.migrate()
    migrated = job.contents()

    for writes in itertools.count(1):
        job.unpack()
        process = multiprocessing.get_context("fork").Process(
            target=migrate_and_die, args=(job, writes)
        )
        process.start()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL

        # The release of format 1 refuses whatever states a higher one.
        assert job.job.manifest().format == FORMAT or job.contents() == original
        if job.client:
            is_begun = job.client.keys("*:counts") != []
            assert job.client.hget(job.shared_key, "format") == str(FORMAT) or not is_begun
            job.client.delete(f"{job.shared_key}:migration")  # This stands in for its expiry.
        assert job.seen() == seen, writes
        job.migrate()
        assert job.contents() == migrated, writes
    assert writes > 30


@pytest.mark.parametrize("store", scenarios.STORES)
@pytest.mark.parametrize("kind", scenarios.KINDS)
def test_a_migration_changes_nothing_that_a_reader_sees_and_leaves_nothing_behind(
    stored, kind, store
):
    job = stored(kind, store)
    seen = job.seen()
    assert seen["crawl"]["crawl"]["spider"] == job.job.manifest().spider

    job.migrate()

    assert job.seen() == seen
    if job.client:
        assert set(job.client.hkeys(job.shared_key)) == {"format", "shards"}
        names = {key.partition("}:")[2].split(":")[0] for key in job.client.keys("*")}
        assert names.isdisjoint({"notes", "tally", "shelf", "chores", "buckets"})
        assert not any(job.client.hexists(key, "chores") for key in job.client.keys("*}:host:*"))
    else:
        with closing(sqlite3.connect(job.job.frontier_path)) as db:
            assert db.execute("SELECT * FROM host_state WHERE host LIKE '(%'").fetchall() == []


@pytest.mark.parametrize("store", scenarios.STORES)
def test_a_near_duplicate_finds_an_original_of_format_1(stored, store):
    job = stored("finished", store)
    text_of = "SELECT url, text FROM visits WHERE outcome = 'stored' AND length(text) > 500"
    url, text = job.crawl.query(text_of)[0]
    signature = sign(b"other bytes", Document(text=f"{text} more"), Similarity())
    job.migrate()
    with closing(open_store(job.job, {}, write=True)) as frontier:
        copy = Original(1, "http://a.test/a/long/way/down?to=it", signature, rank=-9)
        [match] = DuplicateClassifier(frontier.index, Similarity()).classify([copy])
    assert (match.original.url, match.exact) == (url, False)


def test_a_migrated_job_is_laid_out_as_a_new_one_and_holds_no_trigger(stored, tmp_path):
    job = stored("finished", "embedded")
    SqliteStore(tmp_path / "frontier.sqlite").close()
    open_catalogue(tmp_path / "catalogue.sqlite").close()

    job.migrate()
    job.crawl.webcrawl("search", "lighthouse")

    for name in ("frontier.sqlite", "catalogue.sqlite"):
        assert layout_of(job.crawl.path / name) == layout_of(tmp_path / name)
    stored_objects = [
        one for path in job.crawl.path.rglob("*.sqlite") for one in layout_of(path)[1]
    ]
    assert [one for one in stored_objects if one[0] in ("trigger", "view")] == [("view", "links")]


@pytest.mark.parametrize("store", scenarios.STORES)
def test_a_job_that_is_in_use_is_not_migrated(stored, store):
    job = stored("paused", store)
    before = job.contents()
    job.job.lock()

    refusal = job.crawl.webcrawl("pause", status=2).err

    assert "must be migrated" in refusal
    assert f"process {os.getpid()}" in refusal
    assert job.contents() == before


def test_a_fleet_is_not_migrated_under_a_running_old_worker(stored, new_crawl):
    job = stored("paused", "redis")
    shards = Shards(job.client, crawl_id := job.job.manifest().crawl_id, create=None)
    member = roster.Member("old", "elsewhere:/jobs/w2", 0, 0, None, job.client.time()[0] + 3600)
    key = shards.key(shards.of_host("(workers)"), "notes:(workers)")
    job.client.hset(key, member.name, json.dumps(member))
    before = job.contents()

    joining = new_crawl()(crawl_id=crawl_id, REDIS_URL=job.url, status=2)

    for refused in (joining, job.crawl(status=2), job.crawl.webcrawl("pause", status=2)):
        assert "still working on it in elsewhere:/jobs/w2. Stop those workers" in refused.err
    assert job.contents() == before


def test_of_workers_that_start_together_one_migrates_the_fleet(stored, new_crawl, monkeypatch):
    job, calls = stored("paused", "redis"), []
    jobs = [Job(shutil.copytree(job.crawl.path, new_crawl().path)) for _ in range(4)]
    start = threading.Barrier(len(jobs))

    def counted(shards):
        calls.append(shards)
        yield

    def migrate(one):
        start.wait()
        open_store(one, {}, write=True).close()

    monkeypatch.setattr(to_2, "STEPS", [counted, *to_2.STEPS])
    with ThreadPoolExecutor(len(jobs)) as threads:
        list(threads.map(migrate, jobs))

    assert len(calls) == 1
    assert [one.manifest().format for one in jobs] == [FORMAT] * len(jobs)


def test_a_start_that_is_refused_does_not_migrate(stored):
    job = stored("paused", "redis")
    before = job.contents()

    job.crawl(WEBCRAWL_ORDER="no.such.Order", status=2)

    assert job.contents() == before


def test_a_merge_reads_old_workers_and_leaves_them_as_they_are(stored, new_crawl):
    job, merged = stored("paused", "redis"), new_crawl()
    before = job.contents()

    job.crawl.webcrawl("merge", "--into", merged.path)

    assert job.contents() == before
    assert Job(merged.path).manifest().format == FORMAT
    assert "Sound" in merged.webcrawl("verify").out


@pytest.mark.parametrize("store", scenarios.STORES)
def test_an_old_job_whose_frontier_is_damaged_can_be_rebuilt(stored, store):
    job = stored("paused", store)
    fates = job.crawl.fates()
    if job.client:
        job.client.flushall()
    else:
        job.job.frontier_path.write_bytes(b"damage" * 1000)

    job.crawl.webcrawl("rebuild")

    assert job.crawl.fates() == fates
    assert layout_of(job.job.catalogue_path)[0] == (FORMAT,)


def test_a_killed_job_can_be_written_once_a_reader_in_the_same_process_has_left(stored):
    job = stored("killed", "embedded")
    reader = open_store(job.job, {})
    reader.tally()
    threading.Timer(0.2, reader.close).start()

    job.migrate()

    assert layout_of(job.job.frontier_path)[0] == (FORMAT,)


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize("store", scenarios.STORES)
def test_a_frontier_of_a_newer_format_is_refused(stored, store, write):
    job = stored("paused", store)
    if job.client:
        job.client.hset(job.shared_key, "format", FORMAT + 1)
    else:
        with closing(sqlite3.connect(job.job.frontier_path)) as db:
            db.execute(f"PRAGMA user_version = {FORMAT + 1}")

    with pytest.raises(UserError, match="made by a newer release: upgrade webcrawl"):
        open_store(job.job, {}, write=write)


def test_a_file_that_a_kill_left_without_tables_is_not_taken_for_an_old_one(serve, crawl):
    site = serve({"/": "home"})
    crawl.path.mkdir()
    for name in ("catalogue.sqlite", "frontier.sqlite"):
        with closing(sqlite3.connect(crawl.path / name)) as db:
            db.execute("PRAGMA journal_mode = WAL")

    crawl(site)

    assert crawl.fates(site) == {"/": "stored"}


def test_a_crawl_whose_id_ends_like_one_of_its_keys_is_migrated_whole(own_redis):
    client = redis.from_url(own_redis().url, decode_responses=True)
    shards = Shards(client, "field:notes", create=2)
    shard = shards.of_host("a.test")
    client.hset(shards.key(shard, "notes:a.test"), "trusted", "true")

    list(to_2.rename_host_state(shards))

    assert not client.exists(shards.key(shard, "notes:a.test"))
    assert [client.hgetall(key) for key in client.keys("*:a.test")] == [{"trusted": "true"}]
