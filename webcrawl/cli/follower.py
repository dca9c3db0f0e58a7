"""A further process of `workers=N`: see worker/followers.py.

Its standard input has a line of settings, and later one that asks it to stop.
"""

import json
import os
import threading

from webcrawl.cli.launch import launch_follower
from webcrawl.worker.followers import ASKED_TO_STOP


def _follow_the_leader() -> None:
    while os.read(0, 100):
        ASKED_TO_STOP.set()
    os._exit(1)  # The leader was killed, and a resume must find the job as a kill leaves it.


if __name__ == "__main__":
    with open(0, "rb", buffering=0, closefd=False) as unbuffered:
        settings = json.loads(unbuffered.readline())
    threading.Thread(target=_follow_the_leader, daemon=True).start()
    launch_follower(*settings)
