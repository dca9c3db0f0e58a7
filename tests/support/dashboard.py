"""`webcrawl serve`, and ways to ask it."""

import json
import re
import urllib.error
import urllib.request

from tests.support.crawling import TIMEOUT, wait_until

_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Dashboard:
    def __init__(self, crawl, *options, of=None):
        self.process = crawl.command("webcrawl", "serve", of or crawl.path, "--port=0", *options)
        wait_until(lambda: "\n" in self.process.out or self.process.popen.poll() is not None)
        assert self.process.popen.poll() is None, self.process.err
        self.url = re.search(r"http://\S+(?=/)", self.process.out)[0]

    def ask(self, path, data=None, **headers):
        """Return the response to a request. A dict is sent as JSON, and bytes as a form."""
        if isinstance(data, dict):
            data, headers = (
                json.dumps(data).encode(),
                headers | {"Content-Type": "application/json"},
            )
        try:
            return _opener.open(urllib.request.Request(self.url + path, data, headers))
        except urllib.error.HTTPError as error:
            return error

    def json(self, path, data=None):
        """Return the API's answer for a path, once it is ready."""
        answers = []

        def is_ready():
            answers.append(self.ask(f"/api{path}", data))
            return answers[-1].status != 202

        # The dashboard runs at a low priority, so it gives way to all other tests.
        wait_until(is_ready, 2 * TIMEOUT, every=0.3)

        assert answers[-1].status == 200, answers[-1].read()
        return json.load(answers[-1])
