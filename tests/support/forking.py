"""`scrapy` or `webcrawl`, forked from a process that has imported it, which saves its start-up.

Its reader is forked in the same way. A test that gives other variables than those in `FORKABLE`
gets the real program, with a reader process for each core.
"""

import gc
import multiprocessing
import os
import pkgutil
import subprocess
import sys

from webcrawl import middlewares

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A process with threads cannot be forked safely.

FORKABLE = {"PASSWORD", "PYTHONPATH", "SCRAPY_SETTINGS_MODULE"}

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        *(__name__, "scrapy.cmdline", "scrapy.core.engine", "scrapy.spiders", "protego"),
        *("twisted.web.client", "twisted.internet.asyncioreactor", "uvloop", "ada_url"),
        *("webcrawl.addon", "webcrawl.scheduler", "webcrawl.extensions.summary"),
        *("webcrawl.middlewares.sessions", "webcrawl.worker.glue.handler", "redis"),
        *("webcrawl.cli.main", "webcrawl.spiders.site", "webcrawl.pipelines.duplicates"),
        *("webcrawl.worker.parsing.helper", "webcrawl.documents.content.network"),
        *("webcrawl.extensions.log", "webcrawl.extensions.progress", "webcrawl.pipelines.storage"),
        *(f"webcrawl.middlewares.{one.name}" for one in pkgutil.iter_modules(middlewares.__path__)),
    ]
)


class Forked:
    """As much of Popen as the tests use."""

    def __init__(self, program, *arguments):
        self._process = _context.Process(target=program, args=arguments)
        self._process.start()
        self.pid, self.poll = self._process.pid, lambda: self.returncode

    @property
    def returncode(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("scrapy", seconds)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()

    def terminate(self):
        self._process.terminate()


def forked_command(arguments, cwd, env, outputs):
    return Forked(_run, arguments, cwd, env, [file.name for file in outputs])


def _read(channel, env, errors):
    from webcrawl.worker.parsing.helper import main

    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(errors, os.O_WRONLY | os.O_APPEND), 2)
    main(channel)


def _run(arguments, cwd, env, outputs):
    from scrapy.cmdline import execute

    from webcrawl.cli.main import main
    from webcrawl.worker.parsing import pool

    pool.start_helper = lambda channel: Forked(_read, channel, env, outputs[1])
    os.cpu_count = lambda: 1  # Each reader process takes longer to start than most crawls do.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), stream)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = arguments
    try:
        (execute if arguments[0].endswith("scrapy") else main)()
    except SystemExit as ending:
        status = ending.code
    gc.collect()  # A forked process would leave its databases open, unlike one that ends.
    sys.exit(status)
