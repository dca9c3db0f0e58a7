"""`scrapy` or `webcrawl`, forked from a process that has imported it, which saves its start-up.

A crawl's first reader is forked too. A test that gives other variables than those in `FORKABLE`
gets the real program, with a reader process for each core.
"""

import gc
import multiprocessing
import os
import socket
import subprocess
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A process with threads cannot be forked safely.

FORKABLE = {"PASSWORD", "PYTHONPATH", "SCRAPY_SETTINGS_MODULE", "XDG_CACHE_HOME"}
FORKABLE |= {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"}

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "tests.support.preload"])


class Forked:
    """As much of Popen as the tests use."""

    def __init__(self, process):
        self._process = process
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
    paths = [file.name for file in outputs]
    return Forked(_context.Process(target=_run, args=(arguments, cwd, env, paths)))


def _fork_first_reader():
    """Fork a reader now, before there are threads and open files, and have the pool use it."""
    from webcrawl.worker.parsing import helper, pool

    def read():
        ours.close()
        os.setsid()
        for descriptor in socket.recv_fds(theirs, 1, 1)[1]:
            helper.main(socket.socket(fileno=descriptor))

    def hand_over(channel):
        pool.start_helper = start_helper
        socket.send_fds(ours, [b"."], [channel.fileno()])
        return reader

    ours, theirs = socket.socketpair()
    reader = Forked(multiprocessing.get_context("fork").Process(target=read, daemon=True))
    start_helper, pool.start_helper = pool.start_helper, hand_over


def _run(arguments, cwd, env, outputs):
    from scrapy.cmdline import execute

    from webcrawl.cli.main import main

    os.cpu_count = lambda: 1  # Each reader process takes longer to start than most crawls do.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), stream)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = arguments
    if arguments[1:2] == ["crawl"]:
        _fork_first_reader()
    try:
        (execute if arguments[0].endswith("scrapy") else main)()
    except SystemExit as ending:
        status = ending.code
    gc.collect()  # A forked process would leave its databases open, unlike one that ends.
    sys.exit(status)
