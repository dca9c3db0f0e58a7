"""Other people's readers of our archives."""

import os
import urllib.request
from pathlib import Path

from tests.support.servers import Server, installed


def reader(name):
    """Return the path of pywb or wacz. Their pins clash with ours, so they are installed apart."""
    return installed(str(Path(os.environ.get("OTHER_READERS_DIR", "/nowhere"), "bin", name)), name)


class Wayback(Server):
    def __init__(self, directory):
        super().__init__(directory)
        self.command = [reader("wayback"), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.start()

    def get(self, collection, url):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://127.0.0.1:{self.port}/{collection}/2100id_/{url}").read()
