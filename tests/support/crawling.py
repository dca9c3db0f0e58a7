"""Running webcrawl as a user does, in a process of its own, and reading what it leaves."""

import gzip
import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from warcio import ArchiveIterator

from tests.support.forking import FORKABLE, forked_command
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.page import exported
from webcrawl.repository.stores import open_store
from webcrawl.results.exports.rows import every_url

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]
# No wait in a test ends by this limit unless the test fails. A slower machine may raise it.
_USUAL_TIMEOUT = 120
TIMEOUT = int(os.environ.get("TEST_TIMEOUT", _USUAL_TIMEOUT))

_INHERITED = {
    name: value
    for name, value in os.environ.items()
    if not name.lower().endswith("_proxy")
    and not name.startswith(("WEBCRAWL_", "REDIS_", "AWS_", "CURL_CA_BUNDLE"))
}
ENVIRONMENT = _INHERITED | {"SCRAPY_SETTINGS_MODULE": "webcrawl.settings"}
# boto3 must neither use the developer's account nor ask a cloud's metadata service.
ENVIRONMENT |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
ENVIRONMENT |= {"AWS_EC2_METADATA_DISABLED": "true", "BOTO_CONFIG": os.devnull}


def scaled(seconds):
    """Return a time limit for a test of that limit itself, stretched as TEST_TIMEOUT is.

    Such a test has to wait for the limit to pass, while its ordinary work must keep within it.
    """
    return seconds * max(TIMEOUT / _USUAL_TIMEOUT, 1)


def wait_until(condition, seconds=TIMEOUT, every=0.01):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, f"The condition is still false after {seconds} s."
        time.sleep(every)


class Process:
    def __init__(self, command, cwd, env=None, under=()):
        self._output = [tempfile.NamedTemporaryFile() for _ in range(2)]  # noqa: SIM115
        words = [str(BIN / command[0]), *map(str, command[1:])]
        is_brief = command[0] == "webcrawl" and words[1:2] not in (["crawl"], ["demo"], ["serve"])
        if (is_brief or command[0] == "scrapy") and FORKABLE.issuperset(env or ()) and not under:
            self.popen = forked_command(words, cwd, ENVIRONMENT | (env or {}), self._output)
            return
        self.popen = subprocess.Popen(
            [*under, *words],
            cwd=cwd,
            env=ENVIRONMENT | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=self._output[0],
            stderr=self._output[1],
        )

    @property
    def out(self):
        return self.bytes.decode()

    @property
    def bytes(self):
        return self._read(0)

    @property
    def err(self):
        return self._read(1).decode()

    def _read(self, stream):
        return os.pread(self._output[stream].fileno(), 2**26, 0)

    def wait(self, status=0, seconds=TIMEOUT):
        try:
            self.popen.wait(seconds)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"It has not ended after {seconds} s:\n{self.err}") from None
        finally:
            self.popen.kill()
        assert self.popen.returncode == status, self.err
        assert "Traceback" not in self.err, self.err
        assert "Deprecat" not in self.err, self.err
        return self

    def interrupt(self):
        self.popen.send_signal(signal.SIGINT)
        return self.wait()

    def kill(self):
        self.popen.kill()
        self.popen.wait()


@dataclass
class Record:
    type: str
    url: str
    headers: object
    http: object
    body: bytes


