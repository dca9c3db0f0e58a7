"""The process in which `webcrawl.crawl` runs a crawl. It pauses if its parent ends."""

import json
import os
import signal
import sys
import threading

from webcrawl.cli.launch import launch


def _pause_without_parent() -> None:
    os.read(0, 1)  # The parent writes nothing more, so this returns when it has gone.
    os.kill(os.getpid(), signal.SIGINT)


if __name__ == "__main__":
    arguments, settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_pause_without_parent, daemon=True).start()
    sys.argv[0] = "webcrawl"  # The commands that the summary suggests go by this.
    launch(arguments, settings)
