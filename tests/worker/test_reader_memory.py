"""The memory of a process that reads responses."""

import pickle
import socket
import subprocess
import sys

import psutil

from webcrawl.fetch.messages import Head
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.worker.parsing.messages import Task, frame

HEAD = Head.parse(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")


def small_page(number):
    url, body = f"http://127.0.0.1/{number}", f"<h1>Note {number}</h1><p>It says very little.</p>"
    return Task(url, HEAD, body.encode(), url, False, Similarity(), 10**6, 600)


def test_a_reader_does_not_keep_the_trees_of_small_pages():
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-m", "webcrawl.worker.parsing.helper", str(theirs.fileno())]
    sizes = []
    with subprocess.Popen(command, pass_fds=[theirs.fileno()]) as reader, ours:
        theirs.close()
        with ours.makefile("rb") as replies:

            def reply():
                return pickle.loads(replies.read(int.from_bytes(replies.read(4))))

            assert reply() == "ready"
            for number in range(500):
                ours.sendall(frame(small_page(number)))
                assert f"Note {number}" in reply().document.text
                sizes.append(psutil.Process(reader.pid).memory_info().rss)
    assert max(sizes) - sizes[20] < 20 * 2**20
