"""A Scrapy extension that kills its process straight after one step of a commit.

CRASH_AFTER names the step, and CRASH_AT how many times it may do some work first.
"""

import os
import signal

from webcrawl.frontier.redis.store import RedisStore
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.duplicates.index import DuplicateClassifier
from webcrawl.repository.archive import Archive
from webcrawl.repository.recorder import Recorder

STEPS = {
    "verdict": ([DuplicateClassifier], "classify"),
    "links": ([SqliteStore, RedisStore], "add"),
    "release": ([SqliteStore, RedisStore], "release"),
    "archive": ([Archive], "write"),
    "half a catalogue": ([Archive], "commit"),
    "catalogue": ([Recorder], "write"),
    "index": ([DuplicateClassifier], "file"),
    "settlement": ([SqliteStore, RedisStore], "settle"),
}

# A worker stops leasing at four uncommitted pages for each request that it may have under way. So
# with this setting no commit holds more than eight pages, however slow the disk is.
SMALL_COMMITS = {"CONCURRENT_REQUESTS": 2}


def crash_after(step, calls):
    return {"EXTENSIONS": {f"{__name__}.Crash": 0}, "CRASH_AFTER": step, "CRASH_AT": calls}


class Crash:
    @classmethod
    def from_crawler(cls, crawler):
        self, step = cls(), crawler.settings["CRASH_AFTER"]
        owners, name = STEPS["catalogue" if step == "items" else step]
        self.argument = 2 if step == "items" else 0  # which holds the work that counts
        self.left = crawler.settings.getint("CRASH_AT")
        for owner in owners:
            setattr(owner, name, self.fatal(getattr(owner, name)))
        return self

    def fatal(self, step):
        def run(owner, *work):
            result = step(owner, *work)
            self.left -= not work or bool(work[self.argument])
            if self.left <= 0:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return run