class Crawl:
    """One job directory. Lower-case keywords are `-a` arguments, and upper-case ones settings."""

    def __init__(self, directory, **defaults):
        self.directory = directory
        self.path = directory / "job"
        self.defaults = {"delay": 0, "JOBDIR": self.path, **defaults}
        self.processes = []
        self.env = {}  # Every command gets these variables.
        directory.mkdir(exist_ok=True)

    def command(self, *words, env=None, under=()):
        self.processes.append(Process(words, self.directory, self.env | (env or {}), under))
        return self.processes[-1]

    def start(self, *seeds, env=None, under=(), spider="site", **options):
        given = {"seeds": " ".join(map(_url, seeds)), **self.defaults} if seeds else {}
        words = []
        for name, value in {"JOBDIR": self.path, **given, **options}.items():
            if value is not None:
                text = json.dumps(value) if isinstance(value, dict) else value
                words += ["-s" if name.isupper() else "-a", f"{name}={text}"]
        env = (env or {}) | ({"PYTHONPATH": str(ROOT)} if "CRASH_AFTER" in options else {})
        return self.command("scrapy", "crawl", spider, *words, env=env, under=under)

    def __call__(self, *seeds, status=0, **options):
        """Crawl to the end. Without seeds, resume with nothing but JOBDIR and `options`."""
        return self.start(*seeds, **options).wait(status)

    def webcrawl(self, command, *more, status=0):
        return self.command("webcrawl", command, self.path, *more).wait(status)

    def warnings(self):
        """The warnings of `status --format json`, by name."""
        status = json.loads(self.webcrawl("status", "--format", "json").out)
        return {warning["name"]: warning for warning in status["warnings"]}

    def paste(self, line):
        """Run the commands that a message suggests, and return the last."""
        return [self.command(*shlex.split(one)).wait() for one in line.split(" && ")][-1]

    def rows(self, site=None):
        """`export --all` by URL, or one site's rows by target."""
        with (
            closing(Catalogue(Job(self.path).catalogue_path)) as catalogue,
            catalogue.snapshot(),
            self.store() as store,
        ):
            rows = list(map(exported, every_url(catalogue, store)))
        assert len(rows) == len({row["url"] for row in rows})
        prefix = site.url("") if site else ""
        mine = [row for row in rows if row["url"].startswith(prefix + "/" if site else "")]
        return {row["url"].removeprefix(prefix): row for row in mine}

    def fates(self, site=None):
        """Each URL's outcome, followed by its reason if it has one."""
        rows = self.rows(site).items()
        return {url: f"{row['outcome']} {row['reason'] or ''}".strip() for url, row in rows}

    def store(self, write=False):
        return closing(open_store(Job(self.path), self.defaults, write=write))

    def settle(self):
        """Wait until all is committed and settled but the one request that a server is holding."""
        with self.store() as store:
            wait_until(lambda: store.tally().leased == 1)

    def wait_until_paused(self, *processes):
        """Wait until each worker has heard of a pause, and has settled what it was fetching."""
        wait_until(lambda: all("paused by its controls" in one.err for one in processes))
        with self.store() as store:
            wait_until(lambda: store.tally().leased == 0)

    def priorities(self):
        """Return the priority of each queued URL that can be moved. The lowest is fetched first."""
        with self.store() as store:
            queue = chain.from_iterable(store.movable())
            return {Entry.decode(queued.payload).url: queued.priority for queued in queue}

    def has_fetched(self):
        """Return whether this worker has recorded a visit. It need not have started yet."""
        return any(self.path.glob("warc/*")) and bool(self.query("SELECT 1 FROM visits LIMIT 1"))

    def query(self, sql, *arguments):
        with closing(sqlite3.connect(self.path / "catalogue.sqlite")) as db:
            return db.execute(sql, arguments).fetchall()

    def records(self):
        """Every WARC record, read and checked by warcio."""
        records = []
        for path in sorted(self.path.glob("warc/*")):
            with path.open("rb") as file:
                for record in ArchiveIterator(file, check_digests="raise"):
                    warc, body = record.rec_headers, record.raw_stream.read()
                    url = warc["WARC-Target-URI"]
                    records.append(Record(record.rec_type, url, warc, record.http_headers, body))
        return records

    def response(self, url):
        return next(r for r in self.records() if r.url == url and r.type in ("response", "revisit"))

    def holds(self, text):
        """Whether any file in the job holds the text, compressed or not."""
        files = [path for path in self.path.rglob("*") if path.is_file()]
        contents = (
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            for path in files
        )
        return any(text.encode() in content for content in contents)


def _url(seed):
    return seed.url() if hasattr(seed, "url") else str(seed)
